#include "app/compare/tuner.h"

#include "app/compare/results.h"
#include "engine/kernels/cpu/instruction_set.h"
#include "engine/runtime/cost.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <set>

namespace gnnscope {
namespace {

/// One change of a variant.
struct Move {
    const Optimization* optimization;
    std::string_view value;
    double promise = 1; ///< its speed-up when it was last timed
};

struct Entrant {
    Variant variant;
    Prepared prepared;
    double passMs = 0; ///< on the scale of the first entrant's
    int passesPerSample = 1;
};

class Tuner {
public:
    Tuner(Workbench& workbench, const Request& request, const Listener& listener, const OnTrials& onTrials)
        : m_workbench(workbench), m_request(request), m_listener(listener), m_onTrials(onTrials)
    {
    }

    TuningResult run(const Variant& start)
    {
        Entrant best = enter(start);
        best.passMs = median({sample(best), sample(best), sample(best)});
        m_trials.push_back({start.text(), best.passMs, best.prepared.milliseconds, 3, {}, "start"});
        m_tried.insert(start.text());
        try {
            search(best);
        } catch (const Cancelled&) {
            std::erase_if(m_trials, [](const TuningTrial& trial) { return trial.outcome.empty(); });
        }
        return {best.variant, m_trials};
    }

private:
    void search(Entrant& best)
    {
        const Variant start = best.variant;
        std::vector<Move> moves = movesFrom(start);
        const auto takeOut = [&](std::string_view orders) {
            const auto others = std::ranges::stable_partition(moves, [&](const Move& move) {
                return move.optimization->name == "reorder" && isOneOf(move.value, orders);
            });
            std::vector taken(moves.begin(), others.begin());
            moves.erase(moves.begin(), others.begin());
            return taken;
        };
        // The order of the nodes is the largest lever, and some orders take seconds to find.
        std::vector<Move> cheapOrders = takeOut("off community degree hub-groups rcm");
        std::vector<Move> costlyOrders = takeOut("metis gorder");
        takeOut("shuffle");
        climb(best, cheapOrders);

        // Other changes are first screened in the file's order, which is quick to prepare.
        if (best.variant.text() != start.text()) {
            Entrant screen = enter(start);
            screen.passMs = m_trials.front().milliseconds;
            std::ranges::for_each(moves, [&](Move& move) { challenge(screen, move, false); });
            keepPromising(moves);
        }
        climb(best, moves);
        keepPromising(moves);
        constexpr double costlyOverCheap = 12;
        for (Move& move : costlyOrders) {
            const double expectedMs =
                costlyOverCheap * std::ranges::max(m_trials, {}, &TuningTrial::prepareMs).prepareMs;
            if (expectedMs < leftMs()) {
                challenge(best, move, true);
            }
        }
        while (climb(best, moves)) {
        }
    }

    double leftMs() const { return (m_request.tuning.seconds * 1e3) - m_clock.milliseconds(); }

    /// The first value of every optimization comes before the second of any, and what is on already comes last.
    std::vector<Move> movesFrom(const Variant& start) const
    {
        std::vector<std::pair<int, Move>> ranked;
        for (const Optimization* optimization : m_workbench.optimizationsFor(start)) {
            if (!optimization->tunable ||
                (optimization->changesResultsOn(start.backend()) && !m_request.tuning.allowsLossy)) {
                continue;
            }
            const bool on = start.value(*optimization) != switchedOff;
            ranked.emplace_back(on ? 2 : 9, Move{optimization, switchedOff});
            for (const Optimization::Choice& choice : optimization->choices) {
                // The widest instructions have two names.
                if (choice.value != instructionSets().front().name) {
                    ranked.emplace_back(&choice - optimization->choices.data(), Move{optimization, choice.value});
                }
            }
        }
        std::ranges::stable_sort(ranked, {}, &std::pair<int, Move>::first);
        std::vector<Move> moves;
        std::ranges::transform(ranked, std::back_inserter(moves), &std::pair<int, Move>::second);
        return moves;
    }

    static void keepPromising(std::vector<Move>& moves)
    {
        std::erase_if(moves, [](const Move& move) { return move.promise < 0.93; });
        std::ranges::stable_sort(moves, std::greater(), &Move::promise);
    }

    /// Returns whether any move won.
    bool climb(Entrant& best, std::vector<Move>& moves)
    {
        return std::ranges::count_if(moves, [&](Move& move) { return challenge(best, move, true); }) > 0;
    }

    Entrant enter(const Variant& variant) const
    {
        constexpr double shortestSampleMs = 3;
        const Problem& problem = m_workbench.modelOf(variant).problem();
        requireMemory(variant.text(), estimatedBytes(problem, variant));
        Entrant entrant{variant, prepareAnywhere(problem, variant, m_request.pythons, m_workbench.cancellation())};
        Run described;
        if (problem.task == Task::Search) {
            entrant.prepared.program->describe(described, m_workbench.cancellation());
        }
        entrant.passMs = sample(entrant);
        if (entrant.passMs < shortestSampleMs && problem.sources.size() <= 1) {
            entrant.passesPerSample = static_cast<int>(std::min(200.0, std::ceil(shortestSampleMs / sample(entrant))));
        }
        return entrant;
    }

    double sample(Entrant& entrant) const
    {
        entrant.prepared.program->rewind();
        std::vector<double> times(entrant.passesPerSample);
        std::ranges::generate(times, [&] {
            return entrant.prepared.program->runPass({.cancellation = &m_workbench.cancellation()}).milliseconds;
        });
        return median(times);
    }

    /// Times the rival with the move against the rival, for as long as it could still win.
    bool challenge(Entrant& rival, Move& move, bool replaces)
    {
        Variant variant = rival.variant;
        variant.set(*move.optimization, move.value);
        if (leftMs() <= 0 || !m_tried.insert(variant.text()).second) {
            return false;
        }
        if (m_trials.size() == 1 || m_sinceNews.milliseconds() >= newsEveryMs) {
            m_onTrials(m_trials);
            m_sinceNews = {};
        }
        m_listener.onProgress({.stage = "Trying " + variant.text(),
                               .share = 1 - (leftMs() / 1e3 / m_request.tuning.seconds),
                               .secondsLeft = leftMs() / 1e3});
        TuningTrial& trial = m_trials.emplace_back(TuningTrial{.variant = variant.text()});
        try {
            Entrant entrant = enter(variant);
            move.promise = race(rival, entrant, replaces, trial);
            if (variant.changesResults()) {
                trial.error = errorOf(entrant);
            }
            constexpr double worthChanging = 1.015;
            const bool tooLossy = trial.error > mostLossyError;
            const bool wins = replaces && move.promise > worthChanging && !tooLossy;
            trial.outcome =
                tooLossy ? "too far from exact" : (wins ? "best so far" : (replaces ? "dropped" : "screened"));
            move.promise = tooLossy ? 0 : move.promise;
            if (wins) {
                rival = std::move(entrant);
            }
            return wins;
        } catch (const Cancelled&) {
            throw;
        } catch (const std::exception& error) {
            trial.outcome = std::format("failed: {}", split(error.what(), '\n').front());
            move.promise = 0;
            return false;
        }
    }

    /// Returns the entrant's speed-up, with both preparations spread over the reuses.
    double race(Entrant& rival, Entrant& entrant, bool toTheEnd, TuningTrial& trial) const
    {
        // After each pair of samples, one that lies below this is dropped.
        constexpr std::array cutoffs{0.75, 0.9, 0.97, 0.98, 0.99, 1.0, 1.0, 1.0, 1.0};
        constexpr std::size_t enoughToScreen = 2;
        const auto costOf = [&](const Entrant& each) {
            return each.passMs + (each.prepared.milliseconds / m_request.tuning.reuses);
        };
        std::vector<double> ratios;
        double speedup = 1;
        for (const double cutoff : std::span(cutoffs).first(toTheEnd ? cutoffs.size() : enoughToScreen)) {
            const double rivalMs = sample(rival);
            ratios.push_back(sample(entrant) / rivalMs);
            entrant.passMs = rival.passMs * median(ratios);
            speedup = costOf(rival) / costOf(entrant);
            const bool plainlyWins = ratios.size() >= 3 && std::ranges::max(ratios) < 0.92;
            if (speedup < cutoff || plainlyWins) {
                break;
            }
        }
        trial.milliseconds = entrant.passMs;
        trial.prepareMs = entrant.prepared.milliseconds;
        trial.samples = static_cast<int>(ratios.size());
        return speedup;
    }

    double errorOf(Entrant& entrant)
    {
        const Problem& problem = m_workbench.modelOf(entrant.variant).problem();
        const auto outputOf = [&](Program& program) {
            program.rewind();
            return FloatTable{outputWidthOf(problem), program.predict(m_workbench.cancellation())};
        };
        if (m_exact.values.empty()) {
            m_exact = outputOf(*prepareProgram(problem, entrant.variant.exact()));
        }
        Run run;
        noteChangeOfResult(outputOf(*entrant.prepared.program), m_exact, run);
        return run.metrics.value(metric::resultError).value_or(1);
    }

    Workbench& m_workbench;
    const Request& m_request;
    const Listener& m_listener;
    const OnTrials& m_onTrials;
    Stopwatch m_clock;
    Stopwatch m_sinceNews;
    std::set<std::string> m_tried;
    std::vector<TuningTrial> m_trials;
    FloatTable m_exact;
};

} // namespace

TuningResult tune(Workbench& workbench, const Request& request, const Variant& start, const Listener& listener,
                  const OnTrials& onTrials)
{
    workbench.dropContestants();
    return Tuner(workbench, request, listener, onTrials).run(start);
}

} // namespace gnnscope
