#include "app/compare/train_all.h"

#include "app/compare/checkpoint.h"
#include "app/compare/trade_offs.h"
#include "app/compare/training.h"
#include "profiling/stream_metrics.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/text.h"

#include <format>

namespace gnnscope {
namespace {

class TrainingJob {
public:
    TrainingJob(Workbench& workbench, const Request& request, const Listener& listener, Comparison& comparison)
        : m_workbench(workbench),
          m_request(request),
          m_workload(request.workload),
          m_listener(listener),
          m_comparison(comparison),
          m_target(request.workload.targetAccuracy)
    {
    }

    void trainEverySeed(Run& run)
    {
        std::vector<Training> trainings;
        try {
            while (std::ssize(trainings) < m_workload.seeds && (trainings.empty() || !trainings.back().diverged)) {
                trainOnce(run, trainings);
            }
        } catch (const Cancelled&) {
            noteCut(trainings, run);
            conclude(trainings, run);
            throw;
        } catch (const InputError&) {
            throw;
        } catch (const std::runtime_error& error) {
            // A rank or a framework has died. The other variants still train.
            run = {.variant = run.variant,
                   .slot = run.slot,
                   .clonedFrom = run.clonedFrom,
                   .otherModel = run.otherModel,
                   .failure = std::format("{} That was in epoch {} of its training.", split(error.what(), '\n').front(),
                                          trainings.back().epochs.size() + 1)};
            trainings.clear();
        }
        conclude(trainings, run);
        m_listener.onPartial(m_comparison);
    }

private:
    /// Each training gets a program of its own, so that its dropout does not depend on how many rounds there were.
    void trainOnce(Run& run, std::vector<Training>& trainings)
    {
        // The window draws the curves as they grow. If a worker has to be killed, they are all that is left of it.
        constexpr double curvesEveryMs = 2000;
        const Cancellation& cancellation = m_workbench.cancellation();
        const int seed = static_cast<int>(trainings.size());
        Training& training = trainings.emplace_back();
        const Problem problem = m_workbench.modelOf(Variant(run.variant)).problemFor(m_workload.seed + seed);
        Prepared prepared =
            prepareVariant(problem, Variant(run.variant), {m_request.pythons, m_request.launch}, cancellation);
        prepared.program->runPass({.cancellation = &cancellation});
        prepared.program->rewind();
        const Stopwatch sinceStart;
        Stopwatch sinceNews;
        const auto onEpoch = [&](int epoch) {
            if (epoch == training.resumedEpochs || sinceNews.milliseconds() >= newsEveryMs) {
                m_listener.onProgress(progressOf(run, seed, training, sinceStart));
                sinceNews = {};
            }
            if (epoch > 0 && m_sinceCurves.milliseconds() >= curvesEveryMs) {
                Comparison partial = m_comparison;
                partial.runs[&run - m_comparison.runs.data()].epochs = trainings.front().epochs;
                m_listener.onPartial(partial);
                m_sinceCurves = {};
            }
        };
        std::filesystem::path checkpoint;
        if (!m_request.checkpoints.empty() && prepared.program->snapshot()) {
            checkpoint = checkpointFile(m_request.checkpoints, m_workload, problem, Variant(run.variant));
        } else if (!m_request.checkpoints.empty() && seed == 0) {
            run.notes.emplace_back("It writes no checkpoint. Only our own kernels do, with a static model.");
        }
        train(*prepared.program, problem, m_workload.epochs, cancellation, onEpoch, training, checkpoint);
        if (training.resumedEpochs > 0) {
            run.notes.push_back(std::format("Its training resumed after epoch {}, from {}.", training.resumedEpochs,
                                            checkpoint.string()));
        }
        prepared.program.reset();
        if (!training.diverged) {
            judgeModel(problem, Variant(run.variant), seed == 0, cancellation, training);
        }
    }

    /// The seeds and variants to come are taken to be slower than their timed steps by as much as this one is.
    Progress progressOf(const Run& run, int seed, const Training& training, const Stopwatch& sinceStart) const
    {
        constexpr std::size_t mostLosses = 60;
        const auto stepMs = [](const Run& each) {
            return each.succeeded() ? each.metrics.value(metric::medianTime).value_or(0) : 0;
        };
        const std::size_t epochs = training.epochs.size();
        const double doneOfSeed = static_cast<double>(epochs) / m_workload.epochs;
        double doneMs = stepMs(run) * (seed + doneOfSeed);
        double allMs = 0;
        for (const Run& each : m_comparison.runs) {
            doneMs += &each < &run ? stepMs(each) * m_workload.seeds : 0;
            allMs += stepMs(each) * m_workload.seeds;
        }
        const double recentMs = stepMs(run) * doneOfSeed;
        Progress progress{
            .stage = std::format("Training {}, {}epoch {} of {}", run.variant,
                                 m_workload.seeds > 1 ? std::format("seed {} of {}, ", seed + 1, m_workload.seeds) : "",
                                 epochs + 1, m_workload.epochs),
            .share = allMs > 0 ? doneMs / allMs : 0,
            .secondsLeft = recentMs > 0 ? secondsLeft(sinceStart, recentMs / (recentMs + allMs - doneMs)) : 0};
        const std::size_t count = std::min(epochs, mostLosses);
        for (std::size_t point = 0; point < count; ++point) {
            progress.losses.push_back(
                training.epochs[count > 1 ? point * (epochs - 1) / (count - 1) : 0].loss.value_or(0));
        }
        return progress;
    }

    /// A seed that was cut short counts only if it is the first, or it would pull the mean down.
    void noteCut(std::vector<Training>& trainings, Run& run) const
    {
        const std::int64_t epochs = std::ssize(trainings.back().epochs);
        if (trainings.size() > 1) {
            trainings.pop_back();
            run.notes.push_back(std::format("Its training was cut short, so its figures are those of {} of {}.",
                                            trainings.size(), formatCount(m_workload.seeds, "seed")));
            return;
        }
        run.notes.push_back(std::format("Its training was cut short after {} of {}.", formatCount(epochs),
                                        formatCount(m_workload.epochs, "epoch")));
        if (epochs == 0) {
            trainings.clear();
        }
    }

    void noteDivergence(const std::vector<Training>& trainings, Run& run) const
    {
        const Training& last = trainings.back();
        const std::string kept = last.epochs.size() > 1
                                     ? std::format("It keeps the weights of epoch {}, the best before.", last.best + 1)
                                     : "It keeps the first weights.";
        run.divergence = std::format(
            "Training diverged in epoch {}{}: its numbers are no longer finite. {} A lower --learning-rate may help.",
            last.epochs.size(), m_workload.seeds > 1 ? std::format(" of seed {}", trainings.size()) : "", kept);
    }

    void conclude(const std::vector<Training>& trainings, Run& run)
    {
        constexpr double usualShareOfBest = 0.98;
        if (trainings.empty()) {
            return;
        }
        m_workbench.trainedWeights = trainings.front().weights;
        summariseTrainings(trainings, m_workbench.modelOf(Variant(run.variant)).problem(), run);
        if (trainings.back().diverged) {
            noteDivergence(trainings, run);
        }
        if (!run.metrics.value(m_comparison.temporal ? metric::validationPrecision : metric::validationAccuracy)) {
            return;
        }
        if (m_target == 0) {
            m_target = usualShareOfBest * run.epochs[trainings.front().best].validationScore.value_or(0);
            m_comparison.notes.push_back(std::format(
                "Time to accuracy is the time to {} on validation, which is 98% of the best of {}.{}",
                formatShare(m_target), run.variant,
                trainings.size() > 1 ? " That is the first seed's target, and each other seed has its own." : ""));
        }
        noteTimeToAccuracy(m_target, run);
        if (!m_comparison.temporal && !trainings.back().diverged) {
            // A seed may bring another split, on which the first seed's target is out of even the baseline's reach.
            for (const Training& training :
                 std::span(trainings).subspan(std::min(m_targetOfSeed.size(), trainings.size()))) {
                const double best = training.epochs[training.best].validationScore.value_or(0);
                m_targetOfSeed.push_back(m_workload.targetAccuracy > 0 ? m_workload.targetAccuracy
                                                                       : usualShareOfBest * best);
            }
            noteTradeOffs(trainings, m_targetOfSeed, m_request.whatIf.tariffs, run);
        }
    }

    Workbench& m_workbench;
    const Request& m_request;
    const Workload& m_workload;
    const Listener& m_listener;
    Comparison& m_comparison;
    double m_target;
    std::vector<double> m_targetOfSeed;
    Stopwatch m_sinceCurves;
};

} // namespace

void trainAll(Workbench& workbench, const Request& request, const Listener& listener, Comparison& comparison)
{
    workbench.trainedWeights.clear();
    listener.onPartial(comparison);
    TrainingJob job(workbench, request, listener, comparison);
    for (Run& run : comparison.runs) {
        if (run.succeeded()) {
            job.trainEverySeed(run);
        }
    }
}

} // namespace gnnscope
