#pragma once

#include "engine/graph/dataset.h"

#include <filesystem>

namespace gnnscope {

/// Whether this is a `.content` or a `.cites` file, perhaps compressed.
bool isLinqsFile(const std::filesystem::path& path);

/// The citation data of the LINQS group, such as Cora: `NAME.content` lists each paper's id, features and class, and
/// `NAME.cites` a cited and a citing paper on each line. `path` is their folder, or either file.
Dataset readLinqs(const std::filesystem::path& path);

} // namespace gnnscope
