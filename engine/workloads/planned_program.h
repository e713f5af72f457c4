#pragma once

#include "engine/runtime/executor.h"
#include "engine/workloads/arena_program.h"

namespace gnnscope {

/// Sets the counted work of the run and of its operators, which it must have by then.
void noteWork(const std::map<int, Work>& work, Run& run);

/// A model on a static graph: an executor, and the evidence and figures of its passes.
class PlannedProgram : public ArenaProgram {
public:
    void rewind() override { m_executor.parameters().rewind(); }
    Weights weights() override { return m_executor.parameters().values(); }
    std::optional<TrainingSnapshot> snapshot() override;
    void resume(const TrainingSnapshot& snapshot) override;

protected:
    using Kept = Executor::Kept;

    PlannedProgram(std::shared_ptr<const Problem> shared, const Variant& chosen);

    const Plan& plan() const { return m_executor.plan(); }
    Executor& executor() { return m_executor; }
    /// What makes one pass differ from the next, beside the weights.
    virtual Random& drawsOfPasses() = 0;
    /// Where ranks add up their shares of a step, before its update.
    virtual void combine(Executor::Gradients& /*gradients*/) {}

    /// A forward pass or a training step, whose loss it returns once the device has finished. With `kept`, it changes
    /// nothing and keeps all. With `timed`, it runs as usual but for dropout, and copies its results there.
    double run(StepRunner& runner, const Buffer& features, const PassTools& tools, Kept* kept = nullptr,
               TimedPass* timed = nullptr);
    /// The same, on a device that has been entered, without waiting for it.
    Loss launch(StepRunner& runner, const Buffer& features, const PassTools& tools, Kept* kept = nullptr,
                TimedPass* timed = nullptr);
    /// With the output, the loss and the weights' gradients. It owns `kept`, which this fills.
    Evidence evidenceOf(StepRunner& runner, const Buffer& features, const Cancellation& cancellation,
                        const std::shared_ptr<Kept>& kept);
    /// Moves it to the host.
    static const float* numbersIn(Buffer& buffer);
    /// Sets the run's operators, with that work.
    void describeOperators(const std::map<int, Work>& work, Run& run) const;

private:
    /// From the gradients of the trained parameters. The others' are empty.
    Weights byParameter(const Buffers& gradients) const;

    Executor m_executor;
};

} // namespace gnnscope
