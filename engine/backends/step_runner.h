#pragma once

#include "engine/backends/program.h"

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

namespace gnnscope {

using Tensors = std::vector<at::Tensor>;

/// Those that the step lacks are undefined.
struct StepInputs {
    at::Tensor input;
    at::Tensor weight;
    at::Tensor bias;
    at::Tensor addend;
};

/// The backward pass starts at `root`, with `rootGradient` unless that is undefined.
struct Loss {
    at::Tensor value;
    at::Tensor root;
    at::Tensor rootGradient;
};

struct TrainingState {
    Tensors parameters;
    Tensors means;
    Tensors meanSquares;
    std::int64_t step = 0;
};

/// The inputs in the variant's node order.
struct PreparedInputs {
    const Problem& problem;
    const Plan& plan;
    const Tuning& tuning;
    const Graph& graph;
    std::span<const int> trainingTargets;
};

/// What back ends differ in: how they carry out a step, the loss and the update. Autograd joins the steps.
class StepRunner {
public:
    virtual ~StepRunner() = default;

    virtual void beginPass(const PassTools& /*tools*/) {}
    virtual at::Tensor run(const Step& step, const StepInputs& inputs) = 0;
    virtual Loss loss(const at::Tensor& scores) = 0;
    virtual void update(const TrainingState& state, const Tensors& gradients) = 0;
};

std::unique_ptr<StepRunner> makeKernelRunner(const PreparedInputs& inputs);
std::unique_ptr<StepRunner> makeTorchScatterRunner(const PreparedInputs& inputs);
std::unique_ptr<StepRunner> makeTorchSparseRunner(const PreparedInputs& inputs);

} // namespace gnnscope
