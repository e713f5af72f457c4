#pragma once

#include "engine/backends/arena.h"
#include "engine/backends/program.h"
#include "engine/kernels/cpu/subnormals.h"

namespace gnnscope {

/// What the programs in this process share: a variant's memory, and the passes that watch it.
class ArenaProgram : public Program {
public:
    std::vector<Span> recordSpans(const Cancellation& cancellation) override;
    ResourceUse recordResources(const Cancellation& cancellation) override;
    void trimMemory() override { m_arena->trim(); }
    std::int64_t peakBytes() override { return m_arena->peakBytes(); }

protected:
    ArenaProgram(std::shared_ptr<const Problem> problem, const Variant& variant);

    const std::shared_ptr<const Problem>& sharedProblem() const { return m_problem; }
    const Problem& problem() const { return *m_problem; }
    const Variant& variant() const { return m_variant; }
    const Tuning& tuning() const { return m_tuning; }
    Arena& arena() const { return *m_arena; }
    bool ownKernels() const { return m_variant.backend().implementation == Implementation::OwnKernels; }
    /// Those that libtorch computes on. Our own kernels look after theirs.
    int libraryThreads() const { return ownKernels() ? 1 : m_problem->threads; }

    /// What was uploaded, or else the instruction set.
    void describeDevice(Run& run) const;

private:
    std::shared_ptr<const Problem> m_problem;
    Variant m_variant;
    Tuning m_tuning;
    std::shared_ptr<Arena> m_arena;
};

} // namespace gnnscope
