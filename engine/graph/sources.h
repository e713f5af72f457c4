#pragma once

#include "engine/graph/dataset.h"

namespace gnnscope {

/// Distinct nodes that an edge leads out of to another node: `count` of them, or all that there are.
std::vector<NodeId> seededSources(const Graph& graph, int count, std::uint64_t seed);

/// By the file's own id. Throws InputError if there is no such node.
NodeId findNode(const Dataset& dataset, std::string_view id);

} // namespace gnnscope
