#pragma once

#include "engine/formats/reading.h"

namespace gnnscope {

/// Reads, downloads or generates a graph, with its side files and the changes that were asked for. A path that exists
/// wins over any other meaning of a name. What the data lacks is left to completeDataset().
Dataset openGraph(const GraphChoice& choice, std::uint64_t seed, const ReadListener& listener = {}, int threads = 1);

} // namespace gnnscope
