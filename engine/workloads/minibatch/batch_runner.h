#pragma once

#include "engine/plan/batch_problem.h"
#include "engine/runtime/step_runner.h"

namespace gnnscope {

/// A plan, with its steps dealt to the levels of a batch.
struct LevelledPlan {
    LevelledPlan(const Plan& plan, int hops);

    const Plan& whole;
    std::vector<int> levelOf; ///< for each step
    std::vector<Plan> parts;  ///< for each level that is used, and those below
};

/// Runs each step on its level of one batch, with a runner for each level. A level's nodes and edges are the first of
/// the next one's, so a step takes the first rows of its inputs.
class BatchRunner final : public StepRunner {
public:
    /// `nodes` are the batch's rows in `allFeatures`, and `seed` is that of its dropout.
    BatchRunner(const LevelledPlan& plan, std::vector<Problem> levels, std::span<const NodeId> nodes,
                Buffer allFeatures, Tuning tuning, Device& device, const RunnerMaker& makeRunner, std::uint64_t seed);

    /// The first of the nodes, whose features the steps expect as their value 0.
    std::span<const NodeId> gathered() const
    {
        return m_nodes.first(gatheredRows(m_plan.whole, m_levels, m_plan.levelOf));
    }

    void beginPass(const PassTools& tools, Mode mode) override;
    Buffer run(const Step& step, const StepInputs& inputs) override;
    void setDecoder(std::span<const Buffer> parameters) override { m_runners.front()->setDecoder(parameters); }
    Loss loss(const Buffer& output) override;
    void update(const TrainingState& state, const Buffers& gradients) override
    {
        m_runners.front()->update(state, gradients);
    }

    StepGradients backward(const Step& step, const Buffer& gradient) override
    {
        return m_runners[levelOf(step)]->backward(step, gradient);
    }
    Autograd* autograd() override { return m_runners.front()->autograd(); }
    Kernels* kernels() override { return m_runners.front()->kernels(); }

    RegionSite siteOf(const Step& step, const Buffer& input) override
    {
        return m_runners[levelOf(step)]->siteOf(step, input);
    }

    std::uint32_t nextDropoutSeed() override { return m_runners.front()->nextDropoutSeed(); }

private:
    int levelOf(const Step& step) const { return m_plan.levelOf[&step - m_plan.whole.steps.data()]; }

    const LevelledPlan& m_plan;
    std::vector<Problem> m_levels;
    std::span<const NodeId> m_nodes;
    Buffer m_allFeatures;
    Tuning m_tuning;
    std::vector<std::unique_ptr<StepRunner>> m_runners;
};

} // namespace gnnscope
