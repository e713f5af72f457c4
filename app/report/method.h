#pragma once

#include "profiling/records.h"

#include <string>
#include <vector>

namespace gnnscope {

/// How this comparison's figures were obtained, in short paragraphs.
std::vector<std::string> methodOf(const Comparison& comparison);

} // namespace gnnscope
