// What CUPTI and NVML said of the variants that ran on a GPU.
#include "app/views/cells.h"
#include "app/views/labels.h"
#include "app/views/views.h"
#include "support/quantities.h"

#include <algorithm>
#include <cctype>
#include <format>

namespace gnnscope {

namespace {

/// Everything in this tab is the GPU's.
Table withShortTitles(Table table)
{
    for (Table::Column& column : table.columns) {
        if (column.title.starts_with("GPU ")) {
            column.title.erase(0, 4);
            column.title.front() = static_cast<char>(std::toupper(column.title.front()));
        }
    }
    return table;
}

} // namespace

Chart view::gpuTimes(const Comparison& comparison, const Focus& /*focus*/)
{
    return {.title = "The GPU's time in one pass",
            .sources = {Source::Measured, Source::Counted},
            .note = "These figures come from a traced pass, which the Timeline shows. The upload is made once, in the "
                    "preparation.",
            .table = withShortTitles(
                tableByRun(comparison, {&metric::kernelTime, &metric::busyTime, &metric::copyTime, &metric::idleTime,
                                        &metric::longestGap, &metric::uploadTime, &metric::droppedRecords}))};
}

Chart view::gpuCounters(const Comparison& comparison, const Focus& focus)
{
    constexpr std::array shown{&metric::kernelTime,       &metric::gpuL1HitRate, &metric::gpuL2HitRate,
                               &metric::gpuMemoryTraffic, &metric::gpuOccupancy, &metric::gpuTensorUse,
                               &metric::gpuImbalance};
    const Run& run = comparison.runs[focus.run];
    const Reading* counted = run.metrics.find(metric::gpuOccupancy);
    Chart chart{.title = "The GPU's counters for " + titleOf(run),
                .alias = "The GPU's counters for " + letterOf(run.slot),
                .sources = {Source::Measured},
                .note = counted != nullptr && !counted->value
                            ? counted->reason
                            : "The counters are read in separate passes, which are not timed.",
                .table = {.columns = {{"Operator", false}}},
                .whyEmpty =
                    counted == nullptr ? "Select a variant that ran on the GPU. Counters follow the rounds." : ""};
    std::ranges::transform(shown, std::back_inserter(chart.table.columns),
                           [](const Metric* each) { return metricColumn(*each); });
    const auto addRow = [&](Table::Row row, const Readings& readings) {
        std::ranges::transform(shown, std::back_inserter(row.cells),
                               [&](const Metric* each) { return metricCell(readings, *each); });
        chart.table.rows.push_back(std::move(row));
    };
    addRow({{{"The whole pass"}}}, run.metrics);
    for (const OperatorRecord& op : run.operators) {
        if (op.metrics.value(metric::kernelTime)) {
            addRow({{{op.name}}, op.name}, op.metrics);
        }
    }
    chart.table = withShortTitles(chart.table);
    return chart;
}

Chart view::gpuUse(const Comparison& comparison, const Focus& /*focus*/)
{
    Chart chart{.title = "GPU utilization while passes repeat",
                .sources = {Source::Measured},
                .note = "NVML averages each sample over up to a second, and includes other programs.",
                .table = tableByRun(comparison, {&metric::gpuUtilization, &metric::gpuMemory, &metric::gpuEnergy})};
    Lines lines{.up = shareAxis("Utilization")};
    double longest = 0;
    for (const Run& run : comparison.runs) {
        if (!run.gpuSamples.empty()) {
            Lines::Line& line = lines.lines.emplace_back(Lines::Line{.colour = colourOf(run.slot)});
            chart.legend.push_back({titleOf(run), line.colour});
            for (const GpuSample& sample : run.gpuSamples) {
                line.points.emplace_back(sample.milliseconds, sample.utilization);
            }
            longest = std::max(longest, run.gpuSamples.back().milliseconds);
        }
    }
    if (longest > 0) {
        lines.across = timeAxis(0, longest);
        chart.drawing = lines;
    }
    return chart;
}

} // namespace gnnscope
