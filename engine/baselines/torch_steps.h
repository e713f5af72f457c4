#pragma once

#include "engine/baselines/tensors.h"
#include "engine/runtime/step_runner.h"

// What the baselines do alike on graphs and on streams, in libtorch's own operators.
namespace gnnscope {

/// Any step that follows no edges.
at::Tensor torchRowStep(const Step& step, const StepInputs& inputs, Mode mode);

/// One with weights for each of that many types. It loops over them, as PyG does.
at::Tensor torchGroupedStep(const Step& step, const StepInputs& inputs, Mode mode, std::span<const RowGroup> groups,
                            int types);

/// The sum or the maximum of the messages that have each target.
at::Tensor scattered(const at::Tensor& messages, const at::Tensor& targets, std::int64_t rows, Reduction reduction);
at::Tensor softmaxByTarget(const at::Tensor& scores, const at::Tensor& targets, std::int64_t rows);

void torchAdamStep(const Problem& problem, const TrainingState& state, const Buffers& gradients);

void useTorchThreads(int threads);
void seedTorchDropout(std::uint64_t seed, bool onGpu);

} // namespace gnnscope
