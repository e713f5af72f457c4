#pragma once

#include "engine/workloads/program.h"

namespace gnnscope {

/// The trace, the counters and NVML's figures, each from passes of its own. What cannot be had is marked with the
/// reason.
void profileGpu(Program& program, const Problem& problem, const Cancellation& cancellation, Run& run);

} // namespace gnnscope
