#include "app/compare/training.h"

#include "app/compare/checkpoint.h"
#include "app/compare/results.h"
#include "engine/plan/links.h"
#include "engine/plan/scores.h"
#include "profiling/stream_metrics.h"
#include "support/quantities.h"
#include "support/random.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gnnscope {
namespace {

/// Sets the mean over the seeds, and the sample standard deviation if there are several.
template <class ValueOf>
void noteOverSeeds(const std::vector<Training>& trainings, const ValueOf& valueOf, const Metric& ofMean,
                   const Metric* ofSpread, Readings& readings)
{
    std::vector<double> values;
    for (const Training& training : trainings) {
        if (const std::optional<double> value = valueOf(training)) {
            values.push_back(*value);
        }
    }
    if (values.size() < trainings.size()) {
        return;
    }
    const auto count = static_cast<double>(values.size());
    const double mean = std::reduce(values.begin(), values.end()) / count;
    readings.set(ofMean, mean);
    if (ofSpread != nullptr && values.size() > 1) {
        const double squares = std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(),
                                                     [&](double value) { return std::pow(value - mean, 2); });
        readings.set(*ofSpread, std::sqrt(squares / (count - 1)));
    }
}

bool allFinite(const std::vector<float>& numbers)
{
    return std::ranges::all_of(numbers, [](float number) { return std::isfinite(number); });
}

/// Scores the last epoch by the whole stream's links, and returns whether it is the best so far.
bool scoreOnStream(const Stream& stream, const std::vector<float>& scores, Training& training)
{
    const LinkScores test = scoreLinks(stream, scores, Part::Test);
    Epoch& epoch = training.epochs.back();
    epoch.trainingScore = scoreLinks(stream, scores, Part::Training).averagePrecision;
    epoch.validationScore = scoreLinks(stream, scores, Part::Validation).averagePrecision;
    epoch.testScore = test.averagePrecision;
    if (epoch.validationScore < training.epochs[training.best].validationScore) {
        return false;
    }
    training.testAuc = test.auc;
    training.linkAccuracy = test.accuracy;
    return true;
}

/// What is kept of the best epoch so far.
struct BestEpoch {
    std::optional<double> merit;
    std::optional<LinkScorer> scorer;
};

/// Likewise for the labels of a static graph. Of equals, the later wins.
bool scoreLabels(const Problem& problem, const FloatTable& output, BestEpoch& best, Training& training)
{
    const Objective& objective = problem.objective;
    Epoch& epoch = training.epochs.back();
    epoch.trainingScore = scoreOf(objective, output, Part::Training);
    epoch.validationScore = scoreOf(objective, output, Part::Validation);
    epoch.testScore = scoreOf(objective, output, Part::Test);
    std::optional<double> merit = epoch.validationScore;
    if (merit && objective.kind == Objective::Kind::Numbers) {
        merit = -*merit;
    }
    if (merit < best.merit) {
        return false;
    }
    best.merit = merit;
    training.testAuc = areaUnderCurve(objective, output, Part::Test);
    training.accuracyByBand = accuracyByBand(objective, output, problem.dataset->graph);
    training.predictedClasses.resize(training.accuracyByBand.empty() ? 0 : output.rowCount());
    for (std::int64_t node = 0; node < std::ssize(training.predictedClasses); ++node) {
        const std::span<const float> row = output.row(node);
        training.predictedClasses[node] = static_cast<int>(std::ranges::max_element(row) - row.begin());
    }
    return true;
}

/// Likewise for its links.
bool scoreStaticLinks(const Problem& problem, LinkScorer scorer, const Cancellation& cancellation, BestEpoch& best,
                      Training& training)
{
    const Objective& objective = problem.objective;
    const std::vector<float> validation = scorer.scoresOf(objective.validationPairs);
    const std::vector<float> test = scorer.scoresOf(objective.testPairs);
    Epoch& epoch = training.epochs.back();
    epoch.trainingScore = accuracyOfSigns(scorer.scoresOf(objective.trainingPairs), objective.trainingPairs.linked);
    epoch.validationScore = accuracyOfSigns(validation, objective.validationPairs.linked);
    epoch.testScore = accuracyOfSigns(test, objective.testPairs.linked);
    // A link's accuracy depends on where zero falls, so links are chosen by their ranking.
    const std::optional<double> merit =
        objective.links.ofTriples ? rankLinks(problem, scorer, Part::Validation, cancellation).meanReciprocalRank()
                                  : areaUnderCurve(validation, objective.validationPairs.linked);
    if (merit < best.merit) {
        return false;
    }
    best = {merit, std::move(scorer)};
    training.testAuc = areaUnderCurve(test, objective.testPairs.linked);
    return true;
}

/// Of the last epoch. Returns false if training has diverged.
bool evaluate(Program& program, const Problem& problem, const Cancellation& cancellation, const PassResult& step,
              BestEpoch& best, Training& training)
{
    const Stopwatch evaluating;
    FloatTable output{outputWidthOf(problem), program.predict(cancellation)};
    Weights weights = program.weights();
    const double elapsedMs = step.milliseconds + (training.epochs.empty() ? 0 : training.epochs.back().elapsedMs);
    training.epochs.push_back(
        {.elapsedMs = elapsedMs, .loss = std::isfinite(step.loss) ? std::optional(step.loss) : std::nullopt});
    // A ReLU can hide a weight that is not finite from the output.
    if (!std::isfinite(step.loss) || !allFinite(output.values) || !std::ranges::all_of(weights, allFinite)) {
        return false;
    }
    const LinkTask& links = problem.objective.links;
    bool isBest = false;
    if (problem.stream) {
        isBest = scoreOnStream(*problem.stream, output.values, training);
    } else if (problem.predictsLinks()) {
        isBest = scoreStaticLinks(problem, {links, std::move(output), program.decoderWeights(links.parameters)},
                                  cancellation, best, training);
    } else {
        isBest = scoreLabels(problem, output, best, training);
    }
    if (isBest) {
        training.best = training.epochs.size() - 1;
        training.weights = std::move(weights);
    }
    training.evaluationMs.push_back(evaluating.milliseconds());
    return true;
}

void resumeFrom(const Checkpoint& saved, Program& program, const Problem& problem, const Cancellation& cancellation,
                BestEpoch& best, Training& training)
{
    training = saved.training;
    training.resumedEpochs = static_cast<int>(training.epochs.size());
    best.merit = saved.merit;
    if (const LinkTask& links = problem.objective.links; problem.predictsLinks()) {
        // Links are ranked at the end, by the best epoch's output.
        program.resume({.weights = training.weights});
        best.scorer.emplace(links, FloatTable{outputWidthOf(problem), program.predict(cancellation)},
                            program.decoderWeights(links.parameters));
    }
    program.resume(saved.snapshot);
}

void noteRankings(const std::vector<Training>& trainings, Run& run)
{
    if (trainings.front().testRanking.ranks.empty()) {
        return;
    }
    noteOverSeeds(
        trainings, [](const Training& each) { return each.testRanking.meanReciprocalRank(); }, metric::testMrr, nullptr,
        run.metrics);
    noteOverSeeds(
        trainings, [](const Training& each) { return each.testRanking.hitsAt(1); }, metric::testHitsAt1, nullptr,
        run.metrics);
    noteOverSeeds(
        trainings, [](const Training& each) { return each.testRanking.hitsAt(10); }, metric::testHitsAt10, nullptr,
        run.metrics);
    run.metrics.set(metric::rankingTime, trainings.front().rankingMs);
    run.notes.push_back(trainings.front().testRanking.method);
}

} // namespace

void train(Program& program, const Problem& problem, int epochs, const Cancellation& cancellation,
           const std::function<void(int)>& onEpoch, Training& training, const std::filesystem::path& checkpoint)
{
    Random pairSeeds(problem.seed, "epochs");
    Pairs pairs = problem.objective.trainingPairs;
    BestEpoch best;
    training.weights = problem.weights;
    if (const std::optional<Checkpoint> saved = checkpoint.empty() ? std::nullopt : loadCheckpoint(checkpoint)) {
        resumeFrom(*saved, program, problem, cancellation, best, training);
    }
    for (int index = 1; index < training.resumedEpochs; ++index) {
        pairSeeds.next();
    }
    for (int index = training.resumedEpochs; index < epochs && !training.diverged; ++index) {
        cancellation.throwIfRequested();
        onEpoch(index);
        if (problem.predictsLinks() && !problem.batching && index > 0) {
            redrawUnlinked(pairs, *problem.dataset, problem.objective.links.negatives, pairSeeds.next());
            program.setTrainingPairs(pairs);
        }
        const PassResult step = program.runPass({.cancellation = &cancellation});
        training.diverged = !evaluate(program, problem, cancellation, step, best, training);
        if (!checkpoint.empty()) {
            saveCheckpoint(checkpoint, {program.snapshot().value_or(TrainingSnapshot()), training, best.merit});
        }
    }
    const Stopwatch ranking;
    if (best.scorer) {
        training.testRanking = rankLinks(problem, *best.scorer, Part::Test, cancellation);
    } else if (problem.stream && !training.evaluationMs.empty()) {
        training.testRanking = rankEvents(problem, training.weights, cancellation);
    }
    training.rankingMs = ranking.milliseconds();
}

void summariseTrainings(const std::vector<Training>& trainings, const Problem& problem, Run& run)
{
    const Objective& objective = problem.objective;
    run.epochs = trainings.front().epochs;
    noteAccuracyByBand(trainings.front().accuracyByBand, run);
    Readings& readings = run.metrics;
    const auto testScore = [](const Training& training) { return training.epochs[training.best].testScore; };
    if (objective.kind == Objective::Kind::Numbers) {
        noteOverSeeds(trainings, testScore, metric::testError, &metric::errorSpread, readings);
    } else {
        const char* lack = trainings.back().diverged ? "Training diverged." : "The test part has no labels.";
        readings.setUnavailable(metric::testAccuracy, objective.labels.seeded ? "The labels are invented." : lack);
        if (problem.stream) {
            noteOverSeeds(trainings, testScore, metric::testPrecision, nullptr, readings);
        }
        noteOverSeeds(
            trainings,
            [&](const Training& training) { return problem.stream ? training.linkAccuracy : testScore(training); },
            metric::testAccuracy, &metric::testSpread, readings);
        noteOverSeeds(
            trainings, [](const Training& training) { return training.epochs[training.best].validationScore; },
            problem.stream ? metric::validationPrecision : metric::validationAccuracy, nullptr, readings);
        noteOverSeeds(
            trainings, [](const Training& training) { return training.testAuc; }, metric::testAuc, nullptr, readings);
    }
    readings.setUnavailable(metric::finalLoss, "It is no longer finite. A lower learning rate may help.");
    noteOverSeeds(
        trainings, [](const Training& training) { return training.epochs.back().loss; }, metric::finalLoss, nullptr,
        readings);

    noteRankings(trainings, run);
    if (!trainings.front().evaluationMs.empty()) {
        readings.set(metric::evaluationTime, median(trainings.front().evaluationMs));
    }
    std::vector<double> steps;
    for (const Training& training : trainings) {
        for (std::size_t index = 1; index < training.epochs.size(); ++index) {
            steps.push_back(training.epochs[index].elapsedMs - training.epochs[index - 1].elapsedMs);
        }
    }
    if (!steps.empty()) {
        readings.set(metric::epochTime, median(steps));
    }
}

void noteTimeToAccuracy(double target, Run& run)
{
    const auto reached =
        std::ranges::find_if(run.epochs, [&](const Epoch& epoch) { return epoch.validationScore >= target; });
    if (reached == run.epochs.end()) {
        run.metrics.setUnavailable(metric::timeToAccuracy,
                                   "It never reached " + formatShare(target) + " on validation.");
    } else {
        run.metrics.set(metric::timeToAccuracy, reached->elapsedMs);
    }
}

} // namespace gnnscope
