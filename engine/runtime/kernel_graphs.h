#pragma once

#include "engine/runtime/stored_graph.h"
#include "engine/runtime/summation.h"

#include <map>

namespace gnnscope {

/// Every form of the graph, and of sparse features, that a plan's steps need on our own kernels.
class KernelGraphs {
public:
    KernelGraphs(const PreparedInputs& inputs, Kernels& kernels);

    /// Of the first sum.
    void describe(Run& run) const;

    /// Empty for a step that follows no edges.
    Block blockOf(const Step& step) const;
    /// For a step of a region.
    RegionSite siteOf(const Step& step) const;

    /// For a step that sums neighbours' whole rows.
    Summation& sumOf(const Step& step) const { return *m_sums.at(keyOf(step)); }

private:
    using SumKey = std::pair<Aggregation, std::int64_t>;

    SumKey keyOf(const Step& step) const;
    void store(const PreparedInputs& inputs, const Aggregation& aggregation, bool needsTranspose);
    void storeFeatures(const PreparedInputs& inputs);

    Kernels& m_kernels;
    Walk m_walk;
    const Problem& m_problem;
    std::map<Domain, std::vector<RowGroup>> m_groups;
    bool m_groupsTogether;
    std::optional<Step> m_firstSum;
    std::map<SumKey, std::shared_ptr<Summation>> m_sums;
    std::map<SumKey, std::shared_ptr<Summation>> m_transposedSums;
    std::map<Aggregation, StoredGraph> m_graphs;
    std::map<Aggregation, StoredGraph> m_transposes;
    std::map<Aggregation, StoredGraph> m_outgoing; ///< transposes that know their edges' numbers, for attention
    std::map<Aggregation, StoredGraph> m_inPlace;  ///< whose sources are the whole graph's nodes
    std::map<Domain, RegionEdges> m_regionEdges;
    StoredGraph m_features;       ///< a row for each node, whose sources are columns
    StoredGraph m_featureColumns; ///< a row for each column
};

} // namespace gnnscope
