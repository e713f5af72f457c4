#include "app/views/labels.h"
#include "app/views/views.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace gnnscope {
namespace {

std::vector<const Run*> simulatedRuns(const Comparison& comparison)
{
    std::vector<const Run*> runs;
    for (const Run& run : comparison.runs) {
        if (run.metrics.value(metric::l1HitRate)) {
            runs.push_back(&run);
        }
    }
    return runs;
}

/// The parts that all cache views share. Its note goes on to say what was sampled and what left out.
Chart cacheChart(const Comparison& comparison, std::string title, const std::string& note)
{
    Chart chart{.title = std::move(title), .sources = {Source::Simulated}, .note = note};
    double sampled = 1;
    std::vector<std::string> leftOut;
    std::string reason;
    for (const Run& run : comparison.runs) {
        sampled = std::min(sampled, run.metrics.value(metric::sampledSets).value_or(1));
        if (const Reading* reading = run.metrics.find(metric::l1HitRate); reading != nullptr && !reading->value) {
            leftOut.push_back(letterOf(run.slot));
            reason = reading->reason;
        }
    }
    if (sampled < 1) {
        chart.note += std::format(" Sampled: one cache set in {:.0f}.", 1 / sampled);
    }
    if (!leftOut.empty()) {
        chart.note += std::format(" Without {}. {}", joined(leftOut, ", "), reason);
    }
    if (simulatedRuns(comparison).empty()) {
        chart.whyEmpty =
            reason.empty() ? "Caches are simulated after the timed rounds." : reason + " Add a variant on the engine.";
    }
    return chart;
}

/// Of the operator, or of the one that it is fused into; of the whole run if there is no such operator.
const Readings& readingsOf(const Run& run, std::string_view operatorName)
{
    const OperatorRecord* op = findOperator(run, operatorName);
    if (op != nullptr && !op->fusedInto.empty()) {
        op = findOperator(run, op->fusedInto);
    }
    return op != nullptr ? op->metrics : run.metrics;
}

} // namespace

Chart view::hitRates(const Comparison& comparison, const Focus& focus)
{
    Chart chart = cacheChart(comparison, "Hit rates" + (focus.operatorName.empty() ? "" : " of " + focus.operatorName),
                             "Of the accesses that reach each level.");
    Bars bars{.axis = shareAxis("Hit rate")};
    bars.axis.high = 1.22;
    chart.table.columns = {{"Variant", false}};
    for (const Run* run : simulatedRuns(comparison)) {
        chart.table.rows.push_back({{{titleOf(*run)}}});
    }
    for (std::size_t level = 0; level < std::min(comparison.machine.caches.size(), hitRateMetrics().size()); ++level) {
        const Metric& hitRate = *hitRateMetrics()[level];
        chart.table.columns.push_back(metricColumn(hitRate));
        auto row = chart.table.rows.begin();
        for (const Run* run : simulatedRuns(comparison)) {
            const Readings& readings = readingsOf(*run, focus.operatorName);
            const std::optional<double> value = readings.value(hitRate);
            bars.bars.push_back({.label = std::format("L{} · {}", level + 1, letterOf(run->slot)),
                                 .endLabel = value ? formatShare(*value) : "not reached"});
            if (value) {
                bars.bars.back().segments = {{*value, colourOf(run->slot), titleOf(*run)}};
            }
            (row++)->cells.push_back(metricCell(readings, hitRate));
        }
    }
    chart.drawing = bars;
    return chart;
}

Chart view::missCurve(const Comparison& comparison, const Focus& /*focus*/)
{
    Chart chart =
        cacheChart(comparison, "Misses against cache size", "Aggregation alone, through one cache that starts empty.");
    Lines lines{.across = {.title = "Cache size"}, .up = shareAxis("Miss rate")};
    chart.table.columns = {{"Cache size"}};
    for (const Run* run : simulatedRuns(comparison)) {
        if (run->missCurve.empty()) {
            continue;
        }
        chart.legend.push_back({letterOf(run->slot), colourOf(run->slot)});
        chart.table.columns.push_back({titleOf(*run)});
        Lines::Line& line = lines.lines.emplace_back(Lines::Line{.colour = colourOf(run->slot)});
        for (std::size_t index = 0; index < run->missCurve.size(); ++index) {
            const auto bytes = static_cast<double>(run->missCurve[index].cacheBytes);
            line.points.emplace_back(std::log2(bytes), run->missCurve[index].missRate);
            if (index == chart.table.rows.size()) {
                chart.table.rows.push_back({{{formatBytes(bytes)}}});
                if (index % 3 == 0) {
                    lines.across.ticks.push_back({std::log2(bytes), formatBytes(bytes)});
                }
            }
            chart.table.rows[index].cells.push_back({formatShare(run->missCurve[index].missRate)});
        }
        lines.across.low = line.points.front().first;
        lines.across.high = line.points.back().first;
    }
    for (const CacheLevel& level : comparison.machine.caches) {
        lines.markers.push_back(
            {std::log2(static_cast<double>(level.bytes)), std::format("L{}", lines.markers.size() + 1)});
    }
    if (lines.lines.empty() && chart.whyEmpty.empty()) {
        chart.whyEmpty = "The model has no aggregation.";
    }
    chart.drawing = lines;
    return chart;
}

Chart view::cacheTable(const Comparison& comparison, const Focus& /*focus*/)
{
    std::vector<std::string> letters;
    for (const Run* run : simulatedRuns(comparison)) {
        letters.push_back(letterOf(run->slot));
    }
    Chart chart =
        cacheChart(comparison, "Caches by operator", std::format("Each cell lists {}.", joined(letters, " → ")));
    std::vector<const Metric*> shown(hitRateMetrics().begin(), hitRateMetrics().end());
    shown.push_back(&metric::memoryTraffic);
    chart.table.columns = {{"Operator", false}};
    for (const Metric* column : shown) {
        chart.table.columns.push_back(metricColumn(*column));
    }
    for (const std::string& name : operatorNames(comparison)) {
        Table::Row row{.cells = {{name}}, .operatorName = name};
        bool anyFigure = false;
        for (const Metric* column : shown) {
            std::vector<std::string> values;
            for (const Run* run : simulatedRuns(comparison)) {
                const OperatorRecord* op = findOperator(*run, name);
                const bool known = op != nullptr && op->metrics.value(*column);
                anyFigure = anyFigure || known;
                const char* otherwise = op != nullptr && !op->fusedInto.empty() ? "fused" : "not reached";
                values.push_back(known ? op->metrics.text(*column) : otherwise);
            }
            row.cells.push_back({joined(values, " → ")});
        }
        if (anyFigure) {
            chart.table.rows.push_back(row);
        }
    }
    return chart;
}

} // namespace gnnscope
