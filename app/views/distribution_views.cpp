#include "app/views/labels.h"
#include "app/views/views.h"
#include "support/quantities.h"

#include <algorithm>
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
    return {.title = "Bytes exchanged",
            .sources = {Source::Counted},
            .note = std::format("These are the bytes that all machines together would send, with the partition by {}.",
                                comparison.whatIf.partition),
            .table = table,
            .whyEmpty = whyEmptyIn(comparison)};
}

Chart view::distributedTime(const Comparison& comparison, const Focus& /*focus*/)
{
    Bars bars;
    double longest = 0;
    for (const Run& run : comparison.runs) {
        for (const auto& [time, machines] :
             {std::pair(&metric::medianTime, 1), std::pair(&metric::distributedTime, comparison.whatIf.parts)}) {
            const double milliseconds = run.metrics.value(*time).value_or(0);
            bars.bars.push_back({.label = std::format("{} on {}", titleOf(run), formatCount(machines, "machine")),
                                 .segments = {{milliseconds, colourOf(run.slot),
                                               std::format("{} ({})", titleOf(run), nameOf(time->source))}},
                                 .endLabel = (time->source == Source::Estimated && milliseconds > 0 ? "about " : "") +
                                             run.metrics.text(*time)});
            longest = std::max(longest, milliseconds);
        }
    }
    bars.axis = timeAxis(0, longest * labelRoom * labelRoom);
    return {.title = "One pass",
            .sources = {Source::Measured, Source::Estimated},
            .note = std::format(
                "The time on several machines is estimated for links of {} Gbit/s, with no latency and no overlap.",
                comparison.whatIf.linkGigabits),
            .drawing = bars,
            .table = tableByRun(comparison, {&metric::medianTime, &metric::distributedTime, &metric::exchangedBytes}),
            .whyEmpty = whyEmptyIn(comparison)};
}

} // namespace gnnscope
