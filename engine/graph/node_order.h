#pragma once

#include "engine/graph/graph.h"

#include <cstdint>
#include <vector>

namespace gnnscope {

enum class NodeOrder : std::uint8_t {
    File,
    Degree,    ///< the rows that are read most often come first
    HubGroups, ///< likewise in eight groups, each of which keeps the file's order
    Rcm,       ///< reverse Cuthill-McKee: breadth first, so that neighbours lie close together
    Community,
    Gorder,
    Metis,
    Shuffle, ///< the control: whatever locality the file had is gone
};

/// The node that takes each position.
std::vector<NodeId> orderNodes(const Graph& graph, NodeOrder order, std::uint64_t seed);

/// The same order within each node type, with the types where they were. `typeOfNode` is empty for a plain graph.
std::vector<NodeId> withinTypes(std::vector<NodeId> order, std::span<const int> typeOfNode);

/// How often each node's row is read.
std::vector<EdgeIndex> outDegrees(const Graph& graph);

// Two of the orders, each in a file of its own.

/// Clusters by label propagation, then clusters the clusters, and lays out that hierarchy.
std::vector<NodeId> communityOrder(const Graph& graph, std::uint64_t seed);
/// Greedily appends the node that shares most with the last five (Wei and others, 2016).
std::vector<NodeId> gorder(const Graph& graph);

} // namespace gnnscope
