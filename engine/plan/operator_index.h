#pragma once

#include "engine/plan/problem.h"

#include <vector>

namespace gnnscope {

/// Numbers the operators of a pass, in the same way for every variant of a workload, so that runs line up: the model's
/// own, and in training the loss, the model's backwards, and the update.
class OperatorIndex {
public:
    /// With mini-batches, these come before the model's.
    enum Stage : std::uint8_t { Sample, Gather, Transfer };

    /// Likewise on a stream.
    enum StreamStage : std::uint8_t { SampleEvents, LookUp, Write };

    OperatorIndex(const Model& model, Task task, bool batches = false);
    explicit OperatorIndex(const Problem& problem)
        : OperatorIndex(problem.model, problem.task, problem.batching.has_value())
    {
    }

    int forward(const Step& step) const { return m_forward[step.timedOperator()]; }
    int backward(const Step& step) const { return m_backward[step.timedOperator()]; }
    /// Of one of the model's operators; none for a dropout in inference.
    int forward(int op) const { return m_forward[op]; }
    int backward(int op) const { return m_backward[op]; }
    int loss() const { return m_loss; }
    int update() const { return static_cast<int>(m_records.size()) - 1; }

    /// One for each operator, without figures, saying which ones this plan fuses.
    std::vector<OperatorRecord> records(const Plan& plan) const;

private:
    std::vector<OperatorRecord> m_records;
    std::vector<int> m_forward;
    std::vector<int> m_backward;
    int m_loss = none;
};

} // namespace gnnscope
