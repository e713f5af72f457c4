#pragma once

#include "engine/graph/graph.h"

#include <cstdint>
#include <vector>

namespace gnnscope {

enum class NodeOrder : std::uint8_t {
    File,
    Degree,  ///< the rows that are read most often come first
    Rcm,     ///< reverse Cuthill-McKee: breadth first, so that neighbours lie close together
    Shuffle, ///< the control: whatever locality the file had is gone
};

/// The node that takes each position.
std::vector<NodeId> orderNodes(const Graph& graph, NodeOrder order, std::uint64_t seed);

} // namespace gnnscope
