#pragma once

#include "engine/backends/stored_graph.h"
#include "engine/backends/summation.h"

#include <map>

namespace gnnscope {

/// Every form of the graph, and of sparse features, that a plan's steps need on our own kernels.
class KernelGraphs {
public:
    KernelGraphs(const PreparedInputs& inputs, Kernels& kernels);

    /// Of the first sum.
    void describe(Run& run) const;

    // For a step that sums neighbours' whole rows.
    Summation& sumOf(const Step& step) const { return *m_sums.at(keyOf(step)); }
    Summation& transposedSumOf(const Step& step) const { return *m_transposedSums.at(keyOf(step)); }

    // For the other steps that follow edges.
    const StoredGraph& of(const Step& step) const { return m_graphs.at(step.aggregation); }
    const StoredGraph& transposeOf(const Step& step) const { return m_transposes.at(step.aggregation); }
    /// A transpose that knows its edges' numbers, for attention.
    const StoredGraph& outgoingOf(const Step& step) const { return m_outgoing.at(step.aggregation); }

    /// For a step that reads in place: its sources are the whole graph's nodes.
    Adjacency inPlaceOf(const Step& step) const { return m_inPlace.at(step.aggregation).view(); }

    /// A row for each node, whose sources are columns; and a row for each column.
    Adjacency features() const { return m_features.view(); }
    Adjacency featureColumns() const { return m_featureColumns.view(); }

private:
    using SumKey = std::pair<Aggregation, std::int64_t>;

    SumKey keyOf(const Step& step) const;
    void store(const PreparedInputs& inputs, const Aggregation& aggregation, bool needsTranspose);
    void storeFeatures(const PreparedInputs& inputs);

    Kernels& m_kernels;
    Walk m_walk;
    std::optional<Step> m_firstSum;
    std::map<SumKey, std::shared_ptr<Summation>> m_sums;
    std::map<SumKey, std::shared_ptr<Summation>> m_transposedSums;
    std::map<Aggregation, StoredGraph> m_graphs;
    std::map<Aggregation, StoredGraph> m_transposes;
    std::map<Aggregation, StoredGraph> m_outgoing;
    std::map<Aggregation, StoredGraph> m_inPlace;
    StoredGraph m_features;
    StoredGraph m_featureColumns;
};

} // namespace gnnscope
