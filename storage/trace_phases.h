#pragma once

#include "profiling/trace_records.h"
#include "storage/trace_events.h"

#include <optional>
#include <span>

namespace gnnscope {

inline constexpr std::string_view backwardPrefix = "autograd::engine::evaluate_function: ";
inline constexpr std::string_view modulePrefix = "nn.Module: ";

/// The phase that a span of the host stands for by its name, such as `Optimizer.step#Adam.step`.
std::optional<StepPhase> phaseNamedBy(const TraceSpan& span);

/// Cuts the time of the thread that runs the training loop into steps, and each step into phases, without gaps.
class StepClock {
public:
    struct Stretch {
        std::int64_t startNs = 0;
        std::int64_t endNs = 0;
        StepPhase phase = StepPhase::Other;
        std::size_t step = 0;
    };

    /// The spans are sorted by their start. There are no steps unless PyTorch recorded them.
    explicit StepClock(std::span<const TraceSpan> spans);

    const std::vector<std::string>& stepNames() const { return m_stepNames; }
    const std::vector<Stretch>& stretches() const { return m_stretches; }
    /// Null outside every step.
    const Stretch* at(std::int64_t timeNs) const;

    bool inLoopProcess(const TraceSpan& span) const { return !span.isOnGpu() && span.process == m_process; }
    bool onLoopThread(const TraceSpan& span) const { return inLoopProcess(span) && span.thread == m_thread; }

private:
    std::string m_process;
    std::string m_thread;
    std::vector<std::string> m_stepNames;
    std::vector<Stretch> m_stretches;
};

} // namespace gnnscope
