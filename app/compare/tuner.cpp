#include "app/compare/tuner.h"

#include "app/compare/results.h"
#include "app/compare/rounds.h"
#include "app/compare/training.h"
#include "engine/kernels/cpu/instruction_set.h"
#include "engine/plan/scores.h"
#include "engine/runtime/cost.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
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
    double peakBytes = 0; ///< only under a limit
};

class Tuner {
public:
    Tuner(Workbench& workbench, const Request& request, const Listener& listener, const OnTrials& onTrials)
        : m_workbench(workbench), m_request(request), m_listener(listener), m_onTrials(onTrials)
    {
    }

    TuningResult run(const Variant& start)
    {
        if (limitsAccuracy()) {
            m_exactAccuracy = accuracyOf(start.exact());
            m_clock = {};
        }
        Entrant best = enter(start);
        best.passMs = median({sample(best), sample(best), sample(best)});
        m_trials.push_back({start.text(), best.passMs, best.prepared.milliseconds, 3, {}, "start"});
        m_tried.insert(start.text());
        try {
            search(best);
        } catch (const Cancelled&) {
            std::erase_if(m_trials, [](const TuningTrial& trial) { return trial.outcome.empty(); });
        }
        return {best.variant, m_trials, notesOn(best)};
    }

private:
    bool limitsAccuracy() const { return m_request.tuning.mostAccuracyLoss >= 0; }
    bool fits(const Entrant& entrant) const
    {
        return m_request.tuning.mostBytes <= 0 || entrant.peakBytes <= m_request.tuning.mostBytes;
    }

    std::vector<std::string> notesOn(const Entrant& best)
    {
        std::vector<std::string> notes;
        if (const double limit = m_request.tuning.mostBytes; !fits(best)) {
            notes.push_back(std::format("Nothing that the tuner tried fits in {}. The smallest is {}, with {}. A "
                                        "narrower model or smaller batches would need less.",
                                        formatBytes(limit), best.variant.text(), formatBytes(best.peakBytes)));
        } else if (limit > 0) {
            notes.push_back(std::format("The tuner's choice, {}, needs {} of the {} allowed.", best.variant.text(),
                                        formatBytes(best.peakBytes), formatBytes(limit)));
        }
        if (limitsAccuracy() && best.variant.changesResults() && !m_workbench.cancellation().requested()) {
            const double accuracy = accuracyOf(best.variant);
            notes.push_back(
                std::format("{} has a validation accuracy of {}, against {} for the exact variant.{}",
                            best.variant.text(), formatShare(accuracy), formatShare(m_exactAccuracy),
                            m_exactAccuracy - accuracy > m_request.tuning.mostAccuracyLoss
                                ? " That loses more than is allowed, and nothing that the tuner tried took its place."
                                : ""));
        }
        return notes;
    }

    /// On validation, so that the test part stays unseen. With epochs it trains the variant once.
    double accuracyOf(const Variant& variant)
    {
        if (const auto known = m_accuracies.find(variant.text()); known != m_accuracies.end()) {
            return known->second;
        }
        const Workload& workload = m_request.workload;
        const Problem& problem = m_workbench.modelOf(variant).problem();
        const Cancellation& cancellation = m_workbench.cancellation();
        const auto program = [&] { return prepareAnywhere(problem, variant, m_request.pythons, cancellation).program; };
        std::optional<double> accuracy;
        if (workload.epochs > 0 && problem.task == Task::Train && problem.objective.kind != Objective::Kind::Numbers) {
            Training training;
            train(*program(), problem, workload.epochs, cancellation, [](int) {}, training);
            accuracy = training.diverged ? 0 : training.epochs[training.best].validationScore;
        } else if (const Labels& labels = problem.dataset->nodeLabels;
                   !workload.weightsFile.empty() && !problem.stream && labels.classes == outputWidthOf(problem) &&
                   problem.model.operators.back().domain == Domain::Nodes) {
            accuracy = scoreOf(labelObjective(*problem.dataset, Level::Nodes, problem.seed),
                               {labels.classes, program()->predict(cancellation)}, Part::Validation);
        }
        if (!accuracy) {
            throw InputError(
                "--max-accuracy-loss needs real labels, and either --epochs or --weights for the classes of nodes");
        }
        return m_accuracies[variant.text()] = *accuracy;
    }

    /// Empty if nothing forbids it. Its accuracy takes long to find, and so is only asked of one that `wouldWin`.
    std::string objectionTo(const Entrant& entrant, const TuningTrial& trial, bool wouldWin)
    {
        if (!limitsAccuracy()) {
            return trial.error > mostLossyError ? "too far from exact" : "";
        }
        const double lost = wouldWin && trial.error ? m_exactAccuracy - accuracyOf(entrant.variant) : 0;
        return lost > m_request.tuning.mostAccuracyLoss ? std::format("loses {:.1f} points of accuracy", 100 * lost)
                                                        : "";
    }

    void search(Entrant& best)
    {
        std::vector<Move> moves = movesFrom(best.variant);
        // While nothing fits, whatever needs less memory wins.
        while (!fits(best) && climb(best, moves)) {
        }
        const Variant start = best.variant;
        const double startMs = best.passMs;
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
            screen.passMs = startMs;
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
        // The best order may be another one now, and noise may have dropped it in its only race.
        while (climb(best, moves) || climb(best, cheapOrders)) {
        }
    }

    double leftMs() const { return (m_request.tuning.seconds * 1e3) - m_clock.milliseconds(); }

    /// The first value of every optimization comes before the second of any, and what is on already comes last.
    std::vector<Move> movesFrom(const Variant& start) const
    {
        std::vector<std::pair<int, Move>> ranked;
        for (const Optimization* optimization : m_workbench.optimizationsFor(start)) {
            if (!optimization->tunable || (optimization->changesResultsOn(start.backend()) &&
                                           !m_request.tuning.allowsLossy && !limitsAccuracy())) {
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
        constexpr double shortestTrialSampleMs = 3;
        const Problem& problem = m_workbench.modelOf(variant).problem();
        requireMemory(variant.text(), estimatedBytes(problem, variant));
        Entrant entrant{variant, prepareAnywhere(problem, variant, m_request.pythons, m_workbench.cancellation())};
        Run described;
        if (problem.task == Task::Search) {
            entrant.prepared.program->describe(described, m_workbench.cancellation());
        }
        if (m_request.tuning.mostBytes > 0) {
            entrant.prepared.program->trimMemory();
        }
        entrant.passMs = sample(entrant);
        if (m_request.tuning.mostBytes > 0) {
            // A second pass may find other buffers free than the first, as the comparison's will.
            sample(entrant);
            entrant.peakBytes = static_cast<double>(entrant.prepared.program->peakBytes());
        }
        if (entrant.passMs < shortestTrialSampleMs && problem.sources.size() <= 1) {
            entrant.passesPerSample = passesToFill(shortestTrialSampleMs, sample(entrant));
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
        if (leftMs() <= 0 || m_tried.contains(variant.text())) {
            return false;
        }
        // Noise alone would let some changes win that do nothing.
        if (variant.lacksPrerequisiteOf(*move.optimization) ||
            runAlike(m_workbench.modelOf(variant).problem(), variant, rival.variant)) {
            return false;
        }
        m_tried.insert(variant.text());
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
            const bool isBetter = fits(rival) ? fits(entrant) && move.promise > worthChanging
                                              : entrant.peakBytes < 0.99 * rival.peakBytes;
            const std::string objection = objectionTo(entrant, trial, replaces && isBetter);
            const bool wins = replaces && isBetter && objection.empty();
            if (!objection.empty()) {
                trial.outcome = objection;
                move.promise = 0;
            } else if (!wins && !fits(entrant)) {
                trial.outcome = "needs " + formatBytes(entrant.peakBytes);
            } else {
                trial.outcome = wins ? "best so far" : (replaces ? "dropped" : "screened");
            }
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
    double m_exactAccuracy = 0;
    std::map<std::string, double> m_accuracies; ///< by variant
};

} // namespace

TuningResult tune(Workbench& workbench, const Request& request, const Variant& start, const Listener& listener,
                  const OnTrials& onTrials)
{
    workbench.dropContestants();
    return Tuner(workbench, request, listener, onTrials).run(start);
}

} // namespace gnnscope
