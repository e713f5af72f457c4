#include "storage/trace_events.h"
#include "storage/trace_grouping.h"
#include "storage/traces.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <filesystem>
#include <format>

namespace gnnscope {
namespace {

OperatorGroup groupOf(const std::string& name)
{
    const auto mentions = [lower = lowercase(name)](std::string_view words) {
        return std::ranges::any_of(split(words, ' '),
                                   [&](std::string_view word) { return lower.find(word) != std::string::npos; });
    };
    if (mentions("scatter gather index_ indexselect spmm sddmm sparse segment")) {
        return OperatorGroup::Aggregate;
    }
    return mentions("gemm ::mm addmm bmm matmul linear conv cijk") ? OperatorGroup::Transform : OperatorGroup::Other;
}

class TraceImport {
public:
    TraceImport(TraceEvents events, const std::string& file) : m_spans(std::move(events.spans))
    {
        m_run = {.variant = std::filesystem::path(file).filename().string(),
                 .instructionSet = events.device,
                 .imported = true};
        // The profiler's own span covers its start-up too.
        if (const auto own = std::erase_if(m_spans, [](const TraceSpan& span) { return span.category == "trace"; });
            own > 0) {
            events.unused["profiler"] += static_cast<std::int64_t>(own);
        }
        if (m_spans.empty()) {
            throw InputError(file + ": the trace has no events but the profiler's own");
        }
        std::ranges::stable_sort(m_spans, {},
                                 [](const TraceSpan& span) { return std::pair(span.startNs, -span.durationNs); });
        std::vector<std::string> parts;
        std::int64_t unused = 0;
        for (const auto& [kind, count] : events.unused) {
            parts.push_back(formatCount(count, kind + " event"));
            unused += count;
        }
        m_run.metrics.set(metric::unusedEvents, static_cast<double>(unused));
        if (events.mendedTexts > 0) {
            m_run.notes.push_back(
                std::format("The file is not valid JSON, because of backslashes, quotes or stray bytes "
                            "in {}. Those were taken letter for letter.",
                            formatCount(events.mendedTexts, "name")));
        }
        if (unused > 0) {
            m_run.notes.push_back(std::format("Not used: {}.", joined(parts, ", ")));
        }
    }

    Run run()
    {
        measureGpu();
        measureSteps();
        const std::vector<std::int64_t> own = ownTimes();
        addOperators(own);
        m_run.trace = groupTrace(m_spans, own);
        addSpans();
        return std::move(m_run);
    }

private:
    void measureGpu()
    {
        std::int64_t sum = 0;
        std::int64_t busy = 0;
        std::int64_t busyUntil = INT64_MIN;
        for (const TraceSpan& span : m_spans) {
            if (span.place() == TracePlace::Kernel) {
                ++m_kernels;
                sum += span.durationNs;
                busy += std::max(span.endNs(), busyUntil) - std::max(span.startNs, busyUntil);
                busyUntil = std::max(busyUntil, span.endNs());
            }
        }
        m_run.metrics.set(metric::kernelCount, m_kernels);
        for (const auto& [shown, time] : {std::pair(&metric::kernelTime, sum), std::pair(&metric::busyTime, busy)}) {
            m_kernels > 0 ? m_run.metrics.set(*shown, millisecondsOf(time))
                          : m_run.metrics.setUnavailable(*shown, "The trace has no GPU kernels.");
        }
    }

    /// Without marked steps, the time runs from the first event to the end of the last, on whichever processor.
    void measureSteps()
    {
        for (const TraceSpan& span : m_spans) {
            if (span.name.starts_with("ProfilerStep") && !span.isOnGpu()) {
                m_run.samplesMs.push_back(millisecondsOf(span.durationNs));
            }
        }
        if (m_run.samplesMs.empty()) {
            m_run.samplesMs.push_back(
                millisecondsOf(std::ranges::max(m_spans, {}, &TraceSpan::endNs).endNs() - m_spans.front().startNs));
        } else {
            m_run.notes.push_back(std::format(
                "Its time is the median of {} as the host saw them. Its other figures cover the whole trace.",
                formatCount(std::ssize(m_run.samplesMs), "marked step")));
        }
        m_run.metrics.set(metric::medianTime, median(m_run.samplesMs));
    }

    /// A host operator's time leaves out those that it calls, so that nothing counts twice.
    std::vector<std::int64_t> ownTimes() const
    {
        std::vector<std::int64_t> own(m_spans.size());
        std::map<std::pair<std::string, std::string>, std::vector<std::size_t>> open;
        for (std::size_t index = 0; index < m_spans.size(); ++index) {
            const TraceSpan& span = m_spans[index];
            own[index] = span.durationNs;
            if (span.place() != TracePlace::Host) {
                continue;
            }
            std::vector<std::size_t>& callers = open[{span.process, span.thread}];
            while (!callers.empty() && m_spans[callers.back()].endNs() <= span.startNs) {
                callers.pop_back();
            }
            if (!callers.empty()) {
                own[callers.back()] -= std::min(span.endNs(), m_spans[callers.back()].endNs()) - span.startNs;
            }
            callers.push_back(index);
        }
        return own;
    }

    void addOperators(std::span<const std::int64_t> own)
    {
        struct Total {
            std::int64_t nanoseconds = 0;
            int calls = 0;
        };
        std::map<std::pair<TracePlace, std::string>, Total> totals;
        for (std::size_t index = 0; index < m_spans.size(); ++index) {
            Total& total = totals[{m_spans[index].place(), m_spans[index].name}];
            total = {total.nanoseconds + std::max<std::int64_t>(own[index], 0), total.calls + 1};
        }
        // Where there are kernels, the host mostly waits for them, and adding both would pass the time that it all
        // took.
        const auto counts = [&](TracePlace place) {
            return place != TracePlace::Annotation && (place != TracePlace::Host || m_kernels == 0);
        };
        std::vector<std::pair<std::pair<TracePlace, std::string>, Total>> ranked(totals.begin(), totals.end());
        std::ranges::stable_sort(ranked, {}, [&](const auto& entry) {
            return std::pair(!counts(entry.first.first), -entry.second.nanoseconds);
        });
        for (const auto& [key, total] : ranked) {
            const auto& [place, name] = key;
            m_operators[key] = static_cast<int>(m_run.operators.size());
            OperatorRecord& op = m_run.operators.emplace_back(OperatorRecord{.name = name, .group = groupOf(name)});
            op.metrics.set(metric::calls, total.calls);
            if (counts(place)) {
                op.metrics.set(metric::operatorTime, millisecondsOf(total.nanoseconds));
            } else {
                op.name += place == TracePlace::Host ? "" : " (annotation)";
                op.metrics.setUnavailable(metric::operatorTime,
                                          place == TracePlace::Host
                                              ? "It ran on the host, for " +
                                                    formatMilliseconds(millisecondsOf(total.nanoseconds)) + "."
                                              : "It only marks a stretch of time.");
            }
            if (place == TracePlace::Kernel) {
                op.metrics.set(metric::kernelTime, millisecondsOf(total.nanoseconds));
            }
        }
    }

    /// Spans that overlap on a row of the trace get lanes of their own, so that none hides another.
    void addSpans()
    {
        constexpr std::size_t mostSpans = 100'000;
        constexpr std::size_t mostLanes = 12;
        constexpr std::size_t mostRows = 200;
        std::int64_t shortest = 0;
        if (m_spans.size() > mostSpans) {
            std::vector<std::int64_t> lengths;
            std::ranges::transform(m_spans, std::back_inserter(lengths), &TraceSpan::durationNs);
            std::ranges::nth_element(lengths, lengths.begin() + mostSpans, std::greater());
            shortest = lengths[mostSpans] + 1;
        }
        std::map<std::string, std::vector<std::vector<const TraceSpan*>>> rows;
        for (const TraceSpan& span : m_spans) {
            const std::string marks = span.place() == TracePlace::Annotation ? " marks" : "";
            auto& lanes = rows[(span.isOnGpu() ? std::format("GPU {} stream {}", span.process, span.thread)
                                               : "CPU thread " + span.thread) +
                               marks];
            auto lane =
                std::ranges::find_if(lanes, [&](const auto& held) { return held.back()->endNs() <= span.startNs; });
            if (span.durationNs >= shortest && (lane != lanes.end() || lanes.size() < mostLanes)) {
                (lane != lanes.end() ? *lane : lanes.emplace_back()).push_back(&span);
            }
        }
        for (const auto& [name, lanes] : rows) {
            for (std::size_t lane = 0; lane < lanes.size() && m_run.rowNames.size() < mostRows; ++lane) {
                for (const TraceSpan* span : lanes[lane]) {
                    m_run.spans.push_back({m_operators.at({span->place(), span->name}),
                                           static_cast<int>(m_run.rowNames.size()),
                                           span->startNs - m_spans.front().startNs, span->durationNs});
                }
                m_run.rowNames.push_back(lane == 0 ? name : std::format("{} ({})", name, lane + 1));
            }
        }
        if (m_run.spans.size() < m_spans.size()) {
            m_run.notes.push_back(std::format(
                "The timeline leaves out {} of the shortest or most deeply nested. The figures include them.",
                formatCount(std::ssize(m_spans) - std::ssize(m_run.spans), "span")));
        }
    }

    std::vector<TraceSpan> m_spans; ///< by their start
    int m_kernels = 0;
    std::map<std::pair<TracePlace, std::string>, int> m_operators;
    Run m_run;
};

} // namespace

Run importTrace(std::string_view json, const std::string& file)
{
    return TraceImport(parseTrace(json, file), file).run();
}

} // namespace gnnscope
