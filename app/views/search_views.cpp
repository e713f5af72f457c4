#include "app/views/cells.h"
#include "app/views/labels.h"
#include "app/views/views.h"
#include "profiling/search_metrics.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <functional>
#include <numeric>
#include <ranges>

namespace gnnscope {
namespace {

constexpr std::size_t mostMarkedLevels = 60;

Colour kernelColour(std::size_t candidate)
{
    constexpr std::array<std::size_t, 7> parts{5, 1, 0, 3, 4, 6, 2};
    return partColour(parts.at(candidate % parts.size()));
}

Lines linesOverLevels(const SearchFigures& figures)
{
    const auto count = static_cast<double>(figures.levels.size());
    Lines lines{.across = linearAxis("Level", -0.5, count - 0.5)};
    std::erase_if(lines.across.ticks, [](const Tick& tick) { return tick.value != std::floor(tick.value); });
    std::ranges::for_each(lines.across.ticks, [](Tick& tick) { tick.label = formatCount(std::llround(tick.value)); });
    for (std::size_t level = 0; level < figures.levels.size(); ++level) {
        const LevelRecord& own = figures.levels[level];
        const auto at = static_cast<double>(level);
        lines.stretches.push_back(
            {{at - 0.5, at + 0.5},
             std::format("Level {}: {} and {}, taken by {}", level, formatCount(own.frontier, "node"),
                         formatCount(own.frontierEdges, "edge"), figures.candidates[own.chosen]),
             levelName(level)});
    }
    return lines;
}

/// Places the node's leaves in rows from `row` on, and returns the row of the node.
double placeTree(const std::vector<TreeNodeRecord>& tree, int node, int depth, double& row,
                 std::map<int, Sketch::Point>& places)
{
    // A tree from a damaged workspace may reach a node twice.
    if (places.contains(node)) {
        return places[node].y;
    }
    const TreeNodeRecord& own = tree[node];
    double middle = row;
    if (own.yes < 0) {
        ++row;
    } else {
        middle = placeTree(tree, own.yes, depth + 1, row, places);
        middle = std::midpoint(middle, placeTree(tree, own.no, depth + 1, row, places));
    }
    return (places[node] = {static_cast<double>(depth), middle}).y;
}

} // namespace

std::string levelName(std::size_t level)
{
    return std::format("level {}", level);
}

std::optional<std::size_t> selectedLevel(const Comparison& comparison, const Focus& focus)
{
    const std::optional<SearchFigures>& figures = comparison.runs[focus.run].search;
    const std::optional<std::size_t> level = focus.operatorName.starts_with("level ")
                                                 ? parseNumber<std::size_t>(focus.operatorName.substr(6))
                                                 : std::nullopt;
    return figures && level < figures->levels.size() ? level : std::nullopt;
}

Chart view::frontiers(const Comparison& comparison, const Focus& focus)
{
    const Run& run = comparison.runs[focus.run];
    Chart chart{
        .title = "Frontier by level in " + titleOf(run),
        .alias = "Frontier by level in " + letterOf(run.slot),
        .sources = {Source::Counted},
        .legend = {{"Nodes in the frontier", partColour(3)},
                   {"Edges out of them", partColour(1)},
                   {"Edges examined", partColour(6)}},
        .table = {
            .columns = {{"Level"}, {"Nodes"}, {"Their edges"}, {"Examined"}, {"Kernel", false}, {"Moved before it"}}}};
    if (!run.search || run.search->levels.empty()) {
        chart.whyEmpty = notRun;
        return chart;
    }
    Lines lines = linesOverLevels(*run.search);
    std::ranges::transform(chart.legend, std::back_inserter(lines.lines),
                           [](const LegendEntry& entry) { return Lines::Line{entry.colour}; });
    double highest = 1;
    for (std::size_t level = 0; level < run.search->levels.size(); ++level) {
        const LevelRecord& own = run.search->levels[level];
        Table::Row& row = chart.table.rows.emplace_back(Table::Row{{{std::to_string(level)}}, levelName(level)});
        for (const std::int64_t count : {own.frontier, own.frontierEdges, own.examined}) {
            highest = std::max(highest, static_cast<double>(count));
            lines.lines[row.cells.size() - 1].points.emplace_back(level, std::log10(std::max<std::int64_t>(count, 1)));
            row.cells.push_back({formatCount(count)});
        }
        const std::string moved = own.movedBytes > 0 ? formatBytes(static_cast<double>(own.movedBytes)) : "";
        row.cells.insert(row.cells.end(), {{run.search->candidates[own.chosen]}, {moved}});
        if (!moved.empty()) {
            lines.markers.push_back({static_cast<double>(level) - 0.5, moved});
        }
    }
    lines.up = logAxis("Count", 1, highest * 2);
    chart.note = std::format(
        "The frontier is the set of nodes at each distance from node {}. A push goes through all edges out of the "
        "frontier. In a pull, each unvisited node looks for one neighbour in it.{}",
        run.search->source, lines.markers.empty() ? "" : " A dashed line is a transfer between the CPU and the GPU.");
    chart.drawing = lines;
    return chart;
}

Chart view::kernelsByLevel(const Comparison& comparison, const Focus& focus)
{
    const Run& run = comparison.runs[focus.run];
    Chart chart{
        .title = "Each kernel's time by level", .sources = {Source::Measured}, .table = {.columns = {{"Level"}}}};
    if (!run.search || !run.metrics.value(metric::timeLost)) {
        chart.whyEmpty = notRun;
        return chart;
    }
    const SearchFigures& figures = *run.search;
    Lines lines = linesOverLevels(figures);
    for (const std::string& name : figures.candidates) {
        chart.legend.push_back({name, kernelColour(lines.lines.size())});
        lines.lines.push_back({.colour = chart.legend.back().colour, .dotted = false});
        chart.table.columns.push_back({name});
    }
    chart.table.columns.insert(chart.table.columns.end(), {{"Chosen", false}, {"Best", false}});
    Interval range{HUGE_VAL, 0};
    for (std::size_t level = 0; level < figures.levels.size(); ++level) {
        const LevelRecord& own = figures.levels[level];
        Table::Row& row = chart.table.rows.emplace_back(Table::Row{{{std::to_string(level)}}, levelName(level)});
        for (int candidate = 0; candidate < std::ssize(own.milliseconds); ++candidate) {
            const std::optional<double> time = own.milliseconds[candidate];
            row.cells.push_back(
                {time ? formatMilliseconds(*time) : "", Tone::Plain, time ? "" : "Not tried on this level."});
            if (!time || !(*time > 0)) {
                continue;
            }
            const std::pair at(static_cast<double>(level), std::log10(*time * 1e3));
            range = {std::min(range.low, *time * 1e3), std::max(range.high, *time * 1e3)};
            lines.lines[candidate].points.push_back(at);
            for (const bool isBest : {false, true}) {
                if (candidate == (isBest ? own.best : own.chosen) &&
                    level % (1 + (figures.levels.size() / mostMarkedLevels)) == 0) {
                    lines.marks.push_back({at, kernelColour(candidate), isBest,
                                           std::format("{}: {}", figures.candidates[candidate], row.cells.back().text),
                                           levelName(level)});
                }
            }
        }
        row.cells.insert(row.cells.end(), {{figures.candidates[own.chosen]}, {figures.candidates[own.best]}});
    }
    lines.up = logAxis("Time (µs)", range.low / 1.5, range.high * 1.5);
    chart.note = std::format("A dot marks the kernel that {} chose, and a ring the fastest one. Its choices take {} "
                             "longer than the fastest would.",
                             titleOf(run), run.metrics.text(metric::timeLost));
    chart.drawing = lines;
    return chart;
}

Chart view::searchFacts(const Comparison& comparison, const Focus& /*focus*/)
{
    Chart chart{.title = "Searches",
                .sources = {Source::Measured, Source::Counted, Source::Estimated},
                .table = tableByRun(comparison, {&metric::traversalRate, &metric::examinedEdges, &metric::timeLost,
                                                 &metric::decisionShare, &metric::movedBytes})};
    if (comparison.machine.gpu.empty()) {
        chart.table.columns.pop_back();
        std::ranges::for_each(chart.table.rows, [](Table::Row& row) { row.cells.pop_back(); });
    }
    return chart;
}

Chart view::decisionTree(const Comparison& comparison, const Focus& focus)
{
    const Run& run = comparison.runs[focus.run];
    Chart chart{.title = "Kernel decision tree of " + titleOf(run),
                .alias = "The tree of " + letterOf(run.slot),
                .table = {.columns = {{"No."}, {"Question, or kernel", false}, {"If yes"}, {"If no"}}}};
    if (!run.search || run.search->tree.empty()) {
        chart.whyEmpty = run.search ? "Only the strategy Learned has a kernel decision tree." : notRun;
        return chart;
    }
    const std::vector<TreeNodeRecord>& tree = run.search->tree;
    const std::size_t level = selectedLevel(comparison, focus).value_or(0);
    const std::vector<int> path =
        level < run.search->levels.size() ? run.search->levels[level].treePath : std::vector<int>();
    std::map<int, Sketch::Point> places;
    double rows = 0;
    placeTree(tree, 0, 0, rows, places);
    // A question gets a row between those of its branches, so that long ones can reach over the next column.
    const double columns = std::ranges::max(places | std::views::values, {}, &Sketch::Point::x).x + 3;
    std::vector<int> order;
    const std::function<void(int)> visit = [&](int node) {
        if (node >= 0 && std::ranges::count(order, node) == 0) {
            visit(tree[node].yes);
            order.push_back(node);
            visit(tree[node].no);
        }
    };
    visit(0);
    const auto count = static_cast<double>(order.size());
    const auto leftOf = [&](int node) {
        return Sketch::Point{places[node].x / columns,
                             (static_cast<double>(std::ranges::find(order, node) - order.begin()) + 0.5) / count};
    };
    Sketch sketch{.leastHeight = 20 + (19 * static_cast<int>(order.size()))};
    for (const int node : order) {
        const TreeNodeRecord& own = tree[node];
        const bool taken = std::ranges::count(path, node) > 0;
        const Sketch::Point left = leftOf(node);
        const double width = (own.yes < 0 ? 0.8 : 2.8) / columns;
        sketch.shapes.push_back({.centre = {left.x + (width / 2), left.y},
                                 .size = {width, 0.85 / count},
                                 .colour = taken ? colourOf(run.slot) : partColour(2),
                                 .hollow = !taken && own.yes >= 0,
                                 .text = own.text,
                                 .tip = own.text});
        for (const int child : own.yes < 0 ? std::vector<int>() : std::vector{own.yes, own.no}) {
            const std::optional<Colour> colour =
                std::ranges::count(path, child) > 0 ? std::optional(colourOf(run.slot)) : std::nullopt;
            const Sketch::Point corner{left.x + (0.3 / columns), leftOf(child).y};
            sketch.captions.push_back({{corner.x - (0.17 / columns), corner.y}, child == own.yes ? "yes" : "no"});
            sketch.links.insert(sketch.links.end(),
                                {{{corner.x, left.y}, corner, colour}, {corner, leftOf(child), colour}});
        }
    }
    for (std::size_t node = 0; node < tree.size(); ++node) {
        const auto number = [](int child) { return Cell{child < 0 ? "" : std::to_string(child)}; };
        chart.table.rows.push_back(
            {{{std::to_string(node)}, {tree[node].text}, number(tree[node].yes), number(tree[node].no)}});
    }
    chart.note = std::format("The tree picks each level's kernel, starting from the leftmost question. The path of "
                             "level {} is marked. Growth is a frontier's size over the one before. {}",
                             level, run.search->treeOrigin);
    chart.drawing = sketch;
    return chart;
}

Chart view::searchDrawing(const Comparison& comparison, const Focus& focus)
{
    const Run& run = comparison.runs[focus.run];
    Chart chart{.title = "The search, step by step",
                .sources = {Source::Counted},
                .legend = {{"Visited earlier", partColour(5)},
                           {"Frontier", partColour(6)},
                           {"Reached in this level", partColour(1)}},
                .table = {.columns = {{"Node", false}, {"Depth"}, {"Parent", false}}}};
    if (!run.search || run.search->nodes.empty()) {
        chart.whyEmpty = run.search ? "Only a graph of up to 150 nodes is drawn, such as karate." : notRun;
        return chart;
    }
    const std::vector<DrawnNode>& nodes = run.search->nodes;
    const auto level = static_cast<int>(selectedLevel(comparison, focus).value_or(0));
    const auto placeOf = [&](int node) { return Sketch::Point{nodes[node].x, nodes[node].y}; };
    Sketch sketch{.leastHeight = 300};
    for (const auto& [from, to] : run.search->edges) {
        sketch.links.push_back({placeOf(from), placeOf(to)});
    }
    for (int index = 0; index < std::ssize(nodes); ++index) {
        const DrawnNode& node = nodes[index];
        const bool known = node.depth >= 0 && node.depth <= level + 1;
        const Colour colour = known ? chart.legend.at(std::max(0, node.depth - level + 1)).colour : partColour(2);
        sketch.shapes.push_back({.centre = placeOf(index),
                                 .radius = nodes.size() > 60 ? 6.0 : 10.0,
                                 .colour = colour,
                                 .hollow = !known,
                                 .text = nodes.size() > 60 ? "" : node.label,
                                 .tip = "Node " + node.label,
                                 .pick = node.depth >= 0 ? levelName(node.depth) : ""});
        if (known && node.depth > 0 && node.parent >= 0) {
            sketch.links.push_back({placeOf(node.parent), placeOf(index), colour});
        }
        chart.table.rows.push_back({{{node.label},
                                     {node.depth < 0 ? "not reached" : std::to_string(node.depth)},
                                     {node.parent < 0 ? "" : nodes[node.parent].label}}});
    }
    chart.note = std::format("This is level {}. Each column holds the nodes at one distance from the source, and a "
                             "thick edge is the one that reached a node. Hollow nodes are not reached yet.",
                             level);
    chart.drawing = sketch;
    return chart;
}

} // namespace gnnscope
