#include "app/views/cells.h"
#include "app/views/labels.h"
#include "app/views/views.h"
#include "support/quantities.h"

#include <algorithm>
#include <array>
#include <format>

namespace gnnscope {

Chart view::stages(const Comparison& comparison, const Focus& /*focus*/)
{
    constexpr std::array stages{&metric::sampleTime, &metric::gatherTime, &metric::transferTime, &metric::computeTime};
    Chart chart{
        .title = "An epoch, by stage",
        .sources = {Source::Measured},
        .note = "The stages add up to the epoch. With a pipeline, sampling overlaps the rest, so they add up to more.",
        .table = {.columns = {{"Variant", false}, metricColumn(metric::medianTime, "Epoch")}}};
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
        chart.legend.push_back({std::string(stages.at(stage)->label), partColour(stage)});
        chart.table.columns.push_back(metricColumn(*stages.at(stage)));
    }
    Bars bars;
    double longest = 0;
    for (const Run& run : comparison.runs) {
        Bars::Bar& bar =
            bars.bars.emplace_back(Bars::Bar{.label = titleOf(run), .endLabel = run.metrics.text(metric::medianTime)});
        chart.table.rows.push_back({{{titleOf(run)}, metricCell(run.metrics, metric::medianTime)}});
        double total = 0;
        for (std::size_t stage = 0; stage < stages.size(); ++stage) {
            const Metric& time = *stages.at(stage);
            bar.segments.push_back({run.metrics.value(time).value_or(0), partColour(stage),
                                    std::format("{}: {}", time.label, run.metrics.text(time))});
            total += bar.segments.back().length;
            chart.table.rows.back().cells.push_back(metricCell(run.metrics, time));
        }
        longest = std::max(longest, total);
    }
    bars.axis = timeAxis(0, longest * labelRoom);
    chart.drawing = bars;
    chart.whyEmpty = longest > 0 ? "" : "The stages are timed in the rounds.";
    return chart;
}

Chart view::policies(const Comparison& comparison, const Focus& focus)
{
    const Run& selected = comparison.runs[focus.run];
    Chart chart{.title = "Feature caches by size", .sources = {Source::Counted}};
    const auto holder = std::ranges::find_if(comparison.runs, [&](const Run& run) {
        return !run.policies.empty() && (selected.sampler.empty() || run.sampler == selected.sampler);
    });
    if (holder == comparison.runs.end()) {
        chart.whyEmpty = "The policies are replayed after the rounds, on the batches of our own samplers.";
        return chart;
    }
    chart.note = std::format("Each curve is a caching policy, replayed on one epoch of the {} sampler. Every cache "
                             "starts empty, so the first use of a feature vector always misses. The policies belady "
                             "and best-static know the epoch beforehand, which makes them upper bounds.",
                             holder->sampler);
    Lines lines{.across = shareAxis("Cache size, as a share of all feature vectors"), .up = shareAxis("Hit rate")};
    chart.table.columns = {{"Capacity"}};
    for (const PolicyCurve& curve : holder->policies) {
        lines.lines.push_back({partColour(lines.lines.size()), curve.points});
        chart.legend.push_back({curve.policy, lines.lines.back().colour});
        chart.table.columns.push_back({curve.policy});
        for (std::size_t index = 0; index < curve.points.size(); ++index) {
            if (index == chart.table.rows.size()) {
                chart.table.rows.push_back({{{formatShare(curve.points[index].first)}}});
            }
            chart.table.rows[index].cells.push_back({formatShare(curve.points[index].second)});
        }
    }
    chart.drawing = lines;
    return chart;
}

Chart view::batchFacts(const Comparison& comparison, const Focus& /*focus*/)
{
    const bool anyCache = std::ranges::any_of(
        comparison.runs, [](const Run& run) { return run.metrics.value(metric::featureHitRate).has_value(); });
    return {.title = "Batches and feature caches",
            .sources = {Source::Counted},
            .table = anyCache ? tableByRun(comparison, {&metric::batches, &metric::batchNodes, &metric::featureHitRate,
                                                        &metric::slowBytes})
                              : tableByRun(comparison, {&metric::batches, &metric::batchNodes})};
}

} // namespace gnnscope
