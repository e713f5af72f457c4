#pragma once

#include "profiling/records.h"

#include <string>

namespace gnnscope {

/// One page that needs no other file, no script and no network. A QApplication must exist.
std::string htmlReport(const Comparison& comparison);

} // namespace gnnscope
