#include "app/findings/traced_calls.h"

#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {

TracedSteps::TracedSteps(const Subject& subject) : m_run(subject.run), m_onGpu(subject.value(metric::kernelCount) > 0)
{
    if (m_run.trace && !m_run.trace->steps.empty()) {
        m_count = static_cast<double>(m_run.trace->steps.size());
        for (const TracedStep& step : m_run.trace->steps) {
            double gpuMs = 0;
            std::ranges::for_each(step.phases, [&](const TracedTime& time) { gpuMs += time.gpuMs; });
            m_totalMs += std::max(step.milliseconds, gpuMs);
        }
    }
}

double TracedSteps::shareOf(StepPhase phase) const
{
    if (!m_run.trace || empty()) {
        return 0;
    }
    double milliseconds = 0;
    for (const TracedStep& step : m_run.trace->steps) {
        milliseconds += std::max(step.in(phase).hostMs, step.in(phase).gpuMs);
    }
    return milliseconds / m_totalMs;
}

CallFamily TracedSteps::family(std::string_view words) const
{
    if (!m_run.trace || empty()) {
        return {};
    }
    const auto timeOf = [this](const TracedCall& call) { return m_onGpu ? call.time.gpuMs : call.time.hostMs; };
    const std::vector<std::string_view> wanted = split(words, ' ');
    CallFamily family;
    for (const TracedCall& call : m_run.trace->calls) {
        const std::string name = replaced(lowercase(call.name), "_", "");
        const bool isForward = call.phase == StepPhase::Forward;
        if ((!isForward && call.phase != StepPhase::Backward) ||
            std::ranges::none_of(wanted, [&](std::string_view word) { return name.find(word) != std::string::npos; })) {
            continue;
        }
        family.share += timeOf(call) / m_totalMs;
        (isForward ? family.forwardMs : family.backwardMs) += timeOf(call) / m_count;
        if (isForward && (family.slowest == nullptr || timeOf(call) > timeOf(*family.slowest))) {
            family.slowest = &call;
        }
    }
    family.evidence =
        std::format("In a step, that is {} forward{}.", formatMilliseconds(family.forwardMs),
                    family.backwardMs > 0 ? " and " + formatMilliseconds(family.backwardMs) + " backward" : "");
    if (const TracedCall* slowest = family.slowest) {
        const bool hasShape = !slowest->shapes.empty() && !slowest->shapes.front().empty();
        family.evidence += std::format(" The slowest is {}{}{}.", slowest->name,
                                       hasShape ? " on " + dimensionsText(slowest->shapes.front()) : "",
                                       slowest->module >= 0 ? " in " + m_run.trace->modules[slowest->module].name : "");
    }
    return family;
}

bool TracedSteps::mentions(std::string_view text) const
{
    return std::ranges::any_of(m_run.operators,
                               [&](const OperatorRecord& op) { return op.name.find(text) != std::string::npos; });
}

std::string dimensionsText(const std::vector<std::int64_t>& shape)
{
    std::vector<std::string> sizes(shape.size());
    std::ranges::transform(shape, sizes.begin(), [](std::int64_t size) { return formatCount(size); });
    return joined(sizes, " × ");
}

} // namespace gnnscope
