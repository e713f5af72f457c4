#include "engine/plan/batch_problem.h"

#include "engine/graph/feature_rows.h"
#include "engine/graph/relation_degrees.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace gnnscope {

namespace {

std::vector<int> lowestLevels(const Plan& plan, int hops)
{
    std::vector<int> needed(plan.steps.size() + 1);
    std::vector<int> levels(plan.steps.size());
    for (std::size_t value = plan.steps.size(); value > 0; --value) {
        const Step& step = plan.steps[value - 1];
        // The steps of a region run together, on the highest level that any of them needs.
        const Region own = step.region != none
                               ? plan.regions[step.region]
                               : Region{.first = static_cast<int>(value), .last = static_cast<int>(value)};
        int level = std::cmp_equal(value, own.last) ? 0 : levels[value];
        for (int member = own.first; std::cmp_equal(value, own.last) && member <= own.last; ++member) {
            const Step& each = plan.steps[member - 1];
            const bool gathers = each.kind == OperatorKind::Aggregate && each.domain == Domain::Nodes;
            level = std::max(level, std::min(needed[member] + (gathers ? 1 : 0), hops + 1));
        }
        levels[value - 1] = level;
        for (const int read : {step.input, step.other, step.third}) {
            if (read != none) {
                needed[read] = std::max(needed[read], level);
            }
        }
        if (step.addend != none) {
            needed[step.addend] = std::max(needed[step.addend], step.givesOnlyTargets() ? needed[value] : level);
        }
    }
    return levels;
}

/// A level's pairs are not the first of the next one's, and neither are its edges in the order of the relations.
bool sharesPairsAcrossLevels(const Plan& plan, const std::vector<int>& levels)
{
    for (std::size_t index = 0; index < levels.size(); ++index) {
        for (const int read : plan.steps[index].reads()) {
            if (read > 0 && isTyped(plan.steps[read - 1].domain) && levels[read - 1] != levels[index]) {
                return true;
            }
        }
    }
    return false;
}

} // namespace

std::vector<int> levelsOf(const Plan& plan, int hops)
{
    std::vector<int> levels = lowestLevels(plan, hops);
    // Batch norm's statistics must not depend on what is left out.
    if (std::ranges::count(plan.steps, OperatorKind::BatchNorm, &Step::kind) > 0 ||
        sharesPairsAcrossLevels(plan, levels)) {
        std::ranges::fill(levels, hops + 1);
    }
    return levels;
}

std::int64_t gatheredRows(const Plan& plan, std::span<const Problem> levels, std::span<const int> levelOf)
{
    std::int64_t rows = 0;
    for (std::size_t index = 0; index < levelOf.size(); ++index) {
        const Step& step = plan.steps[index];
        if (std::ranges::count(step.reads(), 0) > (step.readsInPlace ? 1 : 0)) {
            rows = std::max(rows, levels[levelOf[index]].rowsIn(Domain::Nodes));
        }
    }
    return rows;
}

Problem problemOfPart(const Problem& whole, Dataset dataset)
{
    Problem part{.dataset = std::make_shared<const Dataset>(std::move(dataset)),
                 .model = {.sizes = whole.model.sizes},
                 .task = Task::Train,
                 .threads = whole.threads,
                 .seed = whole.seed,
                 .learningRate = whole.learningRate,
                 .weightDecay = whole.weightDecay,
                 .everyPair = whole.everyPair};
    part.countRows();
    return part;
}

BatchProblems::BatchProblems(const Problem& whole) : m_whole(whole)
{
    const Graph& graph = whole.dataset->graph;
    for (const Operator& op : whole.model.operators) {
        const Aggregation& how = op.aggregation;
        m_readsEdgeFeatures = m_readsEdgeFeatures || how.factor == EdgeFactor::Features;
        if (how.factor != EdgeFactor::Norm) {
            continue;
        }
        std::vector<double>& degrees = m_degrees.at(how.selfLoops ? 1 : 0);
        if (how.targets() == Domain::TargetPairs && !m_relationDegrees) {
            m_relationDegrees = std::make_shared<const RelationDegrees>(
                graph, whole.dataset->types.ofRows, whole.model.sizes.typeCount(WeightsPer::Relation));
        } else if (how.targets() == Domain::Nodes && degrees.empty()) {
            degrees = how.selfLoops ? weightedDegrees(withSelfLoops(graph)) : weightedDegrees(graph);
        }
    }
}

Dataset BatchProblems::datasetOf(const Batch& batch, NodeId nodes, NodeId targets) const
{
    const Dataset& all = *m_whole.dataset;
    Dataset part{.sampling = {.targets = targets}};
    Graph& graph = part.graph;
    graph.offsets.assign(batch.offsets.begin(),
                         batch.offsets.begin() + std::min<std::int64_t>(targets + 1, std::ssize(batch.offsets)));
    const EdgeIndex count = graph.offsets.back();
    graph.offsets.resize(nodes + 1, count);
    graph.sources.assign(batch.sources.begin(), batch.sources.begin() + count);
    graph.rows.resize(count);
    std::iota(graph.rows.begin(), graph.rows.end(), 0);
    part.sampling.multiplicities.assign(batch.multiplicities.begin(), batch.multiplicities.begin() + count);
    const std::span<const EdgeIndex> edges = std::span(batch.edges).first(count);
    if (!all.graph.weights.empty()) {
        std::ranges::transform(edges, std::back_inserter(graph.weights),
                               [&](EdgeIndex edge) { return all.graph.weights[edge]; });
    }
    if (m_readsEdgeFeatures) {
        FloatTable& table = part.edgeFeatures = {.width = all.edgeFeatures.width};
        for (const EdgeIndex edge : edges) {
            std::ranges::copy(all.edgeFeatures.row(all.graph.row(edge)), std::back_inserter(table.values));
        }
    }
    if (m_whole.model.isTyped()) {
        part.types.ofRows.assign(batch.relations.begin(), batch.relations.begin() + count);
        part.types.ofEachNode.assign(batch.nodeTypes.begin(), batch.nodeTypes.begin() + nodes);
        part.sampling.relationDegrees = m_relationDegrees;
        part.sampling.wholeNodes.assign(batch.nodes.begin(), batch.nodes.begin() + (m_relationDegrees ? nodes : 0));
    }
    for (std::size_t kind = 0; kind < m_degrees.size(); ++kind) {
        std::ranges::transform(std::span(batch.nodes).first(m_degrees.at(kind).empty() ? 0 : nodes),
                               std::back_inserter(part.sampling.degrees.at(kind)),
                               [&](NodeId node) { return m_degrees.at(kind)[node]; });
    }
    return part;
}

Objective BatchProblems::objectiveOf(const Batch& batch, NodeId rows) const
{
    if (const Objective& whole = m_whole.objective; m_whole.predictsLinks()) {
        return {.kind = whole.kind, .width = whole.width, .links = whole.links, .trainingPairs = batch.pairs};
    }
    // Only the seeds count: the other nodes lack some of their neighbours.
    Objective part = m_whole.objective.ofRows(std::span(batch.nodes).first(batch.nodesWithin.front()), rows);
    // The batch's weights are those of a sum over its nodes, and the loss is a mean.
    const auto labelledRows =
        static_cast<float>(part.trainingCount()) / static_cast<float>(std::max(1, part.trainingTargets.width));
    std::ranges::transform(batch.lossWeights, std::back_inserter(part.rowWeights),
                           [&](float weight) { return weight * labelledRows; });
    return part;
}

Problem BatchProblems::level(const Batch& batch, int level) const
{
    const auto within = [&](int hops) {
        return hops < 0 ? 0 : batch.nodesWithin[std::min<std::size_t>(hops, batch.nodesWithin.size() - 1)];
    };
    Problem problem = problemOfPart(m_whole, datasetOf(batch, within(level), within(level - 1)));
    if (level == 0) {
        problem.objective = objectiveOf(batch, within(0));
    }
    return problem;
}

Problem BatchProblems::whole(const Batch& batch) const
{
    const NodeId nodes = batch.nodesWithin.back();
    Dataset dataset = datasetOf(batch, nodes, nodes);
    dataset.features = featureRowsOf(*m_whole.dataset, batch.nodes);
    Problem problem = problemOfPart(m_whole, std::move(dataset));
    problem.model = m_whole.model;
    problem.weights = m_whole.weights;
    problem.task = m_whole.task;
    if (problem.task == Task::Train) {
        problem.objective = objectiveOf(batch, nodes);
    }
    return problem;
}

} // namespace gnnscope
