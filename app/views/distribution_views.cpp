#include "app/views/cells.h"
#include "app/views/labels.h"
#include "app/views/views.h"
#include "support/quantities.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <format>

namespace gnnscope {
namespace {

std::string whyEmptyIn(const Comparison& comparison)
{
    if (comparison.whatIf.parts == 0) {
        return "Choose a number of machines above.";
    }
    return comparison.partitionings.empty() ? "The graph is partitioned after the rounds." : "";
}

/// For the charts that runs on ranks fill too.
std::string whyNoneHas(const Comparison& comparison, const Metric& metric)
{
    const auto has = [&](const Run& run) { return run.metrics.value(metric).has_value(); };
    if (std::ranges::any_of(comparison.runs, has)) {
        return "";
    }
    return comparison.kind() == "minibatch" ? "This is for passes over the whole graph." : whyEmptyIn(comparison);
}

/// "the measured link of 41.2 Gbit/s and 1.20 µs"
std::string linkText(const Comparison& comparison, const Run& run)
{
    if (run.metrics.value(metric::linkSpeed)) {
        return std::format("the measured link of {} Gbit/s and {}", run.metrics.text(metric::linkSpeed),
                           run.metrics.text(metric::linkLatency));
    }
    return std::format("links of {} Gbit/s and {} µs", comparison.whatIf.linkGigabits,
                       comparison.whatIf.linkMicroseconds);
}

} // namespace

Chart view::partitionings(const Comparison& comparison, const Focus& /*focus*/)
{
    const auto edges = static_cast<double>(std::max<std::int64_t>(comparison.graph.edges, 1));
    const auto nodes = static_cast<double>(std::max<std::int64_t>(comparison.graph.nodes, 1));
    const int parts = comparison.whatIf.parts;
    Table table{.columns = {{"Method", false},
                            metricColumn(metric::cutShare),
                            metricColumn(metric::haloNodes),
                            {"Largest halo"},
                            {"Most edges, over the mean"},
                            {"Most nodes, over the mean"}}};
    for (const Partitioning& each : comparison.partitionings) {
        table.rows.push_back({{{each.method, each.method == comparison.whatIf.partition ? Tone::Good : Tone::Plain},
                               {formatShare(static_cast<double>(each.cutEdges) / edges), Tone::Plain,
                                formatCount(each.cutEdges, "edge")},
                               {formatCount(each.haloNodes)},
                               {formatCount(each.largestHalo)},
                               {formatRatio(static_cast<double>(each.mostEdges) * parts / edges)},
                               {formatRatio(static_cast<double>(each.mostNodes) * parts / nodes)}}});
    }
    return {
        .title = parts > 0 ? std::format("The graph in {} parts", parts) : "The graph in parts",
        .sources = {Source::Counted},
        .note =
            "A machine computes its own nodes. Its halo is the other machines' nodes whose feature vectors it needs.",
        .table = table,
        .whyEmpty = whyEmptyIn(comparison)};
}

Chart view::exchanges(const Comparison& comparison, const Focus& /*focus*/)
{
    Table table{.columns = {{"Operator", false}}};
    for (const Run& run : comparison.runs) {
        table.columns.push_back(metricColumn(metric::exchangedBytes, titleOf(run)));
    }
    for (const std::string& name : operatorNames(comparison)) {
        Table::Row row{.cells = {{name}}, .operatorName = name};
        for (const Run& run : comparison.runs) {
            const OperatorRecord* op = findOperator(run, name);
            row.cells.push_back(op != nullptr ? metricCell(op->metrics, metric::exchangedBytes) : Cell());
        }
        if (std::any_of(row.cells.begin() + 1, row.cells.end(), [](const Cell& cell) { return !cell.text.empty(); })) {
            table.rows.push_back(row);
        }
    }
    return {
        .title = "Bytes exchanged",
        .sources = {Source::Counted},
        .note =
            "These are the halos' bytes that all ranks together send. The halo of the features is fetched only once.",
        .table = table,
        .whyEmpty = whyNoneHas(comparison, metric::exchangedBytes)};
}

Chart view::distributedTime(const Comparison& comparison, const Focus& /*focus*/)
{
    Bars bars;
    double longest = 0;
    std::string note;
    for (const Run& run : comparison.runs) {
        for (const Metric* time : {&metric::medianTime, &metric::distributedTime}) {
            const bool estimated = time == &metric::distributedTime;
            if (estimated && run.ranks.empty() && comparison.whatIf.parts == 0) {
                continue;
            }
            const double milliseconds = run.metrics.value(*time).value_or(0);
            const std::string label = run.ranks.empty()
                                          ? std::format("{} on {}", titleOf(run),
                                                        formatCount(estimated ? comparison.whatIf.parts : 1, "machine"))
                                          : std::format("{}, {}", titleOf(run), nameOf(time->source));
            bars.bars.push_back(
                {.label = label,
                 .segments = {{milliseconds, colourOf(run.slot),
                               std::format("{} ({})", titleOf(run), nameOf(time->source))}},
                 .endLabel = (estimated && milliseconds > 0 ? "about " : "") + run.metrics.text(*time)});
            longest = std::max(longest, milliseconds);
        }
        if (run.metrics.value(metric::distributedTime)) {
            note += std::format("{}{} is estimated for {}.", note.empty() ? "" : " ", shortNameOf(run),
                                linkText(comparison, run));
        }
    }
    bars.axis = timeAxis(0, longest * labelRoom * labelRoom);
    return {.title = "One pass",
            .sources = {Source::Measured, Source::Estimated},
            .note = note,
            .drawing = bars,
            .table = tableByRun(comparison, {&metric::medianTime, &metric::distributedTime, &metric::exchangedBytes,
                                             &metric::networkBytes}),
            .whyEmpty = whyNoneHas(comparison, metric::distributedTime)};
}

Chart view::scaling(const Comparison& comparison, const Focus& focus)
{
    Chart chart{.title = "Scaling", .sources = {Source::Estimated}};
    const auto lacksCurve = [](const Run& run) { return run.scaling.empty(); };
    const auto shown = lacksCurve(comparison.runs[focus.run])
                           ? std::ranges::find_if_not(comparison.runs, lacksCurve)
                           : comparison.runs.begin() + static_cast<std::ptrdiff_t>(focus.run);
    if (shown == comparison.runs.end()) {
        chart.whyEmpty = whyNoneHas(comparison, metric::exchangedBytes);
        chart.whyEmpty = chart.whyEmpty.empty() ? "Run the comparison again to estimate this." : chart.whyEmpty;
        return chart;
    }
    const Run& run = *shown;
    chart.note = std::format("This is an estimate for {}, with {}, if each rank computed as fast as one did here.",
                             titleOf(run), linkText(comparison, run));
    chart.table.columns = {{"Ranks", false}};
    Lines lines;
    double shortest = HUGE_VAL;
    double longest = 0;
    for (const auto& [label, time] : {std::pair("Without overlap", &ScalingPoint::withoutOverlapMs),
                                      std::pair("With overlap", &ScalingPoint::withOverlapMs),
                                      std::pair("Compute alone", &ScalingPoint::computeMs)}) {
        Lines::Line& line = lines.lines.emplace_back(partColour(lines.lines.size()));
        line.dashed = true;
        chart.legend.push_back({label, line.colour});
        chart.table.columns.push_back({label});
        for (const ScalingPoint& point : run.scaling) {
            line.points.emplace_back(std::log2(point.ranks), std::log10(point.*time));
            shortest = std::min(shortest, point.*time);
            longest = std::max(longest, point.*time);
        }
    }
    lines.across = {.title = "Ranks", .high = std::max(1.0, std::log2(run.scaling.back().ranks))};
    for (const ScalingPoint& point : run.scaling) {
        if (std::has_single_bit(static_cast<unsigned>(point.ranks))) {
            lines.across.ticks.push_back({std::log2(point.ranks), std::to_string(point.ranks)});
        }
        chart.table.rows.push_back({{{formatCount(point.ranks)},
                                     {formatMilliseconds(point.withoutOverlapMs)},
                                     {formatMilliseconds(point.withOverlapMs)},
                                     {formatMilliseconds(point.computeMs)}}});
    }
    if (const std::optional<double> measured = run.metrics.value(metric::medianTime); measured && !run.ranks.empty()) {
        lines.marks.push_back({.at = {std::log2(run.ranks.size()), std::log10(*measured)},
                               .colour = colourOf(run.slot),
                               .tip = run.metrics.text(metric::medianTime),
                               .label = "measured"});
        longest = std::max(longest, *measured);
    }
    lines.up = logAxis("Estimated time of a pass (ms)", shortest, longest);
    chart.drawing = lines;
    return chart;
}

} // namespace gnnscope
