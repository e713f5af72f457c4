#include "app/views/labels.h"
#include "app/views/views.h"
#include "support/quantities.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

constexpr double mebibyte = 1 << 20;

double longestPass(const Comparison& comparison)
{
    double longest = 0;
    for (const Run& run : comparison.runs) {
        longest = std::max(longest, run.resources.empty() ? 0 : run.resources.back().milliseconds);
    }
    return longest;
}

std::optional<double> peakDuring(const Run& run, const std::string& name)
{
    std::optional<double> peak;
    for (const ResourcePoint& point : run.resources) {
        if (point.operatorIndex >= 0 && run.operators[point.operatorIndex].name == name) {
            peak = std::max(peak.value_or(0), static_cast<double>(point.liveBytes));
        }
    }
    return peak;
}

Table peaksByOperator(const Comparison& comparison)
{
    Table table{.columns = {{"Operator", false}}};
    for (const Run& run : comparison.runs) {
        table.columns.push_back({titleOf(run), true, "The most live bytes while the operator ran (measured)"});
    }
    const std::vector<OperatorsByName> byName(comparison.runs.begin(), comparison.runs.end());
    for (const std::string& name : operatorNames(comparison)) {
        Table::Row& row = table.rows.emplace_back(Table::Row{.cells = {{name}}, .operatorName = name});
        for (const Run& run : comparison.runs) {
            const std::optional<double> peak = peakDuring(run, name);
            const OperatorRecord* op = byName[&run - comparison.runs.data()].find(name);
            row.cells.push_back(peak ? Cell{formatBytes(*peak)}
                                     : Cell{op != nullptr && !op->fusedInto.empty() ? "fused" : "", Tone::Quiet});
        }
    }
    return table;
}

} // namespace

Chart view::liveBytes(const Comparison& comparison, const Focus& focus)
{
    Lines lines{.across = timeAxis(0, longestPass(comparison))};
    Chart chart{.title = "Memory in use during one pass",
                .alias = "Live bytes during one pass",
                .sources = {Source::Measured},
                .note = "A curve rises when a tensor is allocated, and falls when it is freed. A variant on PyG or DGL "
                        "would show its process's resident memory.",
                .table = peaksByOperator(comparison),
                .whyEmpty = longestPass(comparison) > 0 ? "" : "Memory is followed after the rounds."};
    double highest = 0;
    for (const Run& run : comparison.runs) {
        Lines::Line& line = lines.lines.emplace_back(Lines::Line{.colour = colourOf(run.slot)});
        chart.legend.push_back({titleOf(run), line.colour});
        bool marked = &run != &comparison.runs[focus.run];
        for (const ResourcePoint& point : run.resources) {
            if (!line.points.empty()) {
                line.points.emplace_back(point.milliseconds, line.points.back().second);
            }
            line.points.emplace_back(point.milliseconds, static_cast<double>(point.liveBytes) / mebibyte);
            highest = std::max(highest, line.points.back().second);
            if (!marked && point.operatorIndex >= 0 && run.operators[point.operatorIndex].name == focus.operatorName) {
                lines.markers.push_back({point.milliseconds, focus.operatorName});
                marked = true;
            }
        }
    }
    lines.up = linearAxis("Memory in use (MiB)", 0, highest * 1.05);
    chart.drawing = lines;
    return chart;
}

Chart view::memoryByOperator(const Comparison& comparison, const Focus& /*focus*/)
{
    return {.title = "Peak memory by operator",
            .alias = "Most live bytes by operator",
            .sources = {Source::Measured},
            .table = peaksByOperator(comparison),
            .whyEmpty = longestPass(comparison) > 0 ? "" : "Memory is followed after the rounds."};
}

Chart view::processorUse(const Comparison& comparison, const Focus& /*focus*/)
{
    Lines lines{.across = timeAxis(0, longestPass(comparison)), .up = shareAxis("Share of all threads")};
    Chart chart{
        .title = "CPU utilization",
        .alias = "Processor use",
        .sources = {Source::Measured},
        .note = "A thread that spins counts as running. Passes that are too short for the system's clock are left out.",
        .table = {.columns = {{"Variant", false}, {"Until"}, {"CPU utilization"}}}};
    for (const Run& run : comparison.runs) {
        if (!run.metrics.value(metric::utilization) || run.resources.empty()) {
            continue;
        }
        Lines::Line& line = lines.lines.emplace_back(Lines::Line{.colour = colourOf(run.slot)});
        chart.legend.push_back({titleOf(run), line.colour});
        const double shortestMs = std::max(shortestProcessorMs / 2, run.resources.back().milliseconds / 30);
        ResourcePoint from = run.resources.front();
        for (const ResourcePoint& point : run.resources) {
            if (const double length = point.milliseconds - from.milliseconds; length >= shortestMs) {
                const double share = std::min(1.0, (point.processorMs - from.processorMs) / length /
                                                       std::max(1, comparison.workload.threads));
                line.points.insert(line.points.end(), {{from.milliseconds, share}, {point.milliseconds, share}});
                chart.table.rows.push_back(
                    {{{titleOf(run)}, {formatMilliseconds(point.milliseconds)}, {formatShare(share)}}});
                from = point;
            }
        }
    }
    chart.whyEmpty = chart.table.rows.empty()
                         ? std::format("No pass took the {:.0f} ms that the system's clock needs.", shortestProcessorMs)
                         : "";
    chart.drawing = lines;
    return chart;
}

} // namespace gnnscope
