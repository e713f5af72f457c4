#pragma once

#include "engine/graph/dataset.h"

#include <filesystem>

namespace gnnscope {

/// One edge on each line: source, target and perhaps a weight. docs/graphs.md has the rules.
Dataset readEdgeList(const std::filesystem::path& path);

} // namespace gnnscope
