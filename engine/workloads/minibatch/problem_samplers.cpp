#include "engine/workloads/minibatch/problem_samplers.h"

#include <algorithm>
#include <memory>
#include <numeric>

namespace gnnscope {
namespace {

SamplerSettings samplerSettingsOf(const Problem& problem)
{
    const Batching batching = problem.batching.value_or(Batching());
    return {problem.objective.trainingRows(), batching.size, batching.fanouts, problem.seed, batching.relationFanouts};
}

} // namespace

std::unique_ptr<Sampler> samplerFor(const Problem& problem, SamplerKind kind)
{
    SamplerSettings settings = samplerSettingsOf(problem);
    if (!problem.predictsLinks() && problem.dataset->types.empty()) {
        return makeSampler(kind, problem.dataset->graph, settings);
    }
    settings.links = problem.predictsLinks() ? &problem.objective.trainingPairs : nullptr;
    settings.negatives = problem.objective.links.negatives;
    settings.byTime = problem.samplesByTime();
    return makeTypedSampler(*problem.dataset, settings);
}

Batch batchToCheck(const Sampler& sampler, std::uint64_t seed)
{
    constexpr std::size_t mostSeeds = 128;
    Sampler::Epoch epoch = sampler.shuffled(Random(seed, "epochs").next());
    epoch.order.resize(std::min(epoch.order.size(), mostSeeds));
    Places places;
    return sampler.sample(epoch, 0, places);
}

bool evaluatesInBatches(const Problem& problem)
{
    constexpr std::int64_t mostNumbers = 1 << 28;
    const auto isHuge = [&](const Operator& op) {
        return isTyped(op.domain) && !isEdges(op.domain) && problem.rowsIn(op.domain) * op.width > mostNumbers;
    };
    return (problem.samplesByTime() && !problem.predictsLinks()) ||
           std::ranges::any_of(problem.model.operators, isHuge);
}

std::unique_ptr<Sampler> evaluationSamplerFor(const Problem& problem)
{
    const NodeType all{.count = problem.dataset->graph.nodeCount()};
    const NodeType& predicted =
        problem.predictedType != none ? problem.dataset->types.ofNodes[problem.predictedType] : all;
    SamplerSettings settings = samplerSettingsOf(problem);
    settings.trainingNodes.resize(predicted.count);
    std::iota(settings.trainingNodes.begin(), settings.trainingNodes.end(), predicted.first);
    settings.byTime = problem.samplesByTime() && !problem.predictsLinks();
    return makeTypedSampler(*problem.dataset, settings);
}

} // namespace gnnscope
