#pragma once

#include "app/views/chart.h"

namespace gnnscope {

/// For each line, how many later ones of another colour would hide a good part of it.
std::vector<int> linesOnTopOf(const Lines& lines);

} // namespace gnnscope
