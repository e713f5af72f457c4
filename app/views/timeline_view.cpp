#include "app/views/labels.h"
#include "app/views/views.h"
#include "support/quantities.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

/// A trace stores the calls within the calls of a thread as further rows, named "CPU thread 7 (2)" and so on.
void addTracedRows(const std::vector<std::string>& names, Timeline& timeline)
{
    std::string thread;
    for (const std::string& name : names) {
        const bool nested = !thread.empty() && name.starts_with(thread + " (");
        thread = nested ? thread : name;
        timeline.tracks.push_back({.label = nested ? "" : name, .nested = nested});
    }
}

void addTracks(const Run& run, int threads, Timeline& timeline, Table& table)
{
    const std::size_t first = timeline.tracks.size();
    timeline.tracks.push_back({.label = titleOf(run), .heading = colourOf(run.slot), .whyEmpty = run.failure});
    if (!run.rowNames.empty()) {
        addTracedRows(run.rowNames, timeline);
    } else if (const Reading* imbalance = run.metrics.find(metric::imbalance);
               imbalance != nullptr && !imbalance->value &&
               std::ranges::all_of(run.spans, [](const Span& span) { return span.row == Span::operatorRow; })) {
        timeline.tracks.push_back({.label = "threads", .whyEmpty = imbalance->reason});
    } else if (!run.spans.empty()) {
        const int rows = std::max(std::min(threads, 4096), std::ranges::max(run.spans, {}, &Span::row).row + 1);
        for (int thread = 0; thread < rows; ++thread) {
            timeline.tracks.push_back(
                {.label = std::format("thread {}", thread + 1), .whyEmpty = "Idle: the work is too small to share."});
        }
    }
    for (const Span& span : run.spans) {
        const OperatorRecord& op = run.operators[span.operatorIndex];
        const Timeline::Block block{.startMs = static_cast<double>(span.startNs) / 1e6,
                                    .lengthMs = static_cast<double>(span.durationNs) / 1e6,
                                    .colour = colourOf(op.group),
                                    .operatorName = op.name};
        Timeline::Track& track = timeline.tracks[std::min(first + 1 + span.row, timeline.tracks.size() - 1)];
        track.blocks.push_back(block);
        constexpr std::size_t mostRows = 2000;
        if ((span.row == Span::operatorRow || run.imported) && table.rows.size() < mostRows) {
            table.rows.push_back(
                {{{titleOf(run)}, {op.name}, {formatMilliseconds(block.startMs)}, {formatMilliseconds(block.lengthMs)}},
                 op.name});
        }
    }
}

} // namespace

Chart view::timeline(const Comparison& comparison, const Focus& /*focus*/)
{
    Timeline timeline;
    Table table{.columns = {{"Variant", false}, {"Operator", false}, {"Start"}, {"Length"}}};
    for (const Run& run : comparison.runs) {
        addTracks(run, comparison.workload.threads, timeline, table);
    }
    return {.title = comparison.imported() ? "The whole trace, by thread" : "One pass, by thread",
            .alias = "One pass, by thread",
            .sources = {Source::Measured},
            .note = comparison.imported()
                        ? "Within a thread, each call hangs below the one that called it."
                        : "This is each variant's pass of median length. Its first row has the operators, and the rows "
                          "below show when each thread worked on them. A gap is time spent waiting.",
            .legend = operatorLegend(comparison),
            .drawing = timeline,
            .table = table};
}

} // namespace gnnscope
