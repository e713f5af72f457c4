#pragma once

#include "engine/plan/operator_index.h"
#include "engine/runtime/step_runner.h"

namespace gnnscope {

/// Walks a plan's steps with a model's weights, and frees each value after its last reader. The runner holds the
/// graph, so one executor serves a full graph, every sampled batch and every batch of events. The problem and the
/// device must outlive it.
class Executor {
public:
    /// All that a pass computes, for the check. Values and gradients are numbered as in the plan.
    struct Kept {
        Buffers values;
        Buffers gradients;
        Buffers parameterGradients;
    };

    struct Gradients {
        Loss loss;
        Buffers ofParameters; ///< of those that are trained
    };

    Executor(const Problem& problem, Plan plan, Device& device);

    const Plan& plan() const { return m_plan; }
    const OperatorIndex& index() const { return m_index; }
    Parameters& parameters() { return m_parameters; }

    // The three parts of a training step. Inference is the first alone.

    Buffer forward(StepRunner& runner, const Buffer& features, const PassTools& tools, Mode mode, Kept* kept = nullptr);
    Gradients gradients(StepRunner& runner, Buffer output, const PassTools& tools, Mode mode, Kept* kept = nullptr);
    void update(StepRunner& runner, const Buffers& gradients, const PassTools& tools);

    /// On a stream: what the last forward pass computed for the stores, one for each StoreWrite.
    Buffers takeWritten() { return std::exchange(m_written, {}); }

private:
    Buffers backward(StepRunner& runner, Buffer ofOutput, const PassTools& tools, Mode mode, Kept* kept);
    void passOn(StepRunner& runner, const Step& step, StepGradients found, Buffers& ofValues,
                Buffers& ofParameters) const;
    Buffer runStep(StepRunner& runner, const Step& step, const Buffers& values, Mode mode, const Buffer& witness) const;

    const Problem& m_problem;
    Device& m_device;
    Plan m_plan;
    OperatorIndex m_index;
    std::vector<const Step*> m_lastReader; ///< of each value
    Parameters m_parameters;
    Buffers m_written;
};

} // namespace gnnscope
