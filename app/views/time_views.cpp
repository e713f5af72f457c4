#include "app/views/labels.h"
#include "app/views/views.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <set>

namespace gnnscope {
namespace {

Cell operatorTimeCell(const OperatorRecord* op)
{
    if (op == nullptr) {
        return {};
    }
    if (!op->fusedInto.empty()) {
        return {"fused", Tone::Quiet, "Part of " + op->fusedInto};
    }
    return op->metrics.find(metric::operatorTime) != nullptr
               ? metricCell(op->metrics, metric::operatorTime)
               : Cell{"no time", Tone::Quiet, "It had nothing to do, or a framework's operators cannot be told apart."};
}

Cell differenceCell(const OperatorRecord* op, const OperatorRecord* against)
{
    // Operators are timed in few passes and have no interval, so a difference must stand well clear of their noise.
    constexpr double leastShare = 0.1;
    if (op == nullptr || against == nullptr) {
        return {};
    }
    const double time = op->metrics.value(metric::operatorTime).value_or(0);
    const double before = against->metrics.value(metric::operatorTime).value_or(0);
    if (time == 0 && before == 0) {
        return {};
    }
    const double noise = (time * op->metrics.value(metric::noise).value_or(0)) +
                         (before * against->metrics.value(metric::noise).value_or(0));
    if (std::abs(time - before) <= leastShare * before) {
        return {"similar", Tone::Quiet, "Within 10%."};
    }
    if (std::abs(time - before) <= 2 * noise) {
        return {"too noisy", Tone::Quiet, "The difference is within twice the noise of the two times."};
    }
    return {(time < before ? "−" : "+") + formatMilliseconds(std::abs(time - before)),
            time < before ? Tone::Good : Tone::Bad};
}

/// The operators' times in every run.
/// A trace can have thousands of operators. No bar has room for them, and Qt Charts takes quadratic time over them.
void mergeShortest(std::vector<Bars::Segment>& segments)
{
    constexpr std::size_t mostSegments = 200;
    if (segments.size() <= mostSegments) {
        return;
    }
    std::vector<double> lengths;
    std::ranges::transform(segments, std::back_inserter(lengths), &Bars::Segment::length);
    std::ranges::sort(lengths, std::greater());
    const double longestMerged = lengths[mostSegments - 1];
    double merged = 0;
    for (const double length : lengths) {
        merged += length <= longestMerged ? length : 0;
    }
    const auto count = static_cast<std::int64_t>(
        std::erase_if(segments, [&](const Bars::Segment& segment) { return segment.length <= longestMerged; }));
    segments.push_back(
        {merged, colourOf(OperatorGroup::Other),
         std::format("The {}: {}", formatCount(count, "shortest operator"), formatMilliseconds(merged))});
}

Table operatorTimes(const Comparison& comparison)
{
    Table table{.columns = {{"Operator", false}}};
    for (const Run& run : comparison.runs) {
        table.columns.push_back(metricColumn(metric::operatorTime, letterOf(run.slot)));
    }
    const std::vector<OperatorsByName> runs(comparison.runs.begin(), comparison.runs.end());
    for (const std::string& name : operatorNames(comparison)) {
        // A GPU kernel's name can run to a thousand letters.
        constexpr std::size_t longestName = 64;
        const Cell shown = name.size() > longestName ? Cell{inQuotes(name), Tone::Plain, name} : Cell{name};
        Table::Row& row = table.rows.emplace_back(Table::Row{.cells = {shown}, .operatorName = name});
        for (const OperatorsByName& run : runs) {
            row.cells.push_back(operatorTimeCell(run.find(name)));
        }
    }
    return table;
}

void addTracks(const Run& run, int threads, Timeline& timeline, Table& table)
{
    const std::size_t first = timeline.tracks.size();
    timeline.tracks.push_back({.label = titleOf(run), .heading = colourOf(run.slot), .whyEmpty = run.failure});
    if (!run.rowNames.empty()) {
        std::ranges::transform(run.rowNames, std::back_inserter(timeline.tracks),
                               [](const std::string& name) { return Timeline::Track{.label = name}; });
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

Chart view::summary(const Comparison& comparison, const Focus& /*focus*/)
{
    Chart chart{.title = "Summary", .sources = {Source::Measured}};
    chart.table.columns = {{"Variant", false},
                           metricColumn(metric::medianTime),
                           {"Speed-up"},
                           {"95% interval"},
                           {"Check"},
                           metricColumn(metric::peakMemory),
                           metricColumn(metric::prepareTime)};
    for (const Run& run : comparison.runs) {
        chart.table.rows.push_back({{{titleOf(run)},
                                     metricCell(run.metrics, metric::medianTime),
                                     speedupCell(comparison, run),
                                     {&run == comparison.runs.data() ? "" : intervalText(run)},
                                     checkCell(run),
                                     metricCell(run.metrics, metric::peakMemory),
                                     metricCell(run.metrics, metric::prepareTime)}});
    }
    return chart;
}

Chart view::timeByOperator(const Comparison& comparison, const Focus& /*focus*/)
{
    Bars bars;
    double longest = 0;
    for (const Run& run : comparison.runs) {
        Bars::Bar& bar = bars.bars.emplace_back(Bars::Bar{.label = letterOf(run.slot)});
        double total = 0;
        for (const OperatorRecord& op : run.operators) {
            if (const std::optional<double> time = op.metrics.value(metric::operatorTime)) {
                bar.segments.push_back(
                    {*time, colourOf(op.group), op.name + ": " + formatMilliseconds(*time), op.name});
                total += *time;
            }
        }
        mergeShortest(bar.segments);
        if (const std::optional<double> whole = run.metrics.value(metric::medianTime); whole && run.spans.empty()) {
            bar.segments.push_back({total = *whole, colourOf(OperatorGroup::Other), "The whole pass"});
        }
        bar.endLabel = total > 0 ? formatMilliseconds(total) : checkCell(run).text;
        longest = std::max(longest, total);
    }
    bars.axis = timeAxis(0, longest * labelRoom);
    return {.title = "Where the time goes",
            .sources = {Source::Measured},
            .note = "Operators are timed in passes of their own, so their sum can differ from the time of the rounds.",
            .legend = operatorLegend(comparison),
            .drawing = bars,
            .table = operatorTimes(comparison)};
}

Chart view::speedups(const Comparison& comparison, const Focus& /*focus*/)
{
    const Run& baseline = comparison.runs.front();
    Bars bars{.reference = 1};
    Table table{.columns = {{"Variant", false}, {"Speed-up"}, {"95% interval"}, {"Verdict"}}};
    double longest = 1;
    for (const Run& run : comparison.runs) {
        Bars::Bar& bar = bars.bars.emplace_back(
            Bars::Bar{.label = letterOf(run.slot), .endLabel = speedupCell(comparison, run).text});
        if (run.speedup) {
            bar.endLabel = formatRatio(run.speedup->median);
            bar.segments = {
                {run.speedup->median, colourOf(run.slot), titleOf(run) + ": " + speedupCell(comparison, run).text}};
            bar.interval = &run != &baseline ? run.speedup->interval : std::nullopt;
            longest = std::max(longest, bar.interval ? bar.interval->high : run.speedup->median);
        }
        table.rows.push_back(
            {{{titleOf(run)}, {bar.endLabel}, {bar.interval ? intervalText(run) : ""}, speedupCell(comparison, run)}});
    }
    bars.axis = linearAxis(std::format("Times as fast as {}", letterOf(baseline.slot)), 0, longest * labelRoom, "×");
    return {.title = "Speed-up over " + letterOf(baseline.slot),
            .sources = {Source::Measured},
            .note = "The median ratio within a round, with its 95% interval.",
            .drawing = bars,
            .table = table,
            .whyEmpty = comparison.imported()
                            ? "Traces are unpaired: they were recorded apart, so they have no speed-up."
                            : ""};
}

Chart view::operatorTable(const Comparison& comparison, const Focus& focus)
{
    const Run& selected = comparison.runs[focus.run];
    const std::string letter = letterOf(selected.slot);
    const OperatorsByName ofSelected(selected);
    Table table = operatorTimes(comparison);
    // Against the baseline, and against the variant before, which it was often cloned from.
    for (const std::size_t other : focus.run == 0 ? std::set<std::size_t>() : std::set<std::size_t>{0, focus.run - 1}) {
        const Run& against = comparison.runs[other];
        const OperatorsByName ofAgainst(against);
        table.columns.push_back({.title = std::format("{} against {}", letter, letterOf(against.slot))});
        for (Table::Row& row : table.rows) {
            row.cells.push_back(differenceCell(ofSelected.find(row.operatorName), ofAgainst.find(row.operatorName)));
        }
    }
    for (const Metric* shown : selected.imported
                                   ? std::vector{&metric::calls}
                                   : std::vector{&metric::flops, &metric::leastBytes, &metric::pageFaults}) {
        table.columns.push_back(metricColumn(*shown));
        for (Table::Row& row : table.rows) {
            const OperatorRecord* op = ofSelected.find(row.operatorName);
            row.cells.push_back(op != nullptr ? metricCell(op->metrics, *shown) : Cell());
        }
    }
    return {.title = "Operators",
            .sources = {Source::Measured, Source::Counted},
            .note = selected.imported
                        ? "A trace with GPU kernels counts those. Otherwise an operator's time leaves out the ones "
                          "that it calls."
                        : std::format("The last three columns are those of {}. Arithmetic and least bytes are counted, "
                                      "but FLOPs with ≈ follow a convention.",
                                      letter),
            .table = table};
}

Chart view::timeline(const Comparison& comparison, const Focus& /*focus*/)
{
    Timeline timeline;
    Table table{.columns = {{"Variant", false}, {"Operator", false}, {"Start"}, {"Length"}}};
    for (const Run& run : comparison.runs) {
        addTracks(run, comparison.workload.threads, timeline, table);
    }
    return {.title = "One pass, by thread",
            .sources = {Source::Measured},
            .note = "Each variant's pass of median length. A gap in a thread's row is time spent waiting.",
            .legend = operatorLegend(comparison),
            .drawing = timeline,
            .table = table};
}

Chart view::metrics(const Comparison& comparison, const Focus& /*focus*/)
{
    Table table{.columns = {{"Metric", false}, {"Source", false}}};
    for (const Run& run : comparison.runs) {
        table.columns.push_back({titleOf(run)});
    }
    for (const Metric* shown : allMetrics()) {
        Table::Row row{.cells = {{std::string(shown->label), Tone::Plain, std::string(shown->explanation)},
                                 {std::string(nameOf(shown->source)), Tone::Quiet}}};
        for (const Run& run : comparison.runs) {
            row.cells.push_back(metricCell(run.metrics, *shown));
        }
        if (std::ranges::any_of(comparison.runs, [&](const Run& run) { return run.metrics.find(*shown) != nullptr; })) {
            table.rows.push_back(row);
        }
    }
    return {.title = "All metrics", .table = table};
}

} // namespace gnnscope
