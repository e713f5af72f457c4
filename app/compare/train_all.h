#pragma once

#include "app/compare/compare.h"

namespace gnnscope {

/// Trains each variant that passed its check to the end, once for each seed, and notes the results in its run. When it
/// throws Cancelled, the runs hold the epochs that had finished.
void trainAll(Workbench& workbench, const Request& request, const Listener& listener, Comparison& comparison);

} // namespace gnnscope
