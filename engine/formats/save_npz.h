#pragma once

#include "engine/graph/dataset.h"

namespace gnnscope {

enum class NpzContent : std::uint8_t {
    WhatModelsRead,
    Everything, ///< also the events' times and the file's other attributes, and integer features as integers
};

/// Writes the graph as an archive with PyG's names, with these labels as `y` and the masks. Throws InputError.
void saveNpz(const std::filesystem::path& file, const Dataset& dataset, const Labels& labels,
             NpzContent content = NpzContent::WhatModelsRead);

} // namespace gnnscope
