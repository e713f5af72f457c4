#include "engine/distributed/launcher/check_plan.h"

#include "engine/plan/batch_problem.h"
#include "engine/reference/checker.h"
#include "engine/workloads/minibatch/problem_samplers.h"
#include "support/errors.h"
#include "support/quantities.h"

#include <format>
#include <numeric>
#include <unordered_set>

namespace gnnscope {
namespace {

/// Seeded ones among the candidates, as long as all that they depend on stays small. There is at least one.
std::vector<NodeId> nodesToCheck(const Problem& problem, std::span<const NodeId> candidates)
{
    constexpr std::size_t mostSeeds = 128;
    constexpr std::size_t mostTries = 512;
    const Graph& graph = problem.dataset->graph;
    const std::size_t mostReached = std::clamp(graph.nodeCount() / 8, 1000, 50'000);
    const std::vector<int> shuffled =
        Random(problem.seed, "checked nodes").permutation(static_cast<int>(candidates.size()));
    std::vector<NodeId> seeds;
    std::size_t reachedByAll = 0;
    for (std::size_t tried = 0; tried < std::min(shuffled.size(), mostTries) && seeds.size() < mostSeeds; ++tried) {
        const NodeId seed = candidates[shuffled[tried]];
        std::unordered_set<NodeId> reached{seed};
        std::vector<NodeId> frontier{seed};
        for (int hop = hopsOf(problem.model); hop > 0; --hop) {
            for (const NodeId target : std::exchange(frontier, {})) {
                if (reachedByAll + reached.size() <= mostReached) {
                    std::ranges::copy_if(graph.sourcesOf(target), std::back_inserter(frontier),
                                         [&](NodeId source) { return reached.insert(source).second; });
                }
            }
        }
        if (reachedByAll + reached.size() <= mostReached) {
            seeds.push_back(seed);
            reachedByAll += reached.size();
        }
    }
    return seeds.empty() ? std::vector{candidates[shuffled.front()]} : seeds;
}

CheckPlan onSampledNodes(const Problem& whole, bool trains)
{
    Problem problem = whole;
    problem.task = trains ? Task::Train : Task::Infer;
    const Dataset& dataset = *problem.dataset;
    std::vector<NodeId> candidates =
        trains ? problem.objective.trainingRows() : std::vector<NodeId>(dataset.graph.nodeCount());
    if (!trains) {
        std::iota(candidates.begin(), candidates.end(), 0);
    }
    const std::vector<NodeId> seeds = nodesToCheck(problem, candidates);
    const SamplerSettings settings{seeds, static_cast<int>(seeds.size()), std::vector(hopsOf(problem.model), -1)};
    const std::unique_ptr<Sampler> sampler = dataset.types.empty()
                                                 ? makeSampler(SamplerKind::Neighbour, dataset.graph, settings)
                                                 : makeTypedSampler(dataset, settings);
    Places places;
    const Batch batch = sampler->sample(sampler->shuffled(0), 0, places);

    CheckPlan plan{.problem = std::make_shared<const Problem>(BatchProblems(problem).whole(batch)),
                   .subject =
                       std::format("{} and the {} that they depend on", formatCount(std::ssize(seeds), "sampled node"),
                                   formatCount(std::ssize(batch.nodes))),
                   .rows = {batch.nodes.begin(), batch.nodes.begin() + batch.nodesWithin.front()}};
    plan.probe = {.nodes = plan.rows, .lossTerms = plan.problem->objective.trainingCount(), .trains = trains};
    return plan;
}

} // namespace

CheckPlan planCheck(const Problem& problem)
{
    const bool trains = problem.task == Task::Train;
    if (problem.batching) {
        const Batch batch = batchToCheck(*samplerFor(problem, SamplerKind::Neighbour), problem.seed);
        CheckPlan plan{.probe = {.trains = true},
                       .problem = std::make_shared<const Problem>(BatchProblems(problem).whole(batch)),
                       .subject = std::format("a batch of {}", formatCount(std::ssize(batch.nodes), "node")),
                       .rows = std::vector<NodeId>(batch.nodesWithin.front())};
        std::iota(plan.rows.begin(), plan.rows.end(), 0);
        return plan;
    }

    const std::vector<Operator>& operators = problem.model.operators;
    const bool readsOut = std::ranges::count(operators, Domain::Graphs, &Operator::domain) > 0;
    // Batch norm's statistics make each node depend on all, and a link has two ends.
    const bool trainsOnSample = trains && !problem.predictsLinks() &&
                                std::ranges::count(operators, OperatorKind::BatchNorm, &Operator::kind) == 0;
    if (problem.dataset->featuresOnDisk) {
        if (readsOut) {
            throw InputError(
                "a run on a folder of parts is checked on sampled nodes, and a readout depends on all of them. "
                "Add --variant cpu, which reads all the features, or name the graph itself");
        }
        return onSampledNodes(problem, trainsOnSample);
    }
    if (problem.dataset->graph.edgeCount() > Checker::mostEdgesCheckedWhole && !readsOut && trains == trainsOnSample) {
        return onSampledNodes(problem, trains);
    }
    return {.probe = {.trains = trains}};
}

} // namespace gnnscope
