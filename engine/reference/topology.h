#pragma once

#include "engine/graph/dataset.h"
#include "engine/ir/model.h"
#include "engine/reference/pair_topology.h"

#include <algorithm>
#include <array>
#include <mutex>

namespace gnnscope {

/// Answers the evaluator's questions about edges and graphs. Edges are numbered in the order of their targets' rows.
class Topology {
public:
    /// `sizes` are those of the model, which matter only if it is typed.
    explicit Topology(const Dataset& dataset, ModelSizes sizes = {}) : m_dataset(dataset), m_sizes(std::move(sizes)) {}

    struct Edges {
        Graph graph;
        std::vector<double> weightedDegrees;
        std::vector<double> norms; ///< in place of those, where an end is a pair

        NodeId targetOf(EdgeIndex edge) const;
        double factor(EdgeFactor kind, EdgeIndex edge, NodeId source, NodeId target) const;
    };

    /// Made when first asked for, by any thread.
    const Edges& edges(const Aggregation& how) const;
    const PairTopology& pairs() const;

    /// Calls `visit(inputRow, coefficient)` for each row that goes into this row of the aggregation.
    template <class Visit>
    void forEachInput(const Aggregation& how, std::int64_t row, const Visit& visit) const
    {
        if (how.relation == Relation::Members) {
            for (const NodeId node : members().sourcesOf(static_cast<NodeId>(row))) {
                visit(node, shareIn(how, members(), row));
            }
            return;
        }
        if (how.relation == Relation::GraphOf) {
            visit(m_dataset.graphOf.empty() ? 0 : m_dataset.graphOf[row], 1.0);
            return;
        }
        if (how.regroupsByType()) {
            std::ranges::for_each(regrouping(how.relation).inputs.sourcesOf(static_cast<NodeId>(row)),
                                  [&](NodeId input) { visit(input, 1.0); });
            return;
        }
        const Edges& all = edges(how);
        if (how.relation == Relation::SourceOf || how.relation == Relation::TargetOf) {
            visit(how.relation == Relation::SourceOf ? all.graph.sources[row] : all.targetOf(row), 1.0);
            return;
        }
        for (EdgeIndex edge = all.graph.offsets[row]; edge < all.graph.offsets[row + 1]; ++edge) {
            const NodeId source = all.graph.sources[edge];
            visit(how.relation == Relation::Incoming ? edge : source,
                  all.factor(how.factor, edge, source, static_cast<NodeId>(row)) * shareIn(how, all.graph, row) *
                      multiplicity(how, all.graph, edge));
        }
    }

    /// Calls `visit(resultRow, coefficient)` for each row of the aggregation that this input row goes into.
    template <class Visit>
    void forEachUse(const Aggregation& how, std::int64_t row, const Visit& visit) const
    {
        if (how.relation == Relation::Members) {
            const int graph = m_dataset.graphOf.empty() ? 0 : m_dataset.graphOf[row];
            visit(graph, shareIn(how, members(), graph));
            return;
        }
        if (how.relation == Relation::GraphOf) {
            for (const NodeId node : members().sourcesOf(static_cast<NodeId>(row))) {
                visit(node, 1.0);
            }
            return;
        }
        if (how.regroupsByType()) {
            std::ranges::for_each(regrouping(how.relation).uses.sourcesOf(static_cast<NodeId>(row)),
                                  [&](NodeId use) { visit(use, 1.0); });
            return;
        }
        const Edges& all = edges(how);
        if (how.relation == Relation::Incoming) {
            visit(all.targetOf(row), shareIn(how, all.graph, all.targetOf(row)));
            return;
        }
        const Graph& around = how.relation == Relation::TargetOf ? all.graph : outgoing(how);
        for (EdgeIndex place = around.offsets[row]; place < around.offsets[row + 1]; ++place) {
            const NodeId target = around.sources[place];
            if (how.relation == Relation::Neighbours) {
                visit(target, all.factor(how.factor, around.rows[place], static_cast<NodeId>(row), target) *
                                  shareIn(how, all.graph, target) * multiplicity(how, all.graph, around.rows[place]));
            } else {
                visit(how.relation == Relation::TargetOf ? place : around.rows[place], 1.0);
            }
        }
    }

private:
    /// Made by the first thread that asks for it.
    template <class Value>
    class Once {
    public:
        template <class Make>
        const Value& get(const Make& make)
        {
            std::call_once(m_flag, [&] { m_value = std::make_unique<const Value>(make()); });
            return *m_value;
        }

    private:
        std::once_flag m_flag;
        std::unique_ptr<const Value> m_value;
    };

    struct Regrouping {
        Graph inputs;
        Graph uses;
    };

    static double shareIn(const Aggregation& how, const Graph& rows, std::int64_t row)
    {
        return how.reduction == Reduction::Mean ? 1 / static_cast<double>(rows.inDegree(static_cast<NodeId>(row))) : 1;
    }

    double multiplicity(const Aggregation& how, const Graph& graph, EdgeIndex edge) const
    {
        const std::vector<float>& sampled = m_dataset.sampling.multiplicities;
        const bool counts = how.relation == Relation::Neighbours && how.reduction == Reduction::Sum;
        return counts && !sampled.empty() && graph.row(edge) != noRow ? sampled[graph.row(edge)] : 1;
    }

    /// Its `rows` are the edges' numbers. Only gradients need it.
    const Graph& outgoing(const Aggregation& how) const;
    /// A row for each graph, with its nodes as sources.
    const Graph& members() const;

    const Regrouping& regrouping(Relation relation) const;
    Edges edgesOfNodes(bool selfLoops) const;
    Edges edgesFromPairs() const;
    Edges edgesIntoPairs(const Aggregation& how) const;

    const Dataset& m_dataset;
    ModelSizes m_sizes;
    // By the ends, without and with loops.
    mutable std::array<Once<Edges>, 8> m_edges;
    mutable std::array<Once<Graph>, 8> m_outgoing;
    mutable Once<Graph> m_members;
    mutable Once<PairTopology> m_pairs;
    mutable std::array<Once<Regrouping>, 5> m_regroupings;
};

} // namespace gnnscope
