#include "engine/kernels/cuda/cuda_gpu.h"
#include "profiling/cupti/cupti_profiler.h"

/// The library's one entry, which gpuModule() looks up by name.
extern "C" __attribute__((visibility("default"))) void openGpuModule(gnnscope::GpuModule* module)
{
    module->gpu = std::make_unique<gnnscope::cuda::CudaGpu>();
    module->profiler = gnnscope::makeCuptiProfiler();
}
