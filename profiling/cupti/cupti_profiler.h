#pragma once

#include "profiling/gpu_records.h"

#include <memory>

namespace gnnscope {

/// For the current CUDA context, on the first device.
std::unique_ptr<GpuProfiler> makeCuptiProfiler();

} // namespace gnnscope
