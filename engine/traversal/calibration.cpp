#include "engine/traversal/calibration.h"

#include "engine/graph/generators.h"
#include "engine/graph/sources.h"
#include "profiling/machine.h"
#include "profiling/span_recorder.h"
#include "support/quantities.h"

#include <algorithm>
#include <ctime>
#include <format>

namespace gnnscope {
namespace {

/// From the smallest, so that a short calibration can leave out the last. The benchmark's graphs are not among them.
constexpr std::array graphs{"rmat:scale=10,degree=8",
                            "uniform:nodes=3000,degree=2",
                            "grid:rows=80,columns=80",
                            "rmat:scale=13,degree=20",
                            "uniform:nodes=20000,degree=12",
                            "road:rows=200,columns=300",
                            "communities:nodes=50000,size=200,degree=6,inside=0.98",
                            "rmat:scale=16,degree=4",
                            "uniform:nodes=150000,degree=2",
                            "grid:rows=400,columns=900",
                            "rmat:scale=17,degree=24",
                            "uniform:nodes=300000,degree=20",
                            "road:rows=1300,columns=1200",
                            "grid:rows=1400,columns=1300",
                            "uniform:nodes=1400000,degree=5",
                            "rmat:scale=19,degree=12",
                            "uniform:nodes=800000,degree=12",
                            "rmat:scale=21,degree=5"};
constexpr std::uint64_t seed = 2718;

} // namespace

std::vector<DecisionTree::Example> examplesOf(const LevelTimes& times, Processors processors, double wholeMs)
{
    const auto [first, end] = candidatesOn(processors);
    LevelTimes allowed = times;
    for (LevelTimes::Level& level : allowed.levels) {
        std::fill(level.kernelMs.begin(), level.kernelMs.begin() + first, std::nullopt);
        std::fill(level.kernelMs.begin() + end, level.kernelMs.end(), std::nullopt);
    }
    const auto isWhole = [&](const LevelTimes::Level& level) {
        return std::count(level.kernelMs.begin() + first, level.kernelMs.begin() + end, std::nullopt) == 0;
    };
    // A level that was fully timed stands for those that were not.
    const double weight = static_cast<double>(times.levels.size()) /
                          static_cast<double>(std::ranges::count_if(allowed.levels, isWhole)) / wholeMs;
    const auto least = allowed.leastToGo();
    const std::vector<int> best = allowed.bestPath();
    std::vector<DecisionTree::Example> examples;
    for (std::size_t level = 0; level < allowed.levels.size(); ++level) {
        for (const int previous :
             {0, candidateFor(SearchMethod::Pull, false), candidateFor(SearchMethod::Push, true)}) {
            const Whereabouts from = candidates.at(previous).leaves();
            if (!isWhole(allowed.levels[level]) || previous >= end || (level == 0 ? previous != 0 : previous < first)) {
                continue;
            }
            // A tree that errs finds itself off the best path, but seldom.
            const double likelihood = level == 0 || candidates.at(best[level - 1]).leaves() == from ? 1 : 0.1;
            DecisionTree::Example& example = examples.emplace_back(DecisionTree::Example{allowed.levels[level].state});
            example.state.previous = previous;
            for (int candidate = first; candidate < end; ++candidate) {
                const double taken = allowed.levels[level].cost(from, candidate).value_or(0) +
                                     least[level + 1].at(static_cast<std::size_t>(candidates.at(candidate).leaves()));
                example.losses.at(candidate) =
                    likelihood * weight * (taken - least[level].at(static_cast<std::size_t>(from)));
            }
        }
    }
    return examples;
}

std::vector<DecisionTree> calibrate(const Calibration& settings, const Cancellation& cancellation)
{
    constexpr int mostSources = 24;
    constexpr double secondsForAllGraphs = 20;
    constexpr std::size_t smallGraphs = 6;
    const Processors timed = settings.gpu != nullptr ? Processors::Both : Processors::Cpu;
    const std::vector<Processors> wanted = settings.gpu != nullptr
                                               ? std::vector{Processors::Cpu, Processors::Gpu, Processors::Both}
                                               : std::vector{Processors::Cpu};
    const std::size_t count = settings.seconds < secondsForAllGraphs ? smallGraphs : graphs.size();
    std::map<Processors, std::vector<DecisionTree::Example>> examples;
    const Stopwatch clock;
    for (std::size_t index = 0; index < count; ++index) {
        settings.onProgress(graphs.at(index), static_cast<double>(index) / static_cast<double>(count));
        const Graph graph = generate(graphs.at(index), seed).value_or(Dataset()).graph;
        Search search(graph, {.threads = settings.threads, .prefetchLines = 1}, true, settings.gpu,
                      settings.newAllocator());
        const double endMs = clock.milliseconds() +
                             (((settings.seconds * 1e3) - clock.milliseconds()) / static_cast<double>(count - index));
        std::vector<LevelTimes> searches;
        for (const NodeId source : seededSources(graph, mostSources, seed)) {
            if (searches.size() < 2 || clock.milliseconds() < endMs) {
                searches.push_back(timeLevels(search, source, timed, {}, settings.seconds, cancellation));
            }
        }
        // Every graph counts the same, however long its searches take.
        double wholeMs = 0;
        std::ranges::for_each(searches,
                              [&](const LevelTimes& times) { wholeMs += times.millisecondsOf(times.bestPath()); });
        for (const Processors processors : wanted) {
            for (const LevelTimes& times : searches) {
                std::ranges::copy(examplesOf(times, processors, wholeMs), std::back_inserter(examples[processors]));
            }
        }
    }
    std::vector<DecisionTree> trees;
    for (const Processors processors : wanted) {
        trees.push_back(DecisionTree::train(examples[processors], processors));
        trees.back().origin = std::format("It was trained with {} on {}{}, on {:.10}.",
                                          formatCount(settings.threads, "thread"), thisMachine().processor,
                                          processors == Processors::Cpu ? "" : " and " + settings.gpu->facts().name,
                                          formatUtc(std::time(nullptr)));
    }
    return trees;
}

} // namespace gnnscope
