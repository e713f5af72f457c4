#include "app/views/cells.h"
#include "app/views/labels.h"
#include "app/views/views.h"
#include "profiling/stream_metrics.h"
#include "support/quantities.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>

namespace gnnscope {
namespace {

constexpr Colour computedColour = 0x5b4a9b;
constexpr Colour repeatColour = 0xe69f00;
constexpr Colour recalledColour = 0x009e73;

std::string stageLabel(const StreamFigures& figures, std::size_t stage)
{
    if (figures.stages.size() == 1) {
        return "Nodes";
    }
    // The model computes from the farthest neighbours inward, but hops are counted from the seeds.
    const std::size_t hops = figures.stages.size() - 1 - stage;
    return hops == 0 ? "Seeds" : std::format("Hop {}", hops);
}

} // namespace

Chart view::streamStages(const Comparison& comparison, const Focus& /*focus*/)
{
    constexpr std::array<std::string_view, 6> stages{"sample", "look up", "encode", "attend", "update memory", "score"};
    Chart chart{.title = "A pass, by stage",
                .sources = {Source::Measured},
                .note = "Where a variant fuses them, the look-ups and the time encoding count as part of attend. In "
                        "training, score includes the loss and the optimizer.",
                .table = {.columns = {{"Variant", false}}}};
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
        chart.legend.push_back({std::string(stages.at(stage)), partColour(stage)});
        chart.table.columns.push_back({std::string(stages.at(stage))});
    }
    Bars bars;
    double longest = 0;
    for (const Run& run : comparison.runs) {
        Bars::Bar& bar = bars.bars.emplace_back(Bars::Bar{.label = titleOf(run)});
        chart.table.rows.push_back({{{titleOf(run)}}});
        double total = 0;
        for (std::size_t stage = 0; stage < stages.size(); ++stage) {
            double time = 0;
            for (const OperatorRecord& op : run.operators) {
                time += op.stage == stages.at(stage) ? op.metrics.value(metric::operatorTime).value_or(0) : 0;
            }
            bar.segments.push_back(
                {time, partColour(stage), std::format("{}: {}", stages.at(stage), formatMilliseconds(time))});
            chart.table.rows.back().cells.push_back({time > 0 ? formatMilliseconds(time) : ""});
            total += time;
        }
        bar.endLabel = total > 0 ? formatMilliseconds(total) : "";
        longest = std::max(longest, total);
    }
    bars.axis = timeAxis(0, longest * labelRoom);
    chart.drawing = bars;
    chart.whyEmpty = longest > 0 ? "" : "No variant has run yet.";
    return chart;
}

Chart view::streamRates(const Comparison& comparison, const Focus& /*focus*/)
{
    return {.title = "Throughput and latency",
            .sources = {Source::Measured, Source::Counted},
            .table = tableByRun(comparison, {&metric::eventRate, &metric::medianLatency, &metric::tailLatency,
                                             &metric::repeatedPairs, &metric::memoHitRate})};
}

Chart view::repeats(const Comparison& comparison, const Focus& focus)
{
    const Run& run = comparison.runs[focus.run];
    Chart chart{
        .title = "Duplicate work by hop in " + titleOf(run),
        .alias = "Repeats by layer in " + letterOf(run.slot),
        .sources = {Source::Counted},
        .note = "The seeds are the nodes of a batch's events, and each hop samples their neighbours. A duplicate is a "
                "(node, time) pair that the batch needs again, which is computed twice unless dedup is on.",
        .legend = {{"new", computedColour},
                   {"duplicate", repeatColour},
                   {"memoized in an earlier batch", recalledColour}},
        .table = {.columns = {{"Hop", false}, {"Requested"}, {"Distinct"}, {"Memoized"}, {"Computed"}, {"Edges"}}}};
    if (!run.stream) {
        chart.whyEmpty = notRun;
        return chart;
    }
    Bars bars{.axis = shareAxis("Share of the requested (node, time) pairs")};
    bars.axis.high = labelRoom;
    for (std::size_t stage = run.stream->stages.size(); stage-- > 0;) {
        const StageCounts& counts = run.stream->stages[stage];
        if (counts.requested == 0) {
            continue;
        }
        const auto segment = [&](std::int64_t count, Colour colour) {
            return Bars::Segment{static_cast<double>(count) / static_cast<double>(counts.requested), colour,
                                 formatCount(count, "pair")};
        };
        const std::int64_t recalled = std::min(counts.recalled, counts.distinct);
        bars.bars.push_back(
            {.label = stageLabel(*run.stream, stage),
             .segments = {segment(counts.distinct - recalled, computedColour),
                          segment(counts.requested - counts.distinct, repeatColour), segment(recalled, recalledColour)},
             .endLabel = formatLarge(static_cast<double>(counts.requested)) + " pairs"});
        chart.table.rows.push_back({{{bars.bars.back().label}}});
        for (const std::int64_t count :
             {counts.requested, counts.distinct, counts.recalled, counts.computed, counts.edges}) {
            chart.table.rows.back().cells.push_back({formatCount(count)});
        }
    }
    chart.drawing = bars;
    return chart;
}

namespace {

Chart memoCurves(const Comparison& comparison, bool ofHits)
{
    Chart chart{.title = ofHits ? "Memoization hit rate along the stream" : "Memoized embeddings along the stream",
                .alias = ofHits ? "Memo hits along the stream" : "Memo size along the stream",
                .sources = {Source::Counted},
                .table = {.columns = {{"Variant", false}, {"Events"}, {"Hit rate"}, {"Entries"}}}};
    Lines lines;
    double events = 0;
    double highest = 0;
    for (const Run& run : comparison.runs) {
        if (!run.stream || run.stream->memo.empty()) {
            continue;
        }
        Lines::Line& line = lines.lines.emplace_back(Lines::Line{.colour = colourOf(run.slot)});
        chart.legend.push_back({titleOf(run), line.colour});
        for (const MemoPoint& point : run.stream->memo) {
            line.points.emplace_back(point.events, ofHits ? point.hitRate : static_cast<double>(point.entries));
            events = std::max(events, line.points.back().first);
            highest = std::max(highest, line.points.back().second);
            chart.table.rows.push_back({{{titleOf(run)},
                                         {formatCount(point.events)},
                                         {formatShare(point.hitRate)},
                                         {formatCount(point.entries)}}});
        }
    }
    lines.across = linearAxis("Events processed", 0, events);
    lines.up = ofHits ? shareAxis("Hit rate") : linearAxis("Entries", 0, highest * 1.05);
    chart.drawing = lines;
    if (lines.lines.empty()) {
        const auto reason = comparison.whyNot.find("memoize");
        chart.whyEmpty = reason != comparison.whyNot.end() ? reason->second : "No variant memoizes.";
    }
    return chart;
}

} // namespace

Chart view::memoHits(const Comparison& comparison, const Focus& /*focus*/)
{
    return memoCurves(comparison, true);
}

Chart view::memoSize(const Comparison& comparison, const Focus& /*focus*/)
{
    return memoCurves(comparison, false);
}

Chart view::ages(const Comparison& comparison, const Focus& focus)
{
    const Run& run = comparison.runs[focus.run];
    Chart chart{.title = "Ages of the edges in " + titleOf(run),
                .alias = "Ages of the edges in " + letterOf(run.slot),
                .sources = {Source::Counted},
                .table = {.columns = {{"Age below"}, {"Edges"}, {"Share"}}}};
    if (!run.stream || run.stream->ages.empty()) {
        chart.whyEmpty = run.stream ? "This model samples no edges." : notRun;
        return chart;
    }
    const std::vector<std::int64_t>& bins = run.stream->ages;
    const auto all = static_cast<double>(std::reduce(bins.begin(), bins.end()));
    Lines lines{.lines = {{.colour = colourOf(run.slot)}}};
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
        const double share = static_cast<double>(bins[bin]) / all;
        const double from = static_cast<double>(bin) / 2;
        lines.lines[0].points.insert(lines.lines[0].points.end(), {{from, share}, {from + 0.5, share}});
        chart.table.rows.push_back(
            {{{formatLarge(std::pow(10, from + 0.5))}, {formatCount(bins[bin])}, {formatShare(share)}}});
    }
    const auto range = static_cast<double>(run.stream->tableRange);
    lines.lines[0].dotted = false;
    lines.across = logAxis("Age (the stream's unit of time)", 1,
                           std::max(3 * range, std::pow(10, static_cast<double>(bins.size()) / 2)));
    lines.up = linearAxis("Edges", 0, 1.1 * static_cast<double>(std::ranges::max(bins)) / all, "%", 100);
    lines.markers = {{std::log10(range), "end of the time table"}};
    chart.note = std::format("An edge's age is the time since its event. Of all ages, {} are whole numbers left of the "
                             "dashed line, whose time encoding is read from a precomputed table.",
                             run.metrics.text(metric::tableHitRate));
    chart.drawing = lines;
    return chart;
}

Chart view::blocks(const Comparison& comparison, const Focus& focus)
{
    const Run& run = comparison.runs[focus.run];
    Chart chart{.title = "Sampled neighbours of one batch in " + titleOf(run),
                .alias = "Blocks of the middle batch in " + letterOf(run.slot),
                .sources = {Source::Counted},
                .note = "The top row has the nodes of the batch's last three events. Below each node hang its three "
                        "most recent neighbours. A duplicate was already requested earlier in the batch.",
                .legend = {{"new", computedColour},
                           {"duplicate", repeatColour},
                           {"memoized in an earlier batch", recalledColour}},
                .table = {.columns = {{"Hop", false}, {"Node and time", false}, {"Status", false}}}};
    if (!run.stream || run.stream->drawn.empty()) {
        chart.whyEmpty = notRun;
        return chart;
    }
    const std::vector<DrawnPair>& pairs = run.stream->drawn;
    // Pairs come parent first. Each leaf has a column, and a parent stands over the middle of its leaves.
    std::vector<std::pair<double, double>> columns(pairs.size(), {HUGE_VAL, 0});
    double leaves = 0;
    for (std::size_t index = 0; index < pairs.size(); ++index) {
        if (index + 1 == pairs.size() || std::cmp_not_equal(pairs[index + 1].parent, index)) {
            for (auto above = static_cast<int>(index); above >= 0; above = pairs[above].parent) {
                columns[above] = {std::min(columns[above].first, leaves), leaves + 1};
            }
            ++leaves;
        }
    }
    const int top = pairs.front().stage;
    const int rows = top - std::ranges::min(pairs, {}, &DrawnPair::stage).stage + 1;
    const auto placeOf = [&](std::size_t index) {
        return Sketch::Point{std::midpoint(columns[index].first, columns[index].second) / leaves,
                             (top - pairs[index].stage + 0.5) / rows};
    };
    Sketch sketch{.leftMargin = 48};
    for (std::size_t index = 0; index < pairs.size(); ++index) {
        const DrawnPair& pair = pairs[index];
        const LegendEntry& fate = chart.legend.at(static_cast<std::size_t>(pair.fate));
        sketch.shapes.push_back({.centre = placeOf(index),
                                 .radius = pair.parent < 0 ? 9.0 : 5.0,
                                 .colour = fate.colour,
                                 .tip = std::format("Node {}: {}", pair.label, fate.label)});
        if (pair.parent >= 0) {
            sketch.links.push_back({placeOf(pair.parent), placeOf(index)});
        }
        chart.table.rows.push_back({{{stageLabel(*run.stream, pair.stage)}, {pair.label}, {fate.label}}});
    }
    for (int row = 0; row < rows; ++row) {
        sketch.captions.push_back({{0, (row + 0.5) / rows}, stageLabel(*run.stream, top - row), true});
    }
    chart.drawing = sketch;
    return chart;
}

} // namespace gnnscope
