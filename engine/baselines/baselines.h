#pragma once

#include "engine/runtime/step_runner.h"
#include "engine/runtime/streams/stream_runner.h"

namespace gnnscope {

// The baselines in libtorch, as the workloads see them. Nothing of libtorch shows here.

/// Throws InputError unless libtorch has CUDA and finds a device.
void requireTorchGpu();

/// Its buffers are tensors. All below take such buffers, and need that device to be entered.
std::shared_ptr<Device> makeTorchDevice(bool onGpu, bool reuse);

std::unique_ptr<StepRunner> makeTorchRunner(const PreparedInputs& inputs, bool sparse);
std::unique_ptr<StreamRunner> makeTorchStreamRunner(Device& device, const Problem& problem, const StreamPlan& plan);
Buffer torchGather(const Buffer& rows, std::span<const NodeId> index);

} // namespace gnnscope
