#include "app/compare/training.h"

#include "app/compare/results.h"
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

/// After each epoch, the whole stream is scored from its start at the weights as they are.
Training trainOnStream(Program& program, const Stream& stream, int epochs, const Cancellation& cancellation,
                       const std::function<void(int)>& onEpoch)
{
    Training training;
    double elapsedMs = 0;
    for (int index = 0; index < epochs; ++index) {
        onEpoch(index);
        const PassResult pass = program.runPass({.cancellation = &cancellation});
        const std::vector<float> scores = program.predict(cancellation);
        const LinkScores test = scoreLinks(stream, scores, Part::Test);
        training.epochs.push_back({.elapsedMs = elapsedMs += pass.milliseconds,
                                   .loss = std::isfinite(pass.loss) ? std::optional(pass.loss) : std::nullopt,
                                   .trainingScore = scoreLinks(stream, scores, Part::Training).averagePrecision,
                                   .validationScore = scoreLinks(stream, scores, Part::Validation).averagePrecision,
                                   .testScore = test.averagePrecision});
        if (training.epochs.back().validationScore >= training.epochs[training.best].validationScore) {
            training.best = index;
            training.testAuc = test.auc;
            training.linkAccuracy = test.accuracy;
            training.weights = program.weights();
        }
    }
    return training;
}

} // namespace

Training train(Program& program, const Problem& problem, int epochs, const Cancellation& cancellation,
               const std::function<void(int)>& onEpoch)
{
    if (problem.stream) {
        return trainOnStream(program, *problem.stream, epochs, cancellation, onEpoch);
    }
    const Objective& objective = problem.objective;
    const double direction = objective.kind == Objective::Kind::Numbers ? -1 : 1;
    Random pairSeeds(problem.seed, "epochs");
    Pairs pairs = objective.trainingPairs;
    Training training;
    double elapsedMs = 0;
    double bestSoFar = -HUGE_VAL;
    for (int index = 0; index < epochs; ++index) {
        onEpoch(index);
        if (objective.kind == Objective::Kind::Links && index > 0) {
            redrawUnlinked(pairs, problem.dataset->graph, pairSeeds.next());
            program.setTrainingPairs(pairs);
        }
        const PassResult step = program.runPass({.cancellation = &cancellation});
        elapsedMs += step.milliseconds;
        const FloatTable output{problem.model.operators.back().width, program.predict(cancellation)};
        const Epoch epoch{.elapsedMs = elapsedMs,
                          .loss = std::isfinite(step.loss) ? std::optional(step.loss) : std::nullopt,
                          .trainingScore = scoreOf(objective, output, Part::Training),
                          .validationScore = scoreOf(objective, output, Part::Validation),
                          .testScore = scoreOf(objective, output, Part::Test)};
        training.epochs.push_back(epoch);
        // A link's accuracy depends on where zero falls, so links are chosen by their ranking. Of equals, the later
        // wins.
        const std::optional<double> merit = objective.kind == Objective::Kind::Links
                                                ? areaUnderCurve(objective, output, Part::Validation)
                                                : epoch.validationScore;
        if (merit ? direction * *merit >= bestSoFar : bestSoFar == -HUGE_VAL) {
            bestSoFar = merit ? direction * *merit : -HUGE_VAL;
            training.best = index;
            training.testAuc = areaUnderCurve(objective, output, Part::Test);
            training.weights = program.weights();
            training.accuracyByBand = accuracyByBand(objective, output, problem.dataset->graph);
        }
    }
    return training;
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
        readings.setUnavailable(metric::testAccuracy,
                                objective.labels.seeded ? "The labels are invented." : "The test part has no labels.");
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
