#pragma once

#include "engine/distributed/job.h"
#include "engine/workloads/planned_program.h"

namespace gnnscope {

/// What a rank has loaded.
struct RankSetting {
    Communicator& communicator;
    RankJob job;
    RankPart part;                          ///< whose data set has moved to the problem, but for its `sampling.targets`
    std::shared_ptr<const Problem> problem; ///< a pass over its part
};

/// One rank's share of a program. The ranks make every call together. predict() gives the rows of the rank's own nodes,
/// or those of all graphs.
class RankProgram : public PlannedProgram {
public:
    /// From the first weights, without dropout.
    virtual RankEvidence probe(const Probe& probe) = 0;
    /// Adds what it counted in its last pass.
    virtual void addCounts(RankReply& /*reply*/) const {}

    // The launcher does these for all ranks.
    void describe(Run& /*run*/, const Cancellation& /*cancellation*/) final
    {
        throw std::logic_error("a rank describes no run");
    }
    Evidence gatherEvidence(const Cancellation& /*cancellation*/) final
    {
        throw std::logic_error("a rank has only a share of the evidence");
    }

protected:
    /// The setting must outlive it.
    RankProgram(const RankSetting& setting, std::shared_ptr<const Problem> shared, const Variant& chosen)
        : PlannedProgram(std::move(shared), chosen), m_setting(setting)
    {
    }

    const RankSetting& setting() const { return m_setting; }
    Communicator& communicator() const { return m_setting.communicator; }
    /// In one all-reduce, with the loss.
    void addUpGradients(Executor::Gradients& gradients) const;

private:
    const RankSetting& m_setting;
};

/// `problem` is the setting's, or that for another task.
std::unique_ptr<RankProgram> makePartProgram(const RankSetting& setting, std::shared_ptr<const Problem> problem,
                                             const Variant& variant);
std::unique_ptr<RankProgram> makeDataParallelProgram(const RankSetting& setting, const Variant& variant);

} // namespace gnnscope
