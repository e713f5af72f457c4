#pragma once

#include "profiling/gpu_records.h"
#include "profiling/records.h"

namespace gnnscope {

/// Gives each kernel and copy to the operator that the host was in when it asked for them. Sets the run's spans, and
/// the GPU's times on it and on its operators.
void summariseGpuTrace(const GpuTrace& trace, Run& run);
void markGpuTraceUnavailable(const std::string& reason, Readings& readings);

void noteGpuCounters(const GpuCounters& counters, Readings& readings);
void markGpuCountersUnavailable(const std::string& reason, Readings& readings);

} // namespace gnnscope
