#include "app/compare/trade_offs.h"

#include "engine/frameworks/user_module.h"
#include "engine/graph/damage.h"
#include "engine/plan/model_data.h"
#include "engine/plan/scores.h"
#include "profiling/trade_off_metrics.h"
#include "support/quantities.h"

#include <format>

namespace gnnscope {
namespace {

constexpr double usualDamage = 0.1;

/// Whether our own kernels can score those weights on other data.
bool canBeDamaged(const Problem& problem, const Training& training)
{
    const Objective::Kind kind = problem.objective.kind;
    const bool hasAccuracy = (kind == Objective::Kind::Classes || kind == Objective::Kind::Flags) &&
                             training.epochs[training.best].testScore;
    return hasAccuracy && !problem.stream && !problem.dataset->featuresOnDisk && !training.weights.empty() &&
           (!problem.module || problem.module->obstacle.empty());
}

/// Keeps what changes the model or its numbers, and runs it in this process.
Variant forScoring(const Variant& variant)
{
    Variant scoring = variant.withBackend(Variant("cpu").backend());
    for (const Optimization& each : allOptimizations()) {
        const bool trainsOtherModel =
            each.name == "privacy" || (each.name == "sampler" && scoring.value(each) == "sign");
        if (each.whyNot(scoring.backend()).empty() && !trainsOtherModel &&
            (!each.changesResults || each.needs == "ranks")) {
            scoring.set(each, each.usualValue(scoring.backend()));
        }
    }
    return scoring;
}

double accuracyOn(Dataset damaged, const Problem& whole, const Variant& variant, const Weights& weights,
                  const Cancellation& cancellation)
{
    Problem problem = whole;
    const std::vector<float>& features = damaged.features.values;
    problem.featureDensity = 1 - (static_cast<double>(std::ranges::count(features, 0.0F)) /
                                  static_cast<double>(std::max<std::size_t>(features.size(), 1)));
    problem.dataset = std::make_shared<const Dataset>(std::move(damaged));
    problem.countRows();
    problem.task = problem.batching ? Task::Train : Task::Infer;
    const std::unique_ptr<Program> program = prepareProgram(problem, forScoring(variant));
    program->resume({.weights = weights});
    return scoreOf(whole.objective, {outputWidthOf(whole), program->predict(cancellation)}, Part::Test).value_or(0);
}

/// The metric is their mean, if every seed has one.
void noteBySeed(const Metric& metric, const std::vector<std::optional<double>>& found, const std::string& whyNot,
                Run& run)
{
    std::vector<double> values;
    for (const std::optional<double>& value : found) {
        if (!value) {
            run.metrics.setUnavailable(metric, whyNot);
            return;
        }
        values.push_back(*value);
    }
    run.metrics.set(metric, meanOf(values));
    run.tradeOffs.bySeed[std::string(metric.key)] = values;
}

template <class Item, class ValueOf>
std::vector<std::optional<double>> eachOf(const std::vector<Item>& items, const ValueOf& valueOf)
{
    std::vector<std::optional<double>> values;
    std::ranges::transform(items, std::back_inserter(values), valueOf);
    return values;
}

std::vector<std::optional<double>> scaled(const std::vector<std::optional<double>>& values,
                                          std::optional<double> factor)
{
    return eachOf(values, [&](std::optional<double> value) {
        return value && factor ? std::optional(*value * *factor) : std::nullopt;
    });
}

void noteCosts(const std::vector<Training>& trainings, std::span<const double> targets, const Tariffs& tariffs,
               Run& run)
{
    constexpr double msInHour = 3.6e6;
    constexpr double joulesInKilowattHour = 3.6e6;
    std::vector<std::optional<double>> passes;
    std::vector<std::optional<double>> milliseconds;
    std::string unreached;
    for (const Training& training : trainings) {
        const double target = targets[passes.size()];
        const auto reached =
            std::ranges::find_if(training.epochs, [&](const Epoch& epoch) { return epoch.validationScore >= target; });
        const bool did = reached != training.epochs.end();
        if (!did) {
            unreached = std::format("{} never reached its target of {} on validation.",
                                    trainings.size() > 1 ? "One seed" : "It", formatShare(target));
        }
        passes.push_back(did ? std::optional<double>(reached - training.epochs.begin() + 1) : std::nullopt);
        milliseconds.push_back(did ? std::optional(reached->elapsedMs) : std::nullopt);
    }
    const auto unless = [&](const auto& given, const char* remedy) { return given ? unreached : std::string(remedy); };
    noteBySeed(metric::meanTimeToAccuracy, milliseconds, unreached, run);

    const std::optional<double> joulesOfPass = run.metrics.value(run.onGpu ? metric::gpuEnergy : metric::energy);
    const auto joules = joulesOfPass ? scaled(passes, joulesOfPass) : scaled(scaled(milliseconds, 1e-3), tariffs.watts);
    const char* noPower = "This machine cannot measure energy. Give its power with --watts.";
    noteBySeed(joulesOfPass ? metric::energyToAccuracy : metric::estimatedEnergyToAccuracy, joules,
               unless(joulesOfPass || tariffs.watts, noPower), run);
    noteBySeed(metric::carbon, scaled(scaled(joules, 1 / joulesInKilowattHour), tariffs.gramsPerKilowattHour),
               tariffs.gramsPerKilowattHour ? unless(joulesOfPass || tariffs.watts, noPower)
                                            : "Give your grid's grams of CO₂ for a kWh with --carbon-intensity.",
               run);
    noteBySeed(metric::cost, scaled(scaled(milliseconds, 1 / msInHour), tariffs.pricePerHour),
               unless(tariffs.pricePerHour, "Give the price of an hour with --price."), run);
}

} // namespace

void judgeModel(const Problem& problem, const Variant& variant, bool withCurves, const Cancellation& cancellation,
                Training& training)
{
    if (problem.groups && !training.predictedClasses.empty()) {
        training.groups = accuracyByGroup(*problem.groups, problem.objective.labels, training.predictedClasses);
    }
    if (!canBeDamaged(problem, training)) {
        return;
    }
    const auto accuracyWith = [&](double droppedEdges, double noise) {
        Dataset damaged = *problem.dataset;
        damaged.graph = withEdgesDropped(damaged.graph, droppedEdges, problem.seed);
        if (noise > 0) {
            damaged.features =
                withNoise(std::move(damaged.features), quantitiesAmongFeatures(problem.model), noise, problem.seed);
        }
        return accuracyOn(std::move(damaged), problem, variant, training.weights, cancellation);
    };
    const double withTenthDropped = accuracyWith(usualDamage, 0);
    training.edgeDropAccuracy = withTenthDropped;
    if (withCurves) {
        const double whole = training.epochs[training.best].testScore.value_or(0);
        DamageCurves curves{.shares = {0, usualDamage},
                            .withEdgesDropped = {whole, withTenthDropped},
                            .withNoisyFeatures = {whole, accuracyWith(0, usualDamage)}};
        for (const double share : {0.25, 0.5, 1.0}) {
            curves.shares.push_back(share);
            curves.withEdgesDropped.push_back(accuracyWith(share, 0));
            curves.withNoisyFeatures.push_back(accuracyWith(0, share));
        }
        training.damage = curves;
    }
}

void noteTradeOffs(const std::vector<Training>& trainings, std::span<const double> targets, const Tariffs& tariffs,
                   Run& run)
{
    noteBySeed(metric::testAccuracy,
               eachOf(trainings, [](const Training& each) { return each.epochs[each.best].testScore; }),
               "The test part has no labels.", run);
    noteBySeed(metric::edgeDropAccuracy, eachOf(trainings, [](const Training& each) { return each.edgeDropAccuracy; }),
               "It needs labels of nodes or graphs, a model that our kernels can run, and all features in memory.",
               run);
    noteBySeed(metric::worstGroupAccuracy,
               eachOf(trainings, [](const Training& each) { return worstAccuracy(each.groups); }),
               trainings.front().groups.empty() ? "It needs classes of nodes."
                                                : std::format("No group has {} test nodes.", fewestTestNodesOfGroup),
               run);
    noteCosts(trainings, targets, tariffs, run);

    run.tradeOffs.damage = trainings.front().damage;
    std::vector<GroupFigures> groups = trainings.front().groups;
    for (std::size_t group = 0; group < std::min(groups.size(), run.tradeOffs.groups.size()); ++group) {
        groups[group].featureHitRate = run.tradeOffs.groups[group].featureHitRate;
    }
    if (!groups.empty()) {
        run.tradeOffs.groups = groups;
    }
}

} // namespace gnnscope
