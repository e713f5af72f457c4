#include "storage/trace_phases.h"

#include "support/text.h"

#include <algorithm>
#include <format>
#include <ranges>

namespace gnnscope {
namespace {

/// A time in which the training loop did one thing.
struct Activity {
    std::int64_t startNs = 0;
    std::int64_t endNs = 0;
    std::optional<StepPhase> phase; ///< absent where only its place in the step can tell
    const TraceSpan* span = nullptr;

    bool updatesWeights() const { return span->name.starts_with("Optimizer.step#"); }
};

struct StepWindow {
    std::string name;
    std::int64_t startNs = 0;
    std::int64_t endNs = 0;
};

bool namesLoading(const TraceSpan& span)
{
    const std::string name = lowercase(span.name);
    const auto mentions = [&](std::string_view word) { return name.find(word) != std::string::npos; };
    if (span.category == "python_function") {
        return mentions("loader") && (name.ends_with(": __next__") || name.ends_with(": __iter__"));
    }
    if (name.starts_with("enumerate(data") || name.ends_with("neighbor_sample")) {
        return true;
    }
    return span.category == "user_annotation" &&
           (mentions("loader") || mentions("loading") || name.starts_with("load") || name.starts_with("sampl"));
}

/// Before version 1.10, PyTorch wrapped autograd's nodes in nothing.
bool namesBackwardNode(std::string_view name)
{
    return name.starts_with(backwardPrefix) || name == "torch::autograd::AccumulateGrad" ||
           name.substr(0, name.find_last_not_of("0123456789") + 1).ends_with("Backward");
}

/// The one that marks the steps, or else the one that updates the weights, or else the one with most operators.
const TraceSpan* spanOfLoopThread(std::span<const TraceSpan> spans)
{
    for (const std::string_view mark : {"ProfilerStep", "Optimizer.step#"}) {
        const auto found = std::ranges::find_if(
            spans, [&](const TraceSpan& span) { return !span.isOnGpu() && span.name.starts_with(mark); });
        if (found != spans.end()) {
            return &*found;
        }
    }
    std::map<std::pair<std::string_view, std::string_view>, int> counts;
    const TraceSpan* busiest = nullptr;
    int most = 0;
    std::map<std::pair<std::string_view, std::string_view>, std::int64_t> inBackwardUntil;
    for (const TraceSpan& span : spans) {
        std::int64_t& until = inBackwardUntil.try_emplace({span.process, span.thread}, INT64_MIN).first->second;
        if (namesBackwardNode(span.name)) {
            until = std::max(until, span.endNs());
        } else if (span.name.starts_with("aten::") && span.startNs >= until &&
                   ++counts[{span.process, span.thread}] > most) {
            ++most;
            busiest = &span;
        }
    }
    return busiest;
}

/// By their start. On a GPU, autograd has a thread of its own, for which the loop waits.
std::vector<Activity> markedActivities(std::span<const TraceSpan> spans, const StepClock& clock)
{
    std::vector<Activity> backward;
    std::vector<Activity> others;
    for (const TraceSpan& span : spans) {
        const std::optional<StepPhase> phase = clock.inLoopProcess(span) ? phaseNamedBy(span) : std::nullopt;
        if (phase == StepPhase::Backward || (phase && clock.onLoopThread(span))) {
            (phase == StepPhase::Backward ? backward : others).push_back({span.startNs, span.endNs(), phase, &span});
        }
    }
    std::vector<Activity> all = backward;
    for (Activity other : others) {
        const auto after = std::ranges::lower_bound(backward, other.endNs, {}, &Activity::startNs);
        const bool wrapsBackward = after != backward.begin() && std::prev(after)->startNs >= other.startNs;
        // An optimizer that is given a closure, as in Lightning, runs both passes before its own work.
        other.startNs = wrapsBackward ? std::min(other.endNs, std::prev(after)->endNs) : other.startNs;
        if (!wrapsBackward || other.phase == StepPhase::Optimizer) {
            all.push_back(other);
        }
    }
    std::ranges::stable_sort(all, {}, &Activity::startNs);
    return all;
}

/// In order, and without overlap.
std::vector<Activity> activitiesOf(std::span<const TraceSpan> spans, const StepClock& clock)
{
    const std::vector<Activity> marked = markedActivities(spans, clock);
    std::vector<Activity> all = marked;
    for (const TraceSpan& span : spans) {
        if (clock.onLoopThread(span) && (span.place() == TracePlace::Host || span.name.starts_with(modulePrefix))) {
            // What wraps a marked activity would hide it.
            const auto next = std::ranges::lower_bound(marked, span.startNs, {}, &Activity::startNs);
            if (next == marked.end() || next->startNs >= span.endNs()) {
                all.push_back({span.startNs, span.endNs(), std::nullopt, &span});
            }
        }
    }
    std::ranges::stable_sort(all, {}, &Activity::startNs);
    std::vector<Activity> outermost;
    for (Activity activity : all) {
        activity.startNs = outermost.empty() ? activity.startNs : std::max(activity.startNs, outermost.back().endNs);
        if (activity.startNs < activity.endNs) {
            outermost.push_back(activity);
        }
    }
    return outermost;
}

/// Without the profiler's marks, a step ends with the last update before the next backward pass.
std::vector<StepWindow> stepWindows(std::span<const TraceSpan> spans, const StepClock& clock,
                                    std::span<const Activity> activities)
{
    std::vector<StepWindow> windows;
    for (const TraceSpan& span : spans) {
        if (clock.onLoopThread(span) && span.name.starts_with("ProfilerStep") &&
            (windows.empty() || windows.back().endNs < span.endNs())) {
            windows.push_back({replaced(span.name, "ProfilerStep#", "step "),
                               windows.empty() ? span.startNs : std::max(span.startNs, windows.back().endNs),
                               span.endNs()});
        }
    }
    if (!windows.empty() || activities.empty()) {
        return windows;
    }
    windows.push_back({"step 1", activities.front().startNs, activities.back().endNs});
    const Activity* update = nullptr;
    for (const Activity& activity : activities) {
        if (activity.phase == StepPhase::Backward && update != nullptr) {
            windows.back().endNs = update->endNs;
            windows.push_back({std::format("step {}", windows.size() + 1), update->endNs, activities.back().endNs});
            update = nullptr;
        } else if (activity.updatesWeights()) {
            update = &activity;
        }
    }
    return windows;
}

/// An operator belongs to the forward pass if a backward pass follows before the next batch or update, or if the step
/// has none. The rest is such as clipping, logging and validation.
void placeUnmarked(std::span<Activity> step)
{
    const bool trains = std::ranges::count(step, std::optional(StepPhase::Backward), &Activity::phase) > 0;
    bool backwardFollows = false;
    for (Activity& activity : step | std::views::reverse) {
        if (!activity.phase) {
            activity.phase = !trains || backwardFollows ? StepPhase::Forward : StepPhase::Other;
        } else if (activity.phase != StepPhase::Optimizer || activity.updatesWeights()) {
            backwardFollows = activity.phase == StepPhase::Backward;
        }
    }
    // Moving a batch to the device is part of loading it.
    for (std::size_t index = 1; index < step.size(); ++index) {
        if (step[index - 1].phase == StepPhase::Loader &&
            isOneOf(step[index].span->name, "aten::to aten::pin_memory")) {
            step[index].phase = StepPhase::Loader;
        }
    }
}

/// Python's own time between two activities of one phase belongs to that phase.
void addStretches(const StepWindow& window, std::size_t number, std::span<const Activity> step,
                  std::vector<StepClock::Stretch>& stretches)
{
    stretches.push_back({window.startNs, window.startNs, StepPhase::Other, number});
    for (const Activity& activity : step) {
        const std::int64_t startNs = std::max(activity.startNs, window.startNs);
        const StepPhase phase = activity.phase.value_or(StepPhase::Other);
        if (stretches.back().phase != phase) {
            stretches.push_back({stretches.back().endNs, startNs, StepPhase::Other, number});
            stretches.push_back({startNs, startNs, phase, number});
        }
        stretches.back().endNs = std::min(activity.endNs, window.endNs);
    }
    stretches.push_back({stretches.back().endNs, window.endNs, StepPhase::Other, number});
}

} // namespace

std::optional<StepPhase> phaseNamedBy(const TraceSpan& span)
{
    if (span.name.starts_with("Optimizer.step#") || span.name.starts_with("Optimizer.zero_grad#")) {
        return StepPhase::Optimizer;
    }
    if (span.place() == TracePlace::Host && namesBackwardNode(span.name)) {
        return StepPhase::Backward;
    }
    return namesLoading(span) ? std::optional(StepPhase::Loader) : std::nullopt;
}

StepClock::StepClock(std::span<const TraceSpan> spans)
{
    const TraceSpan* ofLoop = spanOfLoopThread(spans);
    // From kernels and their launches alone, no phase can be told.
    if (ofLoop == nullptr ||
        std::ranges::none_of(spans, [](const TraceSpan& span) { return span.name.starts_with("aten::"); })) {
        return;
    }
    m_process = ofLoop->process;
    m_thread = ofLoop->thread;
    std::vector<Activity> activities = activitiesOf(spans, *this);
    for (const StepWindow& window : stepWindows(spans, *this, activities)) {
        const std::span step(
            std::ranges::upper_bound(activities, window.startNs, {}, &Activity::endNs),
            std::ranges::lower_bound(activities, std::max(window.endNs, window.startNs + 1), {}, &Activity::startNs));
        // The profiler marks one more step after the last, in which nothing happens.
        if (!step.empty()) {
            placeUnmarked(step);
            addStretches(window, m_stepNames.size(), step, m_stretches);
            m_stepNames.push_back(window.name);
        }
    }
    std::erase_if(m_stretches, [](const Stretch& stretch) { return stretch.endNs <= stretch.startNs; });
}

const StepClock::Stretch* StepClock::at(std::int64_t timeNs) const
{
    const auto found = std::ranges::upper_bound(m_stretches, timeNs, {}, &Stretch::endNs);
    return found != m_stretches.end() && found->startNs <= timeNs ? &*found : nullptr;
}

} // namespace gnnscope
