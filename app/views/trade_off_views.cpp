// What a variant costs beside time: in accuracy, robustness, fairness, energy and money.
#include "app/views/cells.h"
#include "app/views/labels.h"
#include "app/views/trade_offs.h"
#include "app/views/views.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace gnnscope {
namespace {

constexpr const char* needsTraining = "This needs real labels, and training to the end.";

Cell tradeOffCell(const TradeOffAxis& axis, const Run& run, const Run& first)
{
    const Metric& metric = axis.metricIn(run);
    Cell cell = metricCell(run.metrics, metric);
    if (const std::optional<Interval> interval = axis.intervalIn(run)) {
        cell.text += axis.higherIsBetter ? " ± " + formatValue(metric.unit, (interval->high - interval->low) / 2)
                                         : std::format(" ({} to {})", formatValue(metric.unit, interval->low),
                                                       formatValue(metric.unit, interval->high));
    }
    if (&run != &first && differenceIsNoise(axis, first, run)) {
        cell.text = "≈ " + cell.text;
        cell.tip = std::format("Its difference from {} is within the noise of the seeds.", titleOf(first));
    }
    return cell;
}

/// With room for the labels of the outermost points.
Axis axisOver(const TradeOffAxis& axis, Interval range)
{
    const Unit unit = axis.metric->unit;
    const double margin = std::max({(range.high - range.low) * 0.15, range.high * 0.005, 1e-12});
    const double low = std::max(0.0, range.low - margin);
    const double high = range.high + margin;
    const std::string title(axis.label);
    if (unit == Unit::Share) {
        return linearAxis(title, low, std::min(1.0, high), "%", 100);
    }
    if (unit == Unit::Bytes) {
        return linearAxis(title + " (MiB)", low, high, "", 1.0 / (1 << 20));
    }
    return linearAxis(title + (unit == Unit::Milliseconds ? " (ms)" : (unit == Unit::Joules ? " (J)" : "")), low, high);
}

Chart damageChart(const Comparison& comparison, Chart chart, std::string acrossTitle,
                  std::vector<double> DamageCurves::* curve)
{
    Lines lines{.across = shareAxis(std::move(acrossTitle)), .up = shareAxis("Test accuracy")};
    chart.sources = {Source::Measured};
    chart.table.columns = {{"Damage"}};
    for (const Run* run : trainedRuns(comparison)) {
        const DamageCurves& damage = run->tradeOffs.damage;
        if (damage.shares.empty() || (!lines.lines.empty() && damage.shares.size() != chart.table.rows.size())) {
            continue;
        }
        Lines::Line& line = lines.lines.emplace_back(Lines::Line{.colour = colourOf(run->slot)});
        chart.legend.push_back({titleOf(*run), line.colour});
        chart.table.columns.push_back({titleOf(*run)});
        for (std::size_t point = 0; point < damage.shares.size(); ++point) {
            if (point == chart.table.rows.size()) {
                chart.table.rows.push_back({{{formatShare(damage.shares[point])}}});
            }
            line.points.emplace_back(damage.shares[point], (damage.*curve)[point]);
            chart.table.rows[point].cells.push_back({formatShare((damage.*curve)[point])});
        }
    }
    chart.whyEmpty = lines.lines.empty() ? "This needs real labels of nodes or graphs, and training to the end." : "";
    chart.drawing = lines;
    return chart;
}

Cell groupAccuracyCell(const GroupFigures& group)
{
    if (!group.accuracy) {
        return {};
    }
    const Interval interval = shareInterval(*group.accuracy, group.testNodes);
    return {std::format("{} ({:.0f} to {:.0f}%)", formatShare(*group.accuracy), std::max(0.0, 100 * interval.low),
                        100 * interval.high),
            group.testNodes < fewestTestNodesOfGroup ? Tone::Quiet : Tone::Plain};
}

} // namespace

Chart view::tradeOffTable(const Comparison& comparison, const Focus& /*focus*/)
{
    const std::vector<const Run*> runs = trainedRuns(comparison);
    Chart chart{.title = "Trade-offs",
                .sources = {Source::Measured},
                .table = {.columns = {{"Figure", false}, {"Source", false}}}};
    if (runs.empty()) {
        chart.whyEmpty = needsTraining;
        return chart;
    }
    std::ranges::for_each(runs, [&](const Run* run) { chart.table.columns.push_back({titleOf(*run)}); });
    std::vector<std::string> sentences;
    if (const auto seeds = std::ssize(tradeOffAxis("accuracy").seedsIn(*runs.front())); seeds > 1) {
        sentences.push_back(std::format("Each figure is the mean over {} seeds, with its 95% interval. ≈ marks one "
                                        "whose difference from {} is noise.",
                                        seeds, titleOf(*runs.front())));
    }
    for (const TradeOffAxis& axis : tradeOffAxes) {
        const auto having = std::ranges::find_if(runs, [&](const Run* run) { return axis.valueIn(*run).has_value(); });
        if (having == runs.end()) {
            sentences.push_back(std::format("{} is unavailable. {}", axis.label,
                                            metricCell(runs.front()->metrics, axis.metricIn(*runs.front())).tip));
            continue;
        }
        const bool estimates =
            std::ranges::any_of(runs, [&](const Run* run) { return axis.metricIn(*run).source == Source::Estimated; });
        chart.sources.resize(estimates ? 2 : chart.sources.size(), Source::Estimated);
        Table::Row& row = chart.table.rows.emplace_back(
            Table::Row{{{std::string(axis.label), Tone::Plain, std::string(axis.metricIn(**having).explanation)},
                        {estimates ? "estimated" : "measured", Tone::Quiet}}});
        std::ranges::transform(runs, std::back_inserter(row.cells),
                               [&](const Run* run) { return tradeOffCell(axis, *run, *runs.front()); });
    }
    for (const Metric* ofPrivacy : {&metric::privacyEpsilon, &metric::privacyDelta, &metric::privacyNoise}) {
        if (std::ranges::any_of(runs, [&](const Run* run) { return run->metrics.value(*ofPrivacy).has_value(); })) {
            Table::Row& row =
                chart.table.rows.emplace_back(Table::Row{{{std::string(ofPrivacy->label)}, {"counted", Tone::Quiet}}});
            std::ranges::transform(runs, std::back_inserter(row.cells),
                                   [&](const Run* run) { return Cell{run->metrics.text(*ofPrivacy)}; });
        }
    }
    chart.note = joined(sentences, " ");
    return chart;
}

Chart view::paretoFront(const Comparison& comparison, const Focus& focus)
{
    const TradeOffAxis& across = tradeOffAxis(focus.axes[0]);
    const TradeOffAxis& up = tradeOffAxis(focus.axes[1]);
    std::vector<const Run*> runs = trainedRuns(comparison);
    const std::size_t leftOut =
        std::erase_if(runs, [&](const Run* run) { return !across.valueIn(*run) || !up.valueIn(*run); });
    Chart chart{
        .title = "Pareto front",
        .sources = {Source::Measured},
        .note = std::format(
            "A hollow point is beaten on both axes by another variant. Whiskers are 95% intervals over the seeds.{}",
            leftOut > 0 ? " Variants that lack one of the two figures are left out." : ""),
        .table = {
            .columns = {
                {"Variant", false}, {std::string(across.label)}, {std::string(up.label)}, {"On the front", false}}}};
    if (runs.empty()) {
        chart.whyEmpty =
            leftOut > 0 ? "No variant has both of these figures. The table above says why." : needsTraining;
        return chart;
    }
    Lines lines;
    Lines::Line front{.colour = colourOf(OperatorGroup::Other), .dashed = true, .dotted = false};
    std::array<Interval, 2> ranges{{{HUGE_VAL, 0}, {HUGE_VAL, 0}}};
    const auto reach = [](const TradeOffAxis& axis, const Run& run, Interval& range) {
        const double value = axis.valueIn(run).value_or(0);
        Interval own = axis.intervalIn(run).value_or(Interval{value, value});
        own = {std::max(0.0, own.low), axis.metric->unit == Unit::Share ? std::min(1.0, own.high) : own.high};
        range = {std::min(range.low, own.low), std::max(range.high, own.high)};
        return own;
    };
    for (const Run* run : runs) {
        const std::pair at(across.valueIn(*run).value_or(0), up.valueIn(*run).value_or(0));
        const Interval wide = reach(across, *run, ranges[0]);
        const Interval tall = reach(up, *run, ranges[1]);
        const Colour colour = colourOf(run->slot);
        const bool beaten = isDominated(*run, runs, across, up);
        lines.lines.push_back(
            {.colour = colour, .points = {{wide.low, at.second}, {wide.high, at.second}}, .dotted = false});
        lines.lines.push_back(
            {.colour = colour, .points = {{at.first, tall.low}, {at.first, tall.high}}, .dotted = false});
        const std::array texts{run->metrics.text(across.metricIn(*run)), run->metrics.text(up.metricIn(*run))};
        lines.marks.push_back({.at = at,
                               .colour = colour,
                               .hollow = beaten,
                               .tip = std::format("{}: {}, {}", titleOf(*run), texts[0], texts[1]),
                               .label = shortNameOf(*run)});
        front.points.resize(front.points.size() + (beaten ? 0 : 1), at);
        chart.legend.push_back({titleOf(*run), colour});
        chart.table.rows.push_back({{{titleOf(*run)}, {texts[0]}, {texts[1]}, {beaten ? "no" : "yes"}}});
        if (across.metricIn(*run).source == Source::Estimated || up.metricIn(*run).source == Source::Estimated) {
            chart.sources = {Source::Measured, Source::Estimated};
        }
    }
    std::ranges::sort(front.points);
    lines.lines.push_back(front);
    lines.across = axisOver(across, ranges[0]);
    lines.up = axisOver(up, ranges[1]);
    chart.drawing = lines;
    return chart;
}

Chart view::droppedEdges(const Comparison& comparison, const Focus& /*focus*/)
{
    return damageChart(
        comparison,
        {.title = "Robustness to dropped edges",
         .note = "The first seed's model is tested without a random share of the edges. It is not trained again."},
        "Share of the edges dropped", &DamageCurves::withEdgesDropped);
}

Chart view::noisyFeatures(const Comparison& comparison, const Focus& /*focus*/)
{
    return damageChart(comparison,
                       {.title = "Robustness to noisy features",
                        .note = "The same model is tested with Gaussian noise on each feature. Ids that an embedding "
                                "looks up get none, so a model that reads only those loses nothing."},
                       "Noise, as a share of the feature's own deviation", &DamageCurves::withNoisyFeatures);
}

Chart view::groups(const Comparison& comparison, const Focus& /*focus*/)
{
    Chart chart{.title = "Fairness by group",
                .sources = {Source::Measured, Source::Counted},
                .note = std::format("The groups are by {}. Accuracies are the first seed's, with their 95% intervals. "
                                    "A group with fewer than {} test nodes never counts as the worst.",
                                    comparison.workload.groups, fewestTestNodesOfGroup),
                .table = {.columns = {{"Group", false}, {"Nodes"}, {"Test nodes"}}}};
    const std::vector<GroupFigures>* first = nullptr;
    const auto addColumn = [&](std::string title, const std::vector<GroupFigures>& groups, const auto& cellOf) {
        chart.table.columns.push_back({std::move(title)});
        for (std::size_t group = 0; group < groups.size(); ++group) {
            std::vector<Cell>& cells = chart.table.rows[group].cells;
            cells[2] = groups[group].testNodes > 0 ? Cell{formatCount(groups[group].testNodes)} : cells[2];
            cells.push_back(cellOf(groups[group]));
        }
    };
    for (const Run& run : comparison.runs) {
        const std::vector<GroupFigures>& groups = run.tradeOffs.groups;
        if (first == nullptr && !groups.empty()) {
            first = &groups;
            std::ranges::for_each(groups, [&](const GroupFigures& group) {
                chart.table.rows.push_back({{{group.name}, {formatCount(group.nodes)}, {}}});
            });
        }
        if (first == nullptr || !std::ranges::equal(groups, *first, {}, &GroupFigures::name, &GroupFigures::name)) {
            continue;
        }
        if (std::ranges::any_of(groups, [](const GroupFigures& group) { return group.accuracy.has_value(); })) {
            addColumn("Accuracy of " + shortNameOf(run), groups, groupAccuracyCell);
        }
        if (std::ranges::any_of(groups, [](const GroupFigures& group) { return group.featureHitRate.has_value(); })) {
            addColumn("Cache hits of " + shortNameOf(run), groups, [](const GroupFigures& group) {
                return Cell{group.featureHitRate ? formatShare(*group.featureHitRate) : ""};
            });
        }
    }
    std::erase_if(chart.table.rows, [](const Table::Row& row) { return row.cells[1].text == formatCount(0); });
    chart.whyEmpty = first == nullptr ? "This needs a feature cache, or classes of nodes and training to the end." : "";
    return chart;
}

} // namespace gnnscope
