#pragma once

#include "engine/graph/dataset.h"

#include <filesystem>

namespace gnnscope {

/// NumPy's archive with PyG's names: `edge_index`, and optionally `x`, `y`, `edge_weight`, `train_mask`, `num_nodes`.
Dataset readNpz(const std::filesystem::path& path);

} // namespace gnnscope
