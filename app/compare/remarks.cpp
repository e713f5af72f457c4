#include "app/compare/remarks.h"

#include "app/compare/preparation.h"
#include "engine/frameworks/user_module.h"
#include "support/quantities.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

struct FlagUse {
    std::string_view name;
    bool differs; ///< from its default, as an experiment or the window may have set it
    bool acts;
    std::string_view purpose;
};

std::vector<FlagUse> flagUses(const Request& request, const Problem& problem, const std::vector<Variant>& variants)
{
    const Workload& workload = request.workload;
    const Workload usual;
    const bool hasModel = problem.task != Task::Search;
    const bool trains = problem.task == Task::Train;
    const bool addsReadout = std::ranges::count(problem.model.parameters, "head.weight", &ParameterShape::key) > 0 &&
                             problem.model.operators.back().domain == Domain::Graphs;
    const auto anyVariant = [&](const auto& test) { return std::ranges::any_of(variants, test); };
    const bool anyFramework = anyVariant([](const Variant& each) { return each.backend().isFramework(); });
    const bool anyTiles = anyVariant([](const Variant& each) { return each.tuning().tiling.leastFill.has_value(); });
    const bool anySimulated = anyVariant([](const Variant& each) { return each.backend().isOwnCpu(); });
    constexpr std::string_view ofModels = "a model, and a search runs none";
    return {
        {"--model", false, hasModel, ofModels},
        {"--set", false, hasModel, ofModels},
        {"--weights", !workload.weightsFile.empty(), hasModel, ofModels},
        {"--predict", false, hasModel, ofModels},
        {"--decoder", !workload.decoder.empty(), problem.predictsLinks() || problem.objective.links.parameters > 0,
         "predicting links with a static model"},
        {"--negatives", workload.negatives != usual.negatives, problem.predictsLinks() && trains,
         "training a static model to predict links"},
        {"--inverse-relations", workload.inverseRelations.value_or(false),
         problem.dataset->types.ofEdges.size() > 1 && hasModel, "a static model on a typed graph"},
        {"--fanouts-of", !workload.fanoutsOf.empty(), problem.batching && !problem.batchesGraphs(), "sampled batches"},
        {"--features", false, hasModel, ofModels},
        {"--labels", false, hasModel, ofModels},
        {"--classes", false, hasModel && !problem.stream, "a static model"},
        {"--events", workload.events > 0, problem.stream != nullptr, "a temporal model"},
        {"--batch-size", workload.batchSize.has_value(), problem.batching || problem.stream,
         "the task minibatch and temporal models"},
        {"--fanouts", workload.fanouts != usual.fanouts, problem.batching && !problem.batchesGraphs(),
         problem.batchesGraphs() ? "batches of nodes" : "the task minibatch"},
        {"--learning-rate", workload.learningRate.has_value(), trains, "training"},
        {"--weight-decay", workload.weightDecay.has_value(), trains, "training"},
        {"--target-accuracy", workload.targetAccuracy > 0, workload.epochs > 0, "training with --epochs"},
        {"--readout", workload.readout != usual.readout, addsReadout,
         "predicting graphs with a model that returns nodes"},
        {"--partition", false, request.whatIf.parts > 0, "--parts, and a variant with ranks takes partition=METHOD"},
        {"--link-speed", false, request.whatIf.parts > 0, "--parts"},
        {"--link-latency", false, request.whatIf.parts > 0, "--parts"},
        {"--hosts", false, anyVariant(hasRanks), "variants with ranks"},
        {"--launcher", false, anyVariant(hasRanks), "variants with ranks"},
        {"--checkpoints", false, workload.epochs > 0, "training with --epochs"},
        {"--groups", false, trains && !problem.stream && (workload.epochs > 0 || problem.batching),
         "training a static model with --epochs, or its feature cache"},
        {"--delta", false, anyVariant([](const Variant& each) { return each.tuning().privacyEpsilon.has_value(); }),
         "variants with privacy"},
        {"--watts", false, workload.epochs > 0, "training with --epochs"},
        {"--carbon-intensity", false, workload.epochs > 0, "training with --epochs"},
        {"--price", false, workload.epochs > 0, "training with --epochs"},
        {"--gpu-model", false, anyTiles, "variants with tiles"},
        {"--caches", false, anySimulated, "our own kernels on the CPU"},
        {"--python", false, anyFramework || problem.module, "the back ends pyg and dgl"},
        {"--time-limit", false, request.rounds == 0, "rounds whose number --rounds does not fix"},
    };
}

void noteIdleFlags(const Request& request, const Problem& problem, const std::vector<Variant>& variants,
                   std::vector<std::string>& notes)
{
    const auto given = [&](std::string_view flag) { return request.givenFlags.contains(std::string(flag)); };
    for (const FlagUse& flag : flagUses(request, problem, variants)) {
        if (!flag.acts && (flag.differs || given(flag.name))) {
            notes.push_back(std::format("{} has no effect here: it is for {}.", flag.name, flag.purpose));
        }
    }
    if (problem.batching && !problem.batchesGraphs() && given("--fanouts") &&
        problem.batching->fanouts.size() < request.workload.fanouts.size()) {
        notes.push_back(std::format("The model looks {} far, so the --fanouts after that have no effect.",
                                    formatCount(std::ssize(problem.batching->fanouts), "hop")));
    }
}

void noteUnreadData(const Problem& problem, std::vector<std::string>& notes)
{
    const auto reads = [&](EdgeFactor factor) {
        return std::ranges::any_of(problem.model.operators,
                                   [&](const Operator& op) { return op.aggregation.factor == factor; });
    };
    const Dataset& dataset = *problem.dataset;
    if (dataset.edgeFeatures.width > 0 && !reads(EdgeFactor::Features)) {
        notes.push_back(std::format("The edges have {} (edge_attr), which the model {} never reads.",
                                    formatCount(dataset.edgeFeatures.width, "feature"), problem.model.name));
    }
    if (!dataset.graph.weights.empty() && !reads(EdgeFactor::Weight) && !reads(EdgeFactor::Norm)) {
        notes.push_back(std::format("The edges have weights, which the model {} never reads.", problem.model.name));
    }
}

void noteUnlikeFigures(const Problem& problem, const std::vector<Variant>& variants, std::vector<std::string>& notes)
{
    const auto isFramework = [](const Variant& variant) { return variant.backend().isFramework(); };
    if (std::ranges::any_of(variants, isFramework) && !std::ranges::all_of(variants, isFramework)) {
        notes.emplace_back("The peak memory of PyG and DGL is their process's resident memory. That of the other "
                           "variants counts only their tensors, so the two cannot be compared.");
    }
    const Backend& baseline = variants.front().backend();
    if (problem.stream || baseline.implementation == Implementation::OwnKernels) {
        return;
    }
    const auto sparse = std::ranges::find_if(variants, [&](const Variant& variant) {
        return variant.modelChange().empty() &&
               std::ranges::any_of(makePlan(problem, variant).steps, &Step::sparseInput);
    });
    if (sparse != variants.end()) {
        notes.push_back(std::format("Only {} of the features are not zero. {} stores only those, which {} cannot, so "
                                    "much of its lead may come from that. Add sparse-features=off to see the rest.",
                                    formatShare(problem.featureDensity), sparse->text(), baseline.name));
    }
}

} // namespace

std::vector<std::string> remarksOn(const Request& request, const Problem& problem, const std::vector<Variant>& variants)
{
    std::vector<std::string> notes;
    noteIdleFlags(request, problem, variants, notes);
    for (const Variant& variant : variants) {
        for (const Optimization& each : allOptimizations()) {
            if (each.needs == "ranks" && variant.value(each) != switchedOff && !hasRanks(variant)) {
                notes.push_back(
                    std::format("{} has no effect in {}: it is for a variant with ranks.", each.name, variant.text()));
            }
        }
    }
    const bool isUntranslated = problem.module && !problem.module->obstacle.empty();
    if (problem.task != Task::Search && !isUntranslated) {
        noteUnreadData(problem, notes);
        noteUnlikeFigures(problem, variants, notes);
    }
    return notes;
}

} // namespace gnnscope
