#pragma once

#include "engine/backends/arena.h"
#include "engine/backends/tensors.h"
#include "engine/kernels/cpu/kernel.h"
#include "engine/plan/operator_index.h"

namespace gnnscope {

/// What the programs in this process share: a plan, its weights, and the walk through its steps.
class TensorProgram : public Program {
public:
    void rewind() override;
    std::vector<Span> recordSpans(const Cancellation& cancellation) override;
    ResourceUse recordResources(const Cancellation& cancellation) override;
    Weights weights() override;
    void trimMemory() override { m_arena->trim(); }
    std::int64_t peakBytes() override { return m_arena->peakBytes(); }

protected:
    /// The tensors behind an Evidence. Values and gradients are numbered as in the plan.
    struct Kept {
        Tensors values;
        Tensors gradients;
        Tensors parameterGradients;
    };

    TensorProgram(std::shared_ptr<const Problem> problem, const Variant& variant);

    const std::shared_ptr<const Problem>& sharedProblem() const { return m_problem; }
    const Problem& problem() const { return *m_problem; }
    const Variant& variant() const { return m_variant; }
    const Tuning& tuning() const { return m_tuning; }
    const Plan& plan() const { return m_plan; }
    Arena& arena() const { return *m_arena; }
    bool ownKernels() const { return m_variant.backend().implementation == Implementation::OwnKernels; }

    static void begin(const PassTools& tools, int operatorIndex);
    /// A forward pass or a training step, whose loss it returns once the device has finished. With `kept`, it changes
    /// nothing and keeps all.
    double run(StepRunner& runner, const at::Tensor& features, const PassTools& tools, Kept* kept = nullptr);
    at::Tensor forward(StepRunner& runner, const at::Tensor& features, const PassTools& tools, Mode mode, Kept* kept);
    /// With the output, the loss and the weights' gradients. It owns `kept`, which this fills.
    Evidence evidenceOf(StepRunner& runner, const at::Tensor& features, const Cancellation& cancellation,
                        const std::shared_ptr<Kept>& kept);
    /// Moves it to the host.
    static const float* numbersIn(at::Tensor& tensor);
    /// Sets the run's operators, with that work.
    void describeOperators(const std::map<int, Work>& work, Run& run) const;

private:
    /// On our own kernels. Returns the gradients of the trained parameters.
    Tensors backward(StepRunner& runner, at::Tensor ofOutput, const PassTools& tools, Mode mode, Kept* kept);
    at::Tensor runStep(StepRunner& runner, const Step& step, const Tensors& values, Mode mode) const;

    std::shared_ptr<const Problem> m_problem;
    Variant m_variant;
    Tuning m_tuning;
    Plan m_plan;
    OperatorIndex m_index;
    std::shared_ptr<Arena> m_arena;
    std::vector<const Step*> m_lastReader; ///< of each value, which is freed after it
    Tensors m_parameters;
    TrainingState m_state;
    bool m_changed = false; ///< since the first weights
};

} // namespace gnnscope
