#pragma once

#include "engine/graph/dataset.h"

namespace gnnscope {

/// Writes the graph as an archive with PyG's names, with these labels as `y` and the masks. Throws InputError.
void saveNpz(const std::filesystem::path& file, const Dataset& dataset, const Labels& labels);

} // namespace gnnscope
