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
            leftOut.push_back(titleOf(run));
            reason = reading->reason;
        }
    }
    if (!comparison.whatIf.caches.empty()) {
        chart.note += std::format(" The simulated caches are {}.", comparison.whatIf.caches);
    }
    if (sampled < 1) {
        chart.note += std::format(" One cache set in {:.0f} is simulated.", 1 / sampled);
    }
    if (!leftOut.empty()) {
        chart.note +=
            std::format(" {} left out. {}", joined(leftOut, " and ") + (leftOut.size() > 1 ? " are" : " is"), reason);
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

/// On an axis of the logarithm of bytes.
std::vector<Tick> markersOf(const Comparison& comparison)
{
    std::vector<Tick> markers;
    markers.reserve(comparison.simulatedCaches.size());
    for (const CacheLevel& level : comparison.simulatedCaches) {
        markers.push_back({std::log2(level.bytes), std::format("L{}", markers.size() + 1)});
    }
    return markers;
}

} // namespace

Chart view::misses(const Comparison& comparison, const Focus& focus)
{
    Chart chart =
        cacheChart(comparison, "Cache misses" + (focus.operatorName.empty() ? "" : " of " + focus.operatorName),
                   "Each miss fetches one cache line from the next level, and at the last level from main memory. "
                   "Shorter bars are better.");
    chart.table.columns = {{"Level", false}, {"Variant", false}, {"Misses"}, {"Bytes fetched"}};
    Bars bars;
    double most = 0;
    for (std::size_t level = 0; level < std::min(comparison.simulatedCaches.size(), missMetrics().size()); ++level) {
        for (const Run* run : simulatedRuns(comparison)) {
            const std::optional<double> count = readingsOf(*run, focus.operatorName).value(*missMetrics()[level]);
            if (!count) {
                continue;
            }
            const double bytes = *count * comparison.simulatedCaches[level].lineBytes;
            const std::string name = std::format("L{}", level + 1);
            bars.bars.push_back({name + ": " + titleOf(*run),
                                 {{bytes, colourOf(run->slot), titleOf(*run)}},
                                 std::format("{} ({} misses)", formatBytes(bytes), formatLarge(*count))});
            chart.table.rows.push_back(
                {{{name}, {titleOf(*run)}, {formatCount(std::llround(*count))}, {formatBytes(bytes)}}});
            most = std::max(most, bytes);
        }
    }
    const bool small = most < 0x1p21;
    bars.axis =
        linearAxis(small ? "Bytes fetched (KiB)" : "Bytes fetched (MiB)", 0, most, "", small ? 0x1p-10 : 0x1p-20);
    chart.drawing = bars;
    chart.whyEmpty = chart.whyEmpty.empty() && bars.bars.empty() ? "No misses were counted." : chart.whyEmpty;
    return chart;
}

Chart view::hitRates(const Comparison& comparison, const Focus& focus)
{
    Chart chart = cacheChart(comparison, "Hit rates" + (focus.operatorName.empty() ? "" : " of " + focus.operatorName),
                             "A level sees only the accesses that missed the level before it. So a faster variant can "
                             "have a lower hit rate, and the misses say more.");
    Bars bars{.axis = shareAxis("Hit rate")};
    bars.axis.high = labelRoom;
    chart.table.columns = {{"Variant", false}};
    for (const Run* run : simulatedRuns(comparison)) {
        chart.table.rows.push_back({{{titleOf(*run)}}});
    }
    for (std::size_t level = 0; level < std::min(comparison.simulatedCaches.size(), hitRateMetrics().size()); ++level) {
        const Metric& hitRate = *hitRateMetrics()[level];
        chart.table.columns.push_back(metricColumn(hitRate));
        auto row = chart.table.rows.begin();
        for (const Run* run : simulatedRuns(comparison)) {
            const Readings& readings = readingsOf(*run, focus.operatorName);
            const std::optional<double> value = readings.value(hitRate);
            bars.bars.push_back({.label = std::format("L{}: {}", level + 1, titleOf(*run)),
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
    Chart chart = cacheChart(comparison, "Misses against cache size",
                             "This is the miss rate that the aggregations would have in a single cache of each size. A "
                             "lower curve means better locality.");
    Lines lines{.across = {.title = "Cache size"}, .up = shareAxis("Miss rate")};
    chart.table.columns = {{"Cache size"}};
    for (const Run* run : simulatedRuns(comparison)) {
        if (run->missCurve.empty()) {
            continue;
        }
        chart.legend.push_back({titleOf(*run), colourOf(run->slot)});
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
    lines.markers = markersOf(comparison);
    if (lines.lines.empty() && chart.whyEmpty.empty()) {
        chart.whyEmpty = "The model has no aggregation.";
    }
    chart.drawing = lines;
    return chart;
}

Chart view::reuses(const Comparison& comparison, const Focus& /*focus*/)
{
    Chart chart = cacheChart(comparison, "Reuse distances",
                             "The reuse distance is the number of bytes read between two reads of one feature vector. "
                             "The second read hits in any cache that is larger than that.");
    std::map<std::int64_t, std::vector<Cell>> rows;
    Lines lines{.across = {.title = "Reuse distance", .low = HUGE_VAL, .high = 0}};
    double highest = 0;
    chart.table.columns = {{"Up to"}};
    for (const Run* run : simulatedRuns(comparison)) {
        chart.legend.push_back({titleOf(*run), colourOf(run->slot)});
        chart.table.columns.push_back({titleOf(*run)});
        Lines::Line& line = lines.lines.emplace_back(Lines::Line{.colour = colourOf(run->slot)});
        for (const ReuseBin& bin : run->reuses) {
            line.points.emplace_back(std::log2(bin.bytes), bin.share);
            rows[bin.bytes].resize(lines.lines.size());
            rows[bin.bytes].back() = {formatShare(bin.share)};
            highest = std::max(highest, bin.share);
        }
    }
    for (auto& [bytes, cells] : rows) {
        cells.resize(lines.lines.size());
        cells.insert(cells.begin(), {formatBytes(static_cast<double>(bytes))});
        if (chart.table.rows.size() % 4 == 0) {
            lines.across.ticks.push_back({std::log2(bytes), cells.front().text});
        }
        chart.table.rows.push_back({cells});
        lines.across.low = std::min(lines.across.low, std::log2(bytes) - 1);
        lines.across.high = std::log2(bytes) + 1;
    }
    lines.markers = markersOf(comparison);
    std::erase_if(lines.markers, [&](const Tick& level) { return level.value > lines.across.high; });
    lines.up = linearAxis("Share of reads", 0, highest * 1.1, "%", 100);
    chart.whyEmpty =
        rows.empty() && chart.whyEmpty.empty() ? "No aggregation reads a feature vector twice." : chart.whyEmpty;
    chart.drawing = lines;
    return chart;
}

Chart view::arrays(const Comparison& comparison, const Focus& /*focus*/)
{
    Chart chart = cacheChart(
        comparison, "Caches by array",
        "These are the hit rates of each array that the aggregations use. The indices include the edge weights.");
    const std::array shown{&metric::l1HitRate, &metric::l2HitRate, &metric::l3HitRate, &metric::lineUse};
    chart.table.columns = {{"Array", false},
                           metricColumn(*shown[0], "L1"),
                           metricColumn(*shown[1], "L2"),
                           metricColumn(*shown[2], "L3"),
                           metricColumn(*shown[3])};
    for (std::size_t array = 0; array < arrayNames.size(); ++array) {
        for (const Run* run : simulatedRuns(comparison)) {
            Table::Row& row = chart.table.rows.emplace_back(
                Table::Row{.cells = {{std::format("{}: {}", arrayNames.at(array), titleOf(*run))}}});
            for (const Metric* column : shown) {
                row.cells.push_back(array < run->arrays.size() ? metricCell(run->arrays[array], *column) : Cell());
            }
        }
    }
    return chart;
}

Chart view::accesses(const Comparison& comparison, const Focus& /*focus*/)
{
    Chart chart = cacheChart(comparison, "Accesses over time",
                             "Each dot is a feature vector that the first aggregation reads. Time runs to the right, "
                             "and node ids downward. A narrow band of ids stays in cache.");
    Pictures pictures;
    for (const Run* run : simulatedRuns(comparison)) {
        if (run->accesses.side > 0) {
            pictures.pictures.push_back({titleOf(*run), colourOf(run->slot), run->accesses});
        }
    }
    chart.table = tableByRun(comparison, {&metric::edgeSpan, &metric::edgeTiles, &metric::lineUse});
    chart.whyEmpty =
        pictures.pictures.empty() && chart.whyEmpty.empty() ? "No aggregation reads neighbours." : chart.whyEmpty;
    chart.drawing = pictures;
    return chart;
}

Chart view::counters(const Comparison& comparison, const Focus& /*focus*/)
{
    Chart chart{
        .title = "Hardware counters, beside the simulation",
        .sources = {Source::Measured, Source::Simulated},
        .table = tableByRun(comparison, {&metric::l1HitRate, &metric::countedL1HitRate, &metric::l3HitRate,
                                         &metric::countedLastHitRate, &metric::instructionsPerCycle, &metric::energy})};
    std::set<std::string> remedies;
    for (const Run& run : comparison.runs) {
        for (const Metric* hardware : {&metric::countedL1HitRate, &metric::energy}) {
            if (const Reading* reading = run.metrics.find(*hardware); reading != nullptr && !reading->value) {
                remedies.insert(reading->reason);
            }
        }
    }
    chart.note = joined({remedies.begin(), remedies.end()}, " ");
    return chart;
}

Chart view::cacheTable(const Comparison& comparison, const Focus& /*focus*/)
{
    std::vector<std::string> letters;
    for (const Run* run : simulatedRuns(comparison)) {
        letters.push_back(titleOf(*run));
    }
    Chart chart = cacheChart(
        comparison, "Caches by operator",
        std::format("Each cell has one figure for each variant, in this order: {}.", joined(letters, " → ")));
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
