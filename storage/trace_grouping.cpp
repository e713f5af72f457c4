#include "storage/trace_grouping.h"

#include "storage/trace_phases.h"
#include "support/text.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>

namespace gnnscope {
namespace {

/// Whom a span's time counts toward.
struct Owner {
    std::size_t step = 0;
    StepPhase phase = StepPhase::Other;
    int module = -1;
    int call = -1;
};

class TraceGrouping {
public:
    explicit TraceGrouping(std::span<const TraceSpan> spans) : m_clock(spans)
    {
        for (const std::string& name : m_clock.stepNames()) {
            m_figures.steps.push_back({.name = name});
        }
        for (const StepClock::Stretch& stretch : m_clock.stretches()) {
            const double length = millisecondsOf(stretch.endNs - stretch.startNs);
            m_figures.steps[stretch.step].milliseconds += length;
            timeOf(stretch.step, stretch.phase).hostMs += length;
        }
    }

    void addHostSpan(const TraceSpan& span, std::int64_t ownNs)
    {
        const bool isModule = span.name.starts_with(modulePrefix);
        const StepClock::Stretch* stretch = m_clock.at(span.startNs);
        if (stretch == nullptr || !m_clock.inLoopProcess(span) || (!isModule && span.place() != TracePlace::Host)) {
            return;
        }
        std::vector<std::pair<std::int64_t, Owner>>& open = m_open[span.thread];
        while (!open.empty() && open.back().first <= span.startNs) {
            open.pop_back();
        }
        Owner owner = open.empty() ? Owner() : open.back().second;
        if (owner.call < 0) {
            owner.step = stretch->step;
            owner.phase = stretch->phase;
            if (isModule && m_clock.onLoopThread(span)) {
                enterModule(span, owner);
            } else if (!isModule && phaseNamedBy(span) == StepPhase::Backward) {
                enterBackwardNode(span, owner);
            } else if (m_clock.onLoopThread(span) && isOperator(span, ownNs)) {
                enterCall(span, span.name, owner);
            }
        }
        // Operators that make no node of autograd repeat the number of the next that does, so the last one wins.
        if (span.sequence >= 0 && owner.call >= 0 && owner.phase == StepPhase::Forward) {
            m_callOfSequence[span.sequence] = owner.call;
        }
        if (span.correlation >= 0) {
            m_ownerOfLaunch[span.correlation] = owner;
        }
        open.emplace_back(span.endNs(), owner);
    }

    /// A kernel counts where it was launched, since the host runs ahead of the GPU.
    void addGpuSpan(const TraceSpan& span)
    {
        Owner owner;
        if (const auto launch = m_ownerOfLaunch.find(span.correlation); launch != m_ownerOfLaunch.end()) {
            owner = launch->second;
        } else if (const StepClock::Stretch* stretch = m_clock.at(span.startNs);
                   stretch != nullptr && span.correlation < 0) {
            owner = {stretch->step, stretch->phase};
        } else {
            return;
        }
        const TracedTime time{.gpuMs = millisecondsOf(span.durationNs)};
        timeOf(owner.step, owner.phase) += time;
        addToModules(owner, time);
        if (owner.call >= 0) {
            m_figures.calls[owner.call].time += time;
        }
    }

    TraceFigures finish()
    {
        for (const auto& [place, time] : m_moduleTimes) {
            m_figures.steps[place.first].modules.push_back(time);
        }
        return std::move(m_figures);
    }

private:
    /// Older profilers give a user's label the category of an operator. It does little itself.
    static bool isOperator(const TraceSpan& span, std::int64_t ownNs)
    {
        return span.name.find("::") != std::string::npos || span.sequence >= 0 ||
               (!phaseNamedBy(span) && ownNs > span.durationNs / 2);
    }

    TracedTime& timeOf(std::size_t step, StepPhase phase)
    {
        return m_figures.steps[step].phases.at(static_cast<std::size_t>(phase));
    }

    ModuleTime& moduleTimeOf(std::size_t step, int module)
    {
        return m_moduleTimes.try_emplace({step, module}, ModuleTime{.module = module}).first->second;
    }

    void addToModules(const Owner& owner, const TracedTime& time)
    {
        for (int module = owner.module; module >= 0; module = m_figures.modules[module].parent) {
            ModuleTime& times = moduleTimeOf(owner.step, module);
            (owner.phase == StepPhase::Backward ? times.backward : times.forward) += time;
        }
    }

    void enterModule(const TraceSpan& span, Owner& owner)
    {
        const std::string name = span.name.substr(modulePrefix.size());
        const auto [place, isNew] =
            m_modules.try_emplace({owner.module, name}, static_cast<int>(m_figures.modules.size()));
        if (isNew) {
            m_figures.modules.push_back({name, owner.module});
        }
        owner.module = place->second;
        ModuleTime& times = moduleTimeOf(owner.step, owner.module);
        ++times.calls;
        times.forward.hostMs += millisecondsOf(span.durationNs);
    }

    void enterBackwardNode(const TraceSpan& span, Owner& owner)
    {
        std::string name = replaced(span.name, backwardPrefix, "");
        owner.phase = StepPhase::Backward;
        owner.module = -1;
        if (const auto forward = m_callOfSequence.find(span.sequence); forward != m_callOfSequence.end()) {
            name = m_figures.calls[forward->second].name;
            owner.module = m_figures.calls[forward->second].module;
        }
        addToModules(owner, {.hostMs = millisecondsOf(span.durationNs)});
        enterCall(span, name, owner);
    }

    void enterCall(const TraceSpan& span, const std::string& name, Owner& owner)
    {
        const auto [place, isNew] =
            m_calls.try_emplace({name, owner.phase, owner.module}, static_cast<int>(m_figures.calls.size()));
        if (isNew) {
            m_figures.calls.push_back({.name = name, .phase = owner.phase, .module = owner.module});
            m_longestNs.push_back(-1);
        }
        owner.call = place->second;
        TracedCall& call = m_figures.calls[owner.call];
        ++call.calls;
        call.time.hostMs += millisecondsOf(span.durationNs);
        if (span.durationNs > m_longestNs[owner.call]) {
            m_longestNs[owner.call] = span.durationNs;
            call.shapes = span.shapes;
        }
    }

    StepClock m_clock;
    TraceFigures m_figures;
    std::map<std::string, std::vector<std::pair<std::int64_t, Owner>>> m_open; ///< by thread, each with its end
    std::map<std::pair<int, std::string>, int> m_modules;                      ///< by parent and name
    std::map<std::pair<std::size_t, int>, ModuleTime> m_moduleTimes;           ///< by step and module
    std::map<std::tuple<std::string, StepPhase, int>, int> m_calls;
    std::vector<std::int64_t> m_longestNs; ///< of each call
    std::unordered_map<std::int64_t, int> m_callOfSequence;
    std::unordered_map<std::int64_t, Owner> m_ownerOfLaunch;
};

} // namespace

TraceFigures groupTrace(std::span<const TraceSpan> spans, std::span<const std::int64_t> ownNs)
{
    TraceGrouping grouping(spans);
    for (std::size_t index = 0; index < spans.size(); ++index) {
        grouping.addHostSpan(spans[index], ownNs[index]);
    }
    for (const TraceSpan& span : spans) {
        if (span.place() == TracePlace::Kernel || span.place() == TracePlace::Copy) {
            grouping.addGpuSpan(span);
        }
    }
    return grouping.finish();
}

} // namespace gnnscope
