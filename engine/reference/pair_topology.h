#pragma once

#include "engine/graph/dataset.h"
#include "engine/ir/model.h"

namespace gnnscope {

/// The pairs and the edges of a typed graph, found by sorting them. It shares no code with RelationRows, which the
/// variants run on, but numbers them alike.
class PairTopology {
public:
    struct Pair {
        int relation = 0;
        NodeId node = 0;

        auto operator<=>(const Pair&) const = default;
    };

    struct Edge {
        Pair target;
        NodeId source = 0;
        EdgeIndex place = -1;     ///< in the graph; -1 for a loop that it lacks
        bool isAddedLoop = false; ///< it stands for all of that pair's loops
    };

    PairTopology(const Dataset& dataset, const ModelSizes& sizes);

    const std::vector<Edge>& edges(bool selfLoops) const { return selfLoops ? m_looped : m_plain; }
    const std::vector<Pair>& pairsIn(Domain domain) const
    {
        return domain == Domain::SourcePairs ? m_sources : m_targets;
    }
    NodeId numberOf(Domain domain, const Pair& pair) const;
    /// The node type or the relation of a row.
    int typeOf(Domain domain, std::int64_t row) const;
    /// `edge_norm` of each of the edges.
    std::vector<double> norms(bool selfLoops) const;

private:
    void listEdges();
    std::vector<Pair> allPairs(int Schema::EdgeKind::* end, bool onlyWithinTypes) const;
    double weightOf(const Edge& edge) const { return edge.place < 0 ? 1 : m_dataset.graph.weight(edge.place); }

    const Dataset& m_dataset;
    const Schema& m_schema;
    std::vector<Edge> m_plain;
    std::vector<Edge> m_looped;
    std::vector<Pair> m_sources;
    std::vector<Pair> m_targets;
};

} // namespace gnnscope
