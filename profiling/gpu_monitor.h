#pragma once

#include "profiling/records.h"

#include <functional>

namespace gnnscope {

/// Repeats the pass for `leastMs`, and meanwhile asks NVML for the GPU's use and memory. Sets those and the energy on
/// the run, or why they are unavailable. All include other programs' work. `library` comes with the driver.
void monitorGpu(const std::string& busId, const std::function<void()>& pass, Run& run, double leastMs = 1500,
                const char* library = "libnvidia-ml.so.1");

} // namespace gnnscope
