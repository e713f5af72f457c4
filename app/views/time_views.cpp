#include "app/views/cells.h"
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

Cell differenceOf(const OperatorRecord* op, const OperatorRecord* against)
{
    if (op == nullptr || against == nullptr) {
        return {};
    }
    const double time = op->metrics.value(metric::operatorTime).value_or(0);
    const double before = against->metrics.value(metric::operatorTime).value_or(0);
    return differenceCell(time, time * op->metrics.value(metric::noise).value_or(0), before,
                          before * against->metrics.value(metric::noise).value_or(0));
}

/// The operators' times in every run.
Table operatorTimes(const Comparison& comparison)
{
    Table table{.columns = {{"Operator", false}}};
    for (const Run& run : comparison.runs) {
        table.columns.push_back(metricColumn(metric::operatorTime, titleOf(run)));
    }
    const std::vector<OperatorsByName> runs(comparison.runs.begin(), comparison.runs.end());
    for (const std::string& name : operatorNames(comparison)) {
        // A GPU kernel's name can run to a thousand letters.
        constexpr std::size_t longestName = 64;
        const Cell shown =
            name.size() > longestName ? Cell{shortened(name, longestName), Tone::Plain, name} : Cell{name};
        Table::Row& row = table.rows.emplace_back(Table::Row{.cells = {shown}, .operatorName = name});
        for (const OperatorsByName& run : runs) {
            row.cells.push_back(operatorTimeCell(run.find(name)));
        }
    }
    return table;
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
        chart.table.rows.push_back({{{titleOf(run) + (run.otherModel && !run.isPinned() ? " (another model)" : "")},
                                     metricCell(run.metrics, metric::medianTime),
                                     speedupCell(comparison, run),
                                     {&run == comparison.runs.data() ? "" : intervalText(run)},
                                     checkCell(run),
                                     metricCell(run.metrics, metric::peakMemory),
                                     metricCell(run.metrics, metric::prepareTime)}});
    }
    return chart;
}

Chart view::speedups(const Comparison& comparison, const Focus& /*focus*/)
{
    const Run& baseline = comparison.runs.front();
    Bars bars{.reference = 1};
    Table table{.columns = {{"Variant", false}, {"Speed-up"}, {"95% interval"}, {"Verdict"}}};
    double longest = 1;
    for (const Run& run : comparison.runs) {
        Bars::Bar& bar =
            bars.bars.emplace_back(Bars::Bar{.label = titleOf(run), .endLabel = speedupCell(comparison, run).text});
        if (run.speedup) {
            bar.endLabel = &run == &baseline ? "baseline" : formatRatio(run.speedup->median);
            bar.segments = {
                {run.speedup->median, colourOf(run.slot), titleOf(run) + ": " + speedupCell(comparison, run).text}};
            bar.interval = &run != &baseline ? run.speedup->interval : std::nullopt;
            longest = std::max(longest, bar.interval ? bar.interval->high : run.speedup->median);
        }
        table.rows.push_back({{{titleOf(run)},
                               {run.speedup ? formatRatio(run.speedup->median) : bar.endLabel},
                               {bar.interval ? intervalText(run) : ""},
                               speedupCell(comparison, run)}});
        if (run.speedup && &run != &baseline && run.speedup->verdict == Verdict::Inconclusive) {
            bar.endLabel += ", inconclusive";
        }
        bar.label += run.otherModel && !run.isPinned() ? " (another model)" : "";
    }
    bars.axis = linearAxis("Speed-up (higher is faster)", 0, longest * labelRoom, "×");
    return {.title = "Speed-up over " + titleOf(baseline),
            .alias = "Speed-up over " + letterOf(baseline.slot),
            .sources = {Source::Measured},
            .note = "All variants take turns in each round. A bar is the median of the speed-ups within a round, which "
                    "can differ from the ratio of the median times, and "
                    "its whiskers are the 95% confidence interval.",
            .drawing = bars,
            .table = table,
            .whyEmpty = comparison.imported()
                            ? "Traces are unpaired: they were recorded apart, so they have no speed-up."
                            : ""};
}

Chart view::operatorTable(const Comparison& comparison, const Focus& focus)
{
    const Run& selected = comparison.runs[focus.run];

    const OperatorsByName ofSelected(selected);
    Table table = operatorTimes(comparison);
    for (const std::size_t other : referencesOf(comparison, focus)) {
        const Run& against = comparison.runs[other];
        const OperatorsByName ofAgainst(against);
        table.columns.push_back({.title = "Against " + titleOf(against)});
        for (Table::Row& row : table.rows) {
            row.cells.push_back(differenceOf(ofSelected.find(row.operatorName), ofAgainst.find(row.operatorName)));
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
                        ? "These times cover the whole trace. With GPU kernels they are those of the kernels. "
                          "Otherwise an operator's time leaves out the operators that it calls."
                        : std::format("The differences and the last three columns are those of {}. FLOPs and "
                                      "compulsory traffic are counted, but FLOPs with ≈ follow a convention.",
                                      titleOf(selected)),
            .table = table};
}

Chart view::metrics(const Comparison& comparison, const Focus& /*focus*/)
{
    Table table{.columns = {{"Metric", false}, {"Source", false}}};
    for (const Run& run : comparison.runs) {
        table.columns.push_back({titleOf(run)});
    }
    for (const Metric* shown : allMetrics()) {
        Table::Row row{.cells = {{labelIn(comparison, *shown), Tone::Plain, std::string(shown->explanation)},
                                 {std::string(nameOf(shown->source)), Tone::Quiet}}};
        for (const Run& run : comparison.runs) {
            row.cells.push_back(metricCell(run.metrics, *shown));
        }
        if (std::ranges::any_of(comparison.runs,
                                [&](const Run& run) { return run.metrics.value(*shown).has_value(); })) {
            table.rows.push_back(row);
        }
    }
    const std::vector<std::string> reasons = whyUnavailable(comparison.runs, allMetrics());
    return {
        .title = "All metrics", .note = reasons.empty() ? "" : "Unavailable: " + joined(reasons, " "), .table = table};
}

} // namespace gnnscope
