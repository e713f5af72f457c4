#pragma once

#include "engine/graph/dataset.h"
#include "profiling/records.h"

#include <string_view>

namespace gnnscope {

/// Each node's part. `method` is one of partitionMethods. Parts have about equal numbers of nodes.
std::vector<int> partition(const Graph& graph, std::string_view method, int parts, std::uint64_t seed);

/// What it would cost to give each part to a machine, which computes the rows of its own nodes.
Partitioning countPartitioning(const Graph& graph, std::span<const int> partOf, int parts);

/// Within a part, the nodes keep the order that they have in `order`, or the file's if that is empty.
Ownership ownershipOf(std::span<const int> partOf, int parts, std::span<const NodeId> order = {});

} // namespace gnnscope
