#pragma once

#include "engine/graph/dataset.h"

namespace gnnscope {

/// Without that share of the edges. All edges between two nodes go together, whichever way they point, and a larger
/// share drops those of a smaller one too.
Graph withEdgesDropped(const Graph& graph, double share, std::uint64_t seed);

/// With Gaussian noise whose deviation is that share of each column's own, in those columns.
FloatTable withNoise(FloatTable features, std::span<const int> columns, double share, std::uint64_t seed);

} // namespace gnnscope
