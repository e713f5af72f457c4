#include "engine/graph/feature_rows.h"
#include "engine/temporal/stream_plan.h"
#include "engine/workloads/programs.h"
#include "support/errors.h"
#include "support/text.h"

#include <format>

namespace gnnscope {
namespace {

/// Leaving these out would answer another question than the user's.
void requireSuitableSampling(const Problem& problem, const Variant& variant)
{
    for (const auto& [name, reason] :
         problem.batchesGraphs() ? std::map<std::string, std::string>() : whyNotOn(problem)) {
        if (isOneOf(name, "sampler feature-cache privacy") && variant.value(findOptimization(name)) != switchedOff) {
            throw InputError(
                std::format("variant {}: {} does not apply here. {}", inQuotes(variant.text()), name, reason));
        }
    }
    if (const Tuning tuning = variant.tuning();
        tuning.privacyEpsilon && (tuning.sampler != SamplerKind::Sign || problem.batchesGraphs())) {
        throw InputError(std::format(
            "variant {}: privacy trains on batches of nodes with sampler=sign. Other batches would read the edges",
            inQuotes(variant.text())));
    }
}

} // namespace

Weights Program::decoderWeights(int count)
{
    const Weights all = weights();
    return {all.end() - count, all.end()};
}

void notePairs(Run& run)
{
    std::int64_t pairs = 0;
    for (const RelationFigures& relation : run.relations) {
        pairs += relation.sourcePairs + relation.targetPairs;
    }
    if (!run.relations.empty()) {
        run.metrics.set(metric::pairRows, static_cast<double>(pairs));
    }
}

Problem signProblem(const Problem& problem, std::optional<double> epsilon)
{
    const Dataset& dataset = *problem.dataset;
    const ModelFile propagation{.name = "SIGN",
                                .text = "model propagation(hops = 1):\n"
                                        "    h = x\n"
                                        "    all = x\n"
                                        "    repeat hops:\n"
                                        "        h = sum(edge_norm * source(h))\n"
                                        "        all = concat(all, h)\n"
                                        "    return all\n"};
    const ModelFile mlp{.name = "SIGN",
                        .text = "layer dense(h, width):\n"
                                "    return linear(h, width)\n"
                                "model sign(hidden = 64, dropout = 0):\n"
                                "    return dense(dropout(relu(dense(x, hidden)), dropout), classes)\n"};
    const double hops = epsilon
                            ? problem.privacy.hops
                            : std::max(1.0, static_cast<double>(problem.batching.value_or(Batching()).fanouts.size()));
    const Problem propagating{.dataset = problem.dataset,
                              .model = compileModel(propagation, {{"hops", hops}}, problem.model.sizes),
                              .threads = problem.threads};
    const int width = propagating.model.operators.back().width;
    requireMemory("SIGN's features", 4.0 * width * dataset.graph.nodeCount() * sizeof(float),
                  "Fewer fan-outs would help");

    Problem changed = problem;
    Dataset propagated{.graph = dataset.graph};
    if (epsilon) {
        const Graph distinct = withoutRepeats(dataset.graph);
        const Graph reversed = transposed(distinct);
        changed.privacy.undirected = distinct.offsets == reversed.offsets && distinct.sources == reversed.sources;
        const FloatTable own = firstColumnsOf(dataset.features, problem.model.sizes.ownFeatures());
        propagated.features =
            noisyPropagation(distinct, own, changed.privacy.hops, changed.privacy.noiseFor(*epsilon), problem.seed);
    } else {
        propagated.features = {width, prepareProgram(propagating, Variant("cpu"))->predict(Cancellation())};
    }
    changed.dataset = std::make_shared<const Dataset>(std::move(propagated));
    std::map<std::string, double> settings = problem.model.settings;
    std::erase_if(settings,
                  [](const auto& setting) { return setting.first != "hidden" && setting.first != "dropout"; });
    changed.model = compileModel(mlp, settings, {width, problem.model.sizes.outputs});
    changed.weights = seededWeights(changed.model, problem.seed);
    changed.featureDensity = 1;
    return changed;
}

std::vector<float> predictOnAllData(Problem problem, Weights weights, const Variant& variant,
                                    const Cancellation& cancellation)
{
    problem.task = Task::Infer;
    problem.batching.reset();
    problem.everyPair = false;
    problem.weights = std::move(weights);
    Variant onOwnKernels = variant.withBackend(Variant("cpu").backend());
    onOwnKernels.set(findOptimization("compact-pairs"), "on");
    return makeFullGraphProgram(std::make_shared<const Problem>(std::move(problem)), onOwnKernels)
        ->predict(cancellation);
}

std::map<std::string, std::string> whyNotOn(const Problem& problem)
{
    if (problem.stream) {
        return whyNotOnStream(problem);
    }
    std::map<std::string, std::string> reasons;
    if (!problem.module) {
        reasons.emplace("cache-norm", "Generated code always works out the normalization once.");
    }
    if (problem.model.isTyped()) {
        reasons.emplace("hoist", "It cannot take apart weights that differ from relation to relation.");
    } else {
        for (const char* name : {"group-relations", "compact-pairs"}) {
            reasons.emplace(name, "This is for a model with weights for each type, on a typed graph.");
        }
    }
    if (problem.batching && !problem.batchesGraphs() && (problem.predictsLinks() || !problem.dataset->types.empty())) {
        reasons.emplace("sampler", "Only neighbour sampling knows relations and links.");
        reasons.emplace("privacy", "It is for the labels of nodes, on a graph with one relation.");
    }
    for (const char* name : {"feature-cache", "cache-percent"}) {
        if (problem.samplesByTime()) {
            reasons.emplace(
                name, "Sampling by time brings a node into a batch several times, which a cache does not expect.");
        }
    }
    if (problem.batchesGraphs()) {
        reasons.emplace(
            "ranks",
            "Ranks share sampled batches of nodes or links, and not batches of whole graphs. Use --task train.");
    }
    for (const Optimization& optimization : allOptimizations()) {
        if (problem.batchesGraphs() && optimization.tasks == "minibatch") {
            reasons.emplace(optimization.name,
                            "A batch of whole graphs samples nothing, and reads each node once in an epoch.");
        }
    }
    return reasons;
}

std::unique_ptr<Program> prepareProgram(const Problem& problem, const Variant& variant)
{
    const Tuning tuning = variant.tuning();
    // Without an owner, unless the variant changes it.
    std::shared_ptr<const Problem> own(std::shared_ptr<void>(), &problem);
    if (problem.stream || problem.task == Task::Search) {
        return (problem.stream ? makeStreamProgram : makeSearchProgram)(own, variant);
    }
    requireSuitableSampling(problem, variant);
    if (needsMorePairs(problem, tuning)) {
        own = std::make_shared<const Problem>(withEveryPair(problem));
    }
    if (tuning.sampler == SamplerKind::Sign && !problem.batchesGraphs()) {
        own = std::make_shared<const Problem>(signProblem(*own, tuning.privacyEpsilon));
    }
    if (tuning.maxK > 0) {
        own = std::make_shared<const Problem>(withMaxK(*own, tuning.maxK));
    }
    if (problem.batchesGraphs()) {
        return makeGraphBatchProgram(own, variant);
    }
    return problem.batching ? makeMinibatchProgram(own, variant) : makeFullGraphProgram(own, variant);
}

} // namespace gnnscope
