#include "engine/traversal/level_times.h"

#include "profiling/span_recorder.h"
#include "profiling/statistics.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace gnnscope {
namespace {

constexpr int untimed = -1;

std::size_t at(Whereabouts whereabouts)
{
    return static_cast<std::size_t>(whereabouts);
}

struct Samples {
    std::array<std::vector<double>, candidates.size()> ofKernels;
    std::array<std::array<std::vector<double>, whereaboutsCount>, whereaboutsCount> ofSwitches;
};

/// A candidate for each level, and whether its own time counts or only that of the switch to it.
struct Trial {
    std::vector<int> path;
    bool timesKernels = true;
};

/// Something quick, for a level that is not being timed.
int fillerFor(const SearchState& state, Processors processors)
{
    constexpr std::int64_t pullsWithin = 8;
    const bool pulls = state.frontierEdges > state.nodes && state.frontierEdges * pullsWithin > state.unvisitedEdges;
    return candidateFor(pulls ? SearchMethod::Pull : SearchMethod::Serial, processors == Processors::Gpu);
}

std::vector<Trial> trialsFor(const LevelTimes& times, Processors processors, const std::vector<int>& own)
{
    constexpr int mostPulls = 24;
    const auto count = static_cast<int>(times.levels.size());
    const int stride = 1 + (count / mostPulls);
    const auto [first, end] = candidatesOn(processors);
    std::vector<Trial> trials;
    const auto add = [&](bool timesKernels, const auto& candidateAt) {
        Trial& trial = trials.emplace_back(Trial{.timesKernels = timesKernels});
        std::generate_n(std::back_inserter(trial.path), count,
                        [&, level = 0]() mutable { return candidateAt(level++); });
    };
    for (int candidate = first; candidate < end; ++candidate) {
        add(true, [&](int level) {
            return candidates.at(candidate).method != SearchMethod::Pull || level % stride == 0 ? candidate : untimed;
        });
    }
    // To and fro between two whereabouts, starting from either.
    const int onGpu = candidateFor(SearchMethod::Push, true);
    std::vector<std::pair<int, int>> pairs{{candidateFor(SearchMethod::Pull, false), 0}};
    if (processors == Processors::Both) {
        pairs.insert(pairs.end(), {{onGpu, 0}, {pairs.front().first, onGpu}});
    }
    for (const auto& [one, other] : processors == Processors::Gpu ? decltype(pairs)() : pairs) {
        for (const int offset : {0, 1}) {
            const bool pulls = candidates.at(one).method == SearchMethod::Pull;
            add(false,
                [&](int level) { return (level + offset) % (pulls ? std::max(2, stride) : 2) == 0 ? one : other; });
        }
    }
    if (!own.empty()) {
        trials.push_back({own});
    }
    return trials;
}

void takeMedians(const std::vector<Samples>& samples, LevelTimes& times)
{
    // A switch that was not timed on a level is taken to cost what it last did.
    std::array<std::array<double, whereaboutsCount>, whereaboutsCount> switchMs{};
    for (std::size_t level = 0; level < samples.size(); ++level) {
        std::ranges::transform(
            samples[level].ofKernels, times.levels[level].kernelMs.begin(),
            [](const std::vector<double>& own) { return own.empty() ? std::nullopt : std::optional(median(own)); });
        for (int pair = 0; pair < whereaboutsCount * whereaboutsCount; ++pair) {
            const std::vector<double>& own =
                samples[level].ofSwitches.at(pair / whereaboutsCount).at(pair % whereaboutsCount);
            double& known = switchMs.at(pair / whereaboutsCount).at(pair % whereaboutsCount);
            known = own.empty() ? known : median(own);
        }
        times.levels[level].switchMs = switchMs;
    }
}

} // namespace

std::optional<double> LevelTimes::Level::cost(Whereabouts from, int candidate) const
{
    const std::optional<double>& own = kernelMs.at(candidate);
    return own ? std::optional(*own + switchMs.at(at(from)).at(at(candidates.at(candidate).leaves()))) : std::nullopt;
}

std::vector<std::array<double, whereaboutsCount>> LevelTimes::leastToGo() const
{
    std::vector<std::array<double, whereaboutsCount>> least(levels.size() + 1);
    for (std::size_t level = levels.size(); level-- > 0;) {
        for (int from = 0; from < whereaboutsCount; ++from) {
            double& own = least[level].at(from) = HUGE_VAL;
            for (int candidate = 0; candidate < std::ssize(candidates); ++candidate) {
                own = std::min(own, levels[level].cost(static_cast<Whereabouts>(from), candidate).value_or(HUGE_VAL) +
                                        least[level + 1].at(at(candidates.at(candidate).leaves())));
            }
        }
    }
    return least;
}

std::vector<int> LevelTimes::bestPath() const
{
    const auto least = leastToGo();
    std::vector<int> path;
    for (std::size_t level = 0; level < levels.size(); ++level) {
        const Whereabouts from = path.empty() ? Whereabouts::List : candidates.at(path.back()).leaves();
        path.push_back(
            std::ranges::min(std::views::iota(0, static_cast<int>(candidates.size())), {}, [&](int candidate) {
                return levels[level].cost(from, candidate).value_or(HUGE_VAL) +
                       least[level + 1].at(at(candidates.at(candidate).leaves()));
            }));
    }
    return path;
}

double LevelTimes::millisecondsOf(const std::vector<int>& path) const
{
    double sum = startMs;
    Whereabouts from = Whereabouts::List;
    for (std::size_t level = 0; level < levels.size(); ++level) {
        sum += levels[level]
                   .cost(std::exchange(from, candidates.at(path[level]).leaves()), path[level])
                   .value_or(HUGE_VAL);
    }
    return sum;
}

LevelTimes timeLevels(Search& search, NodeId source, Processors processors, const std::vector<int>& path,
                      double budgetMs, const Cancellation& cancellation)
{
    constexpr int fewestRepeats = 3;
    constexpr int mostRepeats = 15;
    LevelTimes times;
    for (search.start(source); !search.done(); search.advance(fillerFor(search.state(), processors))) {
        times.levels.push_back({search.state()});
    }
    const std::vector<Trial> trials = trialsFor(times, processors, path);
    std::vector<Samples> samples(times.levels.size());
    std::vector<double> starts;
    const Stopwatch clock;
    for (int repeat = 0; repeat < fewestRepeats || (repeat < mostRepeats && clock.milliseconds() < budgetMs);
         ++repeat) {
        for (const Trial& trial : trials) {
            const Stopwatch ofStart;
            search.start(source);
            starts.push_back(ofStart.milliseconds());
            for (std::size_t level = 0; level < samples.size(); ++level) {
                cancellation.throwIfRequested();
                const int candidate =
                    trial.path[level] == untimed ? fillerFor(search.state(), processors) : trial.path[level];
                const std::size_t from = at(search.state().whereabouts());
                const std::size_t to = at(candidates.at(candidate).leaves());
                const Stopwatch ofSwitch;
                search.switchTo(candidate);
                const double switchMs = ofSwitch.milliseconds();
                const Stopwatch ofKernel;
                search.advance(candidate);
                const double kernelMs = ofKernel.milliseconds();
                if (trial.timesKernels && trial.path[level] != untimed) {
                    samples[level].ofKernels.at(candidate).push_back(kernelMs);
                }
                if (from != to) {
                    samples[level].ofSwitches.at(from).at(to).push_back(switchMs);
                }
            }
        }
    }
    times.startMs = median(starts);
    takeMedians(samples, times);
    return times;
}

} // namespace gnnscope
