#pragma once

#include "app/findings/subject.h"

namespace gnnscope {

/// Some of the operators that a traced program called, with their backward passes.
struct CallFamily {
    double share = 0;     ///< of the steps' time
    double forwardMs = 0; ///< in a mean step
    double backwardMs = 0;
    const TracedCall* slowest = nullptr; ///< of the forward ones, if there are any

    /// "It takes 4.12 ms forward and 1.30 ms backward in a step, most of all in SAGEConv_0."
    std::string evidence;
};

/// The steps of an imported trace, as the rules look at them.
class TracedSteps {
public:
    explicit TracedSteps(const Subject& subject);

    bool empty() const { return m_totalMs <= 0; }
    bool onGpu() const { return m_onGpu; }

    /// Of the steps' time. On a GPU, a phase takes as long as the slower of the host and the kernels that it launched.
    double shareOf(StepPhase phase) const;
    /// In a mean step.
    double millisecondsOf(double share) const { return share * m_totalMs / m_count; }

    /// Those of both passes whose name, in lower case and without underscores, contains one of `words`.
    CallFamily family(std::string_view words) const;
    /// Whether any of the trace's events has this in its name.
    bool mentions(std::string_view text) const;

private:
    const Run& m_run;
    double m_totalMs = 0;
    double m_count = 1;
    bool m_onGpu = false;
};

/// "2,708 × 1,433"
std::string dimensionsText(const std::vector<std::int64_t>& shape);

} // namespace gnnscope
