#include "storage/trace_events.h"
#include "storage/traces.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <filesystem>
#include <format>

namespace gnnscope {
namespace {

enum class Place : std::uint8_t { Host, Kernel, Copy, Annotation };

Place placeOf(const TraceSpan& span)
{
    if (span.category == "kernel") {
        return Place::Kernel;
    }
    if (isOneOf(span.category, "gpu_memcpy gpu_memset memcpy memset")) {
        return Place::Copy;
    }
    // Annotations and waits sit on the GPU's rows too, and are no work of it.
    const bool annotates = isOneOf(span.category, "user_annotation gpu_user_annotation cuda_sync python_function") ||
                           span.name.starts_with("ProfilerStep");
    return annotates ? Place::Annotation : Place::Host;
}

bool isOnGpu(const TraceSpan& span)
{
    return placeOf(span) == Place::Kernel || placeOf(span) == Place::Copy ||
           isOneOf(span.category, "gpu_user_annotation cuda_sync");
}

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

std::int64_t endOf(const TraceSpan& span)
{
    return span.startNs + span.durationNs;
}

double milliseconds(std::int64_t nanoseconds)
{
    return static_cast<double>(nanoseconds) / 1e6;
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
        addOperators();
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
            if (placeOf(span) == Place::Kernel) {
                ++m_kernels;
                sum += span.durationNs;
                busy += std::max(endOf(span), busyUntil) - std::max(span.startNs, busyUntil);
                busyUntil = std::max(busyUntil, endOf(span));
            }
        }
        m_run.metrics.set(metric::kernelCount, m_kernels);
        for (const auto& [shown, time] : {std::pair(&metric::kernelTime, sum), std::pair(&metric::busyTime, busy)}) {
            m_kernels > 0 ? m_run.metrics.set(*shown, milliseconds(time))
                          : m_run.metrics.setUnavailable(*shown, "The trace has no GPU kernels.");
        }
    }

    /// Without marked steps, the time runs from the first event to the end of the last, on whichever processor.
    void measureSteps()
    {
        for (const TraceSpan& span : m_spans) {
            if (span.name.starts_with("ProfilerStep") && !isOnGpu(span)) {
                m_run.samplesMs.push_back(milliseconds(span.durationNs));
            }
        }
        if (m_run.samplesMs.empty()) {
            m_run.samplesMs.push_back(
                milliseconds(endOf(std::ranges::max(m_spans, {}, endOf)) - m_spans.front().startNs));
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
            if (placeOf(span) != Place::Host) {
                continue;
            }
            std::vector<std::size_t>& callers = open[{span.process, span.thread}];
            while (!callers.empty() && endOf(m_spans[callers.back()]) <= span.startNs) {
                callers.pop_back();
            }
            if (!callers.empty()) {
                own[callers.back()] -= std::min(endOf(span), endOf(m_spans[callers.back()])) - span.startNs;
            }
            callers.push_back(index);
        }
        return own;
    }

    void addOperators()
    {
        struct Total {
            std::int64_t nanoseconds = 0;
            int calls = 0;
        };
        const std::vector<std::int64_t> own = ownTimes();
        std::map<std::pair<Place, std::string>, Total> totals;
        for (std::size_t index = 0; index < m_spans.size(); ++index) {
            Total& total = totals[{placeOf(m_spans[index]), m_spans[index].name}];
            total = {total.nanoseconds + std::max<std::int64_t>(own[index], 0), total.calls + 1};
        }
        // Where there are kernels, the host mostly waits for them, and adding both would pass the time that it all
        // took.
        const auto counts = [&](Place place) {
            return place != Place::Annotation && (place != Place::Host || m_kernels == 0);
        };
        std::vector<std::pair<std::pair<Place, std::string>, Total>> ranked(totals.begin(), totals.end());
        std::ranges::stable_sort(ranked, {}, [&](const auto& entry) {
            return std::pair(!counts(entry.first.first), -entry.second.nanoseconds);
        });
        for (const auto& [key, total] : ranked) {
            const auto& [place, name] = key;
            m_operators[key] = static_cast<int>(m_run.operators.size());
            OperatorRecord& op = m_run.operators.emplace_back(OperatorRecord{.name = name, .group = groupOf(name)});
            op.metrics.set(metric::calls, total.calls);
            if (counts(place)) {
                op.metrics.set(metric::operatorTime, milliseconds(total.nanoseconds));
            } else {
                op.name += place == Place::Host ? "" : " (annotation)";
                op.metrics.setUnavailable(metric::operatorTime,
                                          place == Place::Host
                                              ? "It ran on the host, for " +
                                                    formatMilliseconds(milliseconds(total.nanoseconds)) + "."
                                              : "It only marks a stretch of time.");
            }
            if (place == Place::Kernel) {
                op.metrics.set(metric::kernelTime, milliseconds(total.nanoseconds));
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
            const std::string marks = placeOf(span) == Place::Annotation ? " marks" : "";
            auto& lanes = rows[(isOnGpu(span) ? std::format("GPU {} stream {}", span.process, span.thread)
                                              : "CPU thread " + span.thread) +
                               marks];
            auto lane =
                std::ranges::find_if(lanes, [&](const auto& held) { return endOf(*held.back()) <= span.startNs; });
            if (span.durationNs >= shortest && (lane != lanes.end() || lanes.size() < mostLanes)) {
                (lane != lanes.end() ? *lane : lanes.emplace_back()).push_back(&span);
            }
        }
        for (const auto& [name, lanes] : rows) {
            for (std::size_t lane = 0; lane < lanes.size() && m_run.rowNames.size() < mostRows; ++lane) {
                for (const TraceSpan* span : lanes[lane]) {
                    m_run.spans.push_back({m_operators.at({placeOf(*span), span->name}),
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
    std::map<std::pair<Place, std::string>, int> m_operators;
    Run m_run;
};

} // namespace

Run importTrace(std::string_view json, const std::string& file)
{
    return TraceImport(parseTrace(json, file), file).run();
}

} // namespace gnnscope
