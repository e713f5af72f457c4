#include "engine/backends/torch_device.h"

#include "support/errors.h"

#include <ATen/Context.h>
#include <ATen/DeviceAccelerator.h>

namespace gnnscope::torch_device {

void require()
{
    if (!at::hasCUDA()) {
        throw InputError(
            "no GPU was found by libtorch. Its baselines need a build against a PyTorch that has CUDA: see "
            "docs/gpu.md");
    }
    at::globalContext().lazyInitDevice(at::kCUDA);
}

void wait()
{
    at::accelerator::synchronizeDevice(0);
}

Bytes bytesHeld()
{
    const auto ofAllPools = at::accelerator::getDeviceStats(0).allocated_bytes.front();
    at::accelerator::resetPeakStats(0);
    return {ofAllPools.current, ofAllPools.peak};
}

} // namespace gnnscope::torch_device
