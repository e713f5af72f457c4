#pragma once

#include "profiling/records.h"

namespace gnnscope {

/// A shell command that runs the comparison again. It has every flag but those that say where results go, so that it
/// overwrites nothing.
std::string repeatCommand(const Comparison& comparison);

} // namespace gnnscope
