#pragma once

#include "engine/graph/dataset.h"

namespace gnnscope {

/// Reads or generates a graph, and mirrors its edges if asked. A path that exists wins over a generator's name.
/// What the data lacks is left to completeDataset().
Dataset openGraph(const GraphChoice& choice, std::uint64_t seed);

} // namespace gnnscope
