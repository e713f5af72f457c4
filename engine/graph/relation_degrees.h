#pragma once

#include "engine/graph/graph.h"

#include <span>

namespace gnnscope {

/// The weighted degrees of each node within each relation of a typed graph.
class RelationDegrees {
public:
    struct Entry {
        int relation = 0;
        float lastLoop = 1;
        double outgoing = 0;
        double incoming = 0;
        double ofLoops = 0;
    };

    RelationDegrees() = default;
    /// `relationOfRow` goes by the graph's `rows`.
    RelationDegrees(const Graph& graph, std::span<const int> relationOfRow, int relations);

    double outgoing(NodeId node, int relation) const { return find(node, relation).outgoing; }
    /// `withLoop`, the node has exactly one loop in that relation, as withSelfLoops() gives it.
    double incoming(NodeId node, int relation, bool withLoop) const;
    /// Node i of the result is `nodes[i]`.
    RelationDegrees ofNodes(std::span<const NodeId> nodes) const;

    std::vector<EdgeIndex> offsets{0};
    std::vector<Entry> entries; ///< each node's, by relation

private:
    Entry find(NodeId node, int relation) const;
};

} // namespace gnnscope
