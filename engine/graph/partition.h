#pragma once

#include "engine/graph/graph.h"
#include "profiling/records.h"

#include <string_view>

namespace gnnscope {

/// Each node's part. `method` is one of partitionMethods. Parts have about equal numbers of nodes.
std::vector<int> partition(const Graph& graph, std::string_view method, int parts, std::uint64_t seed);

/// What it would cost to give each part to a machine, which computes the rows of its own nodes.
Partitioning countPartitioning(const Graph& graph, std::span<const int> partOf, int parts);

} // namespace gnnscope
