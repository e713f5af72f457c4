#pragma once

#include "profiling/records.h"

#include <vector>

namespace gnnscope {

/// Gives each operator its median time over the passes, and the run the spans and imbalance of the median pass.
void summariseSpans(const std::vector<std::vector<Span>>& passes, int threads, Run& run);

std::int64_t endOfPass(const std::vector<Span>& pass);

} // namespace gnnscope
