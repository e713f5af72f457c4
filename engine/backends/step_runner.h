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
    at::Tensor other;
    at::Tensor third;
    at::Tensor weight;
    at::Tensor bias;
    at::Tensor addend;
    at::Tensor runningMean;
    at::Tensor runningVariance;
    at::Tensor witness; ///< for the check: where a transient step also writes its result
};

/// How dropout and batch norm behave.
enum class Mode : std::uint8_t {
    Predict, ///< no dropout, and the running statistics
    Check,   ///< no dropout, and the batch's statistics, which are not remembered
    Learn,
};

inline constexpr double normMomentum = 0.1;

/// Our own kernels give its value and the output's gradient, and libtorch a tensor for autograd.
struct Loss {
    double value = 0;
    at::Tensor ofOutput;
    at::Tensor recorded;
};

/// Of the parameters that training changes.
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
    const Graph& members; ///< as membersOf() gives them; empty unless the plan has a readout
    std::span<const int> trainingClasses;
    const FloatTable& trainingTargets;
    std::span<const NodeId> order; ///< the file's node in each row
    std::uint64_t dropoutSeed = 0;

    /// As edgeMatrix() gives it. Without `dividing`, a mean is left to the caller to divide.
    Graph matrixOf(Aggregation aggregation, bool dividing = true) const;
    /// The result of each EdgeInput step.
    std::map<Aggregation, at::Tensor> edgeInputs() const;
};

/// What back ends differ in: how they carry out a step, the loss and the update.
class StepRunner {
public:
    virtual ~StepRunner() = default;

    virtual void beginPass(const PassTools& tools, Mode mode) = 0;
    virtual at::Tensor run(const Step& step, const StepInputs& inputs) = 0;
    /// For link prediction, in the variant's node order.
    virtual void setPairs(const Pairs& pairs) = 0;
    virtual Loss loss(const at::Tensor& output) = 0;
    virtual void update(const TrainingState& state, const Tensors& gradients) = 0;
    /// Adds what it knows of how the graph is stored.
    virtual void describe(Run& /*run*/) const {}

    // Autograd joins libtorch's steps. It cannot add gradients that lie on our GPU, so our own runners have these.

    /// The gradients of what the step read in this pass, undefined where none is needed. A gradient may lack its last
    /// rows, which are then zero. `ofInput` is the input's gradient so far, if any: the step may add its part there
    /// itself.
    virtual StepInputs backward(const Step& /*step*/, const at::Tensor& /*gradient*/, const at::Tensor& /*ofInput*/)
    {
        return {};
    }
    /// Adds `more` to `total`, and uses it up.
    virtual void accumulate(at::Tensor& /*total*/, at::Tensor& /*more*/) {}
};

std::unique_ptr<StepRunner> makeRunner(const Backend& backend, const PreparedInputs& inputs);
std::unique_ptr<StepRunner> makeKernelRunner(const PreparedInputs& inputs, bool onGpu);
std::unique_ptr<StepRunner> makeTorchRunner(const PreparedInputs& inputs, bool sparse);

} // namespace gnnscope
