#pragma once

#include "engine/formats/reading.h"
#include "engine/graph/catalogue.h"

namespace gnnscope {

/// Where its files are kept, whether or not they are there yet.
std::filesystem::path folderOf(const PublishedDataset& dataset);

/// Downloads those that are missing, and returns the paths of the new ones. A file gets its name only once it is whole.
/// Throws InputError, with the address and the folder, if one cannot be had.
std::vector<std::filesystem::path> fetchMissing(const PublishedDataset& dataset, const ReadListener& listener);

} // namespace gnnscope
