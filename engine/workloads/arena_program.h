#pragma once

#include "engine/kernels/cpu/subnormals.h"
#include "engine/runtime/step_runner.h"
#include "engine/workloads/program.h"

namespace gnnscope {

/// What the programs in this process share: a variant's memory, and the passes that watch it.
class ArenaProgram : public Program {
public:
    std::vector<Span> recordSpans(const Cancellation& cancellation) override;
    ResourceUse recordResources(const Cancellation& cancellation) override;
    void trimMemory() override { m_device->arena().trim(); }
    std::int64_t peakBytes() override { return m_device->arena().peakBytes(); }

protected:
    ArenaProgram(std::shared_ptr<const Problem> problem, const Variant& variant);

    const std::shared_ptr<const Problem>& sharedProblem() const { return m_problem; }
    const Problem& problem() const { return *m_problem; }
    const Variant& variant() const { return m_variant; }
    const Tuning& tuning() const { return m_tuning; }
    Device& device() const { return *m_device; }
    /// Of the variant's back end.
    RunnerMaker runnerMaker() const;
    bool ownKernels() const { return m_variant.backend().implementation == Implementation::OwnKernels; }
    /// Those that libtorch computes on. Our own kernels look after theirs.
    int libraryThreads() const { return ownKernels() ? 1 : m_problem->threads; }

    /// What was uploaded, or else the instruction set.
    void describeDevice(Run& run) const;
    /// Says which of the variant's optimizations do not apply to this problem.
    void noteDisabled(Run& run) const;

private:
    std::shared_ptr<const Problem> m_problem;
    Variant m_variant;
    Tuning m_tuning;
    std::shared_ptr<Device> m_device;
};

} // namespace gnnscope
