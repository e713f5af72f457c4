#include "engine/traversal/search_figures.h"

#include "profiling/search_metrics.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

std::vector<OperatorRecord> operatorsFor(const std::vector<LevelRecord>& levels)
{
    std::vector<OperatorRecord> operators{{.name = "start"}};
    for (int level = 0; level < std::ssize(levels); ++level) {
        if (level <= levelsNamed) {
            operators.push_back({.name = level < levelsNamed ? std::format("level {}", level) : "later levels",
                                 .group = OperatorGroup::Aggregate});
        }
        Readings& readings = operators.back().metrics;
        readings.set(metric::examinedEdges,
                     readings.value(metric::examinedEdges).value_or(0) + static_cast<double>(levels[level].examined));
    }
    operators.push_back({.name = "finish"});
    return operators;
}

/// Of all the levels of one search.
double decidingMs(const Chooser& chooser, const LevelTimes& times)
{
    const std::size_t repeats = 1 + (200'000 / times.levels.size());
    // The choices are written where the compiler must assume that they are read.
    [[maybe_unused]] volatile int chosen = 0;
    const Stopwatch clock;
    for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
        for (const LevelTimes::Level& level : times.levels) {
            chosen = chooser.choose(level.state);
        }
    }
    return clock.milliseconds() / static_cast<double>(repeats);
}

} // namespace

void countSearches(const SearchJob& job, const Cancellation& cancellation, Run& run)
{
    Search& search = job.search;
    const auto [first, end] = candidatesOn(job.processors);
    SearchFigures& figures = run.search.emplace();
    std::transform(candidates.begin() + first, candidates.begin() + end, std::back_inserter(figures.candidates),
                   [](const Candidate& candidate) { return std::string(candidate.name); });
    if (const DecisionTree* tree = job.chooser.tree()) {
        figures.tree = tree->records();
        figures.treeOrigin = tree->origin;
    }
    std::map<const Metric*, std::int64_t> sums;
    for (const NodeId source : job.sources) {
        for (search.start(source); !search.done();) {
            cancellation.throwIfRequested();
            LevelRecord level{.frontier = search.state().frontier, .frontierEdges = search.state().frontierEdges};
            const int candidate = job.chooser.choose(search.state(), &level.treePath);
            const std::int64_t movedBefore = search.movedBytes();
            level.examined = search.advance(candidate, true);
            level.movedBytes = search.movedBytes() - movedBefore;
            level.chosen = level.best = candidate - first;
            level.milliseconds.resize(end - first);
            sums[&metric::reached] += level.frontier;
            sums[&metric::traversedEdges] += level.frontierEdges;
            sums[&metric::examinedEdges] += level.examined;
            ++sums[&metric::levels];
            if (source == job.sources.front()) {
                figures.levels.push_back(level);
            }
        }
        search.finish();
        if (job.processors != Processors::Cpu) {
            sums[&metric::movedBytes] += search.movedBytes();
            sums[&metric::switches] += search.switches();
        }
    }
    for (const auto& [counted, sum] : sums) {
        run.metrics.set(*counted, static_cast<double>(sum) / static_cast<double>(job.sources.size()));
    }
    run.metrics.set(metric::sources, static_cast<double>(job.sources.size()));
    run.operators = operatorsFor(figures.levels);
}

void timeCandidates(const SearchJob& job, const Cancellation& cancellation, Run& run)
{
    constexpr double budgetMs = 100;
    if (!run.search) {
        return;
    }
    const auto [first, end] = candidatesOn(job.processors);
    std::vector<LevelRecord>& levels = run.search->levels;
    std::vector<int> path;
    std::ranges::transform(levels, std::back_inserter(path),
                           [&](const LevelRecord& level) { return first + level.chosen; });
    const LevelTimes times = timeLevels(job.search, job.sources.front(), job.processors, path, budgetMs, cancellation);
    const std::vector<int> best = times.bestPath();
    for (std::size_t level = 0; level < levels.size(); ++level) {
        levels[level].best = best[level] - first;
        for (int candidate = first; candidate < end; ++candidate) {
            levels[level].milliseconds[candidate - first] = times.levels[level].cost(
                level == 0 ? Whereabouts::List : candidates.at(path[level - 1]).leaves(), candidate);
        }
    }
    run.metrics.set(metric::bestPathTime, times.millisecondsOf(best));
    run.metrics.set(metric::timeLost, (times.millisecondsOf(path) / times.millisecondsOf(best)) - 1);
    run.metrics.set(metric::decisionShare, decidingMs(job.chooser, times) / times.millisecondsOf(path));
}

void drawSearch(const Dataset& dataset, const std::vector<std::int32_t>& depths, const std::vector<NodeId>& parents,
                SearchFigures& figures)
{
    constexpr NodeId mostDrawnNodes = 150;
    constexpr EdgeIndex mostDrawnEdges = 2000;
    const Graph& graph = dataset.graph;
    if (graph.nodeCount() > mostDrawnNodes || graph.edgeCount() > mostDrawnEdges) {
        return;
    }
    // What was not reached stands in a last column.
    std::vector<std::vector<NodeId>> columns(std::ranges::max(depths) + (std::ranges::min(depths) < 0 ? 2 : 1));
    for (NodeId node = 0; node < graph.nodeCount(); ++node) {
        (depths[node] < 0 ? columns.back() : columns[depths[node]]).push_back(node);
        figures.nodes.push_back({.label = dataset.ids.text(node), .depth = depths[node], .parent = parents[node]});
        std::ranges::for_each(graph.sourcesOf(node), [&](NodeId source) { figures.edges.emplace_back(source, node); });
    }
    for (std::size_t column = 0; column < columns.size(); ++column) {
        std::vector<NodeId>& own = columns[column];
        std::ranges::stable_sort(own, {},
                                 [&](NodeId node) { return parents[node] < 0 ? 0 : figures.nodes[parents[node]].y; });
        for (std::size_t place = 0; place < own.size(); ++place) {
            // A zigzag keeps a full column's nodes, and the edges within it, apart.
            figures.nodes[own[place]].x =
                (static_cast<float>(column) + (place % 2 == 0 ? 0.4F : 0.6F)) / static_cast<float>(columns.size());
            figures.nodes[own[place]].y = (static_cast<float>(place) + 0.5F) / static_cast<float>(own.size());
        }
    }
}

} // namespace gnnscope
