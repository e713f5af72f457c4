#pragma once

#include "app/views/chart.h"

namespace gnnscope {

/// For each line, how many earlier ones of another colour it would hide for much of its length.
std::vector<int> linesHiddenBy(const Lines& lines);

} // namespace gnnscope
