#pragma once

#include "engine/formats/reading.h"

namespace gnnscope {

/// Whether the features of a folder of parts are read, or left to the ranks.
enum class StoredFeatures : std::uint8_t { Read, LeftOnDisk };

/// Reads, downloads or generates a graph, with its side files and the changes that were asked for. A path that exists
/// wins over any other meaning of a name. What the data lacks is left to completeDataset().
Dataset openGraph(const GraphChoice& choice, std::uint64_t seed, const ReadListener& listener = {}, int threads = 1,
                  StoredFeatures stored = StoredFeatures::Read);

/// For a graph that was opened without the files beside it.
void addSideFiles(const GraphChoice& choice, const ReadListener& listener, Dataset& dataset);

} // namespace gnnscope
