#pragma once

#include "profiling/records.h"

namespace gnnscope {

/// Sets the passes after which the run has repaid its preparation.
void noteBreakEven(const Run& baseline, Run& run);

/// Sets each reordered run against the same variant in the file's order, where the comparison has that.
void judgeReordering(std::vector<Run>& runs);

} // namespace gnnscope
