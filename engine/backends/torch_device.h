#pragma once

#include <cstdint>

namespace gnnscope::torch_device {

// libtorch's own GPU, for the baselines.

/// Throws InputError unless libtorch has CUDA and finds a device.
void require();
void wait();

struct Bytes {
    std::int64_t now;
    std::int64_t peak; ///< since the call before
};

/// What all tensors of this process hold on the device.
Bytes bytesHeld();

} // namespace gnnscope::torch_device
