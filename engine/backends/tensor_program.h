#pragma once

#include "engine/backends/arena_program.h"
#include "engine/backends/parameters.h"
#include "engine/backends/tensors.h"
#include "engine/kernels/cpu/kernel.h"
#include "engine/plan/operator_index.h"

namespace gnnscope {

/// A model on a static graph: a plan, its weights, and the walk through its steps.
class TensorProgram : public ArenaProgram {
public:
    void rewind() override { m_parameters.rewind(); }
    Weights weights() override { return m_parameters.values(); }

protected:
    /// The tensors behind an Evidence. Values and gradients are numbered as in the plan.
    struct Kept {
        Tensors values;
        Tensors gradients;
        Tensors parameterGradients;
    };

    TensorProgram(std::shared_ptr<const Problem> shared, const Variant& chosen);

    const Plan& plan() const { return m_plan; }

    /// A forward pass or a training step, whose loss it returns once the device has finished. With `kept`, it changes
    /// nothing and keeps all. With `timed`, it runs as usual but for dropout, and copies its results there.
    double run(StepRunner& runner, const at::Tensor& features, const PassTools& tools, Kept* kept = nullptr,
               TimedPass* timed = nullptr);
    at::Tensor forward(StepRunner& runner, const at::Tensor& features, const PassTools& tools, Mode mode, Kept* kept);
    /// With the output, the loss and the weights' gradients. It owns `kept`, which this fills.
    Evidence evidenceOf(StepRunner& runner, const at::Tensor& features, const Cancellation& cancellation,
                        const std::shared_ptr<Kept>& kept);
    /// Moves it to the host.
    static const float* numbersIn(at::Tensor& tensor);
    /// Sets the run's operators, with that work.
    void describeOperators(const std::map<int, Work>& work, Run& run) const;

private:
    /// From the gradients of the trained parameters. The others' are empty.
    Weights byParameter(const Tensors& gradients) const;
    /// On our own kernels. Returns the gradients of the trained parameters.
    Tensors backward(StepRunner& runner, at::Tensor ofOutput, const PassTools& tools, Mode mode, Kept* kept);
    at::Tensor runStep(StepRunner& runner, const Step& step, const Tensors& values, Mode mode,
                       const at::Tensor& witness) const;

    Plan m_plan;
    OperatorIndex m_index;
    std::vector<const Step*> m_lastReader; ///< of each value, which is freed after it
    Parameters m_parameters;
};

} // namespace gnnscope
