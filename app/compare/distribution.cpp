#include "app/compare/distribution.h"

#include "engine/graph/partition.h"
#include "engine/plan/operator_index.h"
#include "engine/runtime/cost.h"

namespace gnnscope {
namespace {

/// What a machine must get of each node in its halo before the step can run.
double bytesOfHaloRow(const Step& step, const Plan& plan, const Problem& problem, const Tuning& tuning)
{
    const Relation relation = step.aggregation.relation;
    if (step.kind != OperatorKind::Aggregate || (relation != Relation::Neighbours && relation != Relation::SourceOf)) {
        return 0;
    }
    if (step.inputKeep > 0) {
        return step.inputKeep * (sizeof(float) + 1.0);
    }
    // Attention also reads the source's part of the score, unless that is the value itself or lies on the edges.
    const int other = step.attention && step.other != step.input && step.third != none ? step.other : none;
    const int scoreWidth =
        other == none ? 0 : (other == 0 ? problem.model.sizes.features : plan.steps[other - 1].width);
    return (step.inputWidth + scoreWidth) *
           (step.sumsNeighbours() && (tuning.walk.bfloat16 || tuning.mixedPrecision) ? 2.0 : 4.0);
}

} // namespace

std::vector<Partitioning> partitionEveryWay(const Problem& problem, int parts)
{
    const Graph& graph = problem.dataset->graph;
    std::vector<Partitioning> all;
    for (const std::string_view method : partitionMethods) {
        all.push_back(countPartitioning(graph, partition(graph, method, parts, problem.seed), parts));
        all.back().method = method;
    }
    return all;
}

void noteDistribution(const Problem& problem, const WhatIf& whatIf, const Partitioning& partitioning, Run& run)
{
    const Graph& graph = problem.dataset->graph;
    const auto edges = static_cast<double>(std::max<EdgeIndex>(graph.edgeCount(), 1));
    const double edgeShare = static_cast<double>(partitioning.mostEdges) / edges;
    const double nodeShare = static_cast<double>(partitioning.mostNodes) / graph.nodeCount();
    run.metrics.set(metric::cutShare, static_cast<double>(partitioning.cutEdges) / edges);
    run.metrics.set(metric::haloNodes, static_cast<double>(partitioning.haloNodes));
    run.metrics.set(metric::partImbalance, graph.edgeCount() > 0 ? edgeShare * whatIf.parts : 1);

    const Variant variant(run.variant);
    if (variant.backend().isFramework()) {
        for (const Metric* unknown : {&metric::exchangedBytes, &metric::distributedTime}) {
            run.metrics.setUnavailable(*unknown, "A framework orders its operators in its own way.");
        }
        return;
    }
    const Tuning tuning = variant.tuning();
    const Plan plan = makePlan(tuning.maxK > 0 ? withMaxK(problem, tuning.maxK) : problem, variant);
    const OperatorIndex index(problem);
    double rowBytes = 0;
    for (const Step& step : plan.steps) {
        const double bytes = bytesOfHaloRow(step, plan, problem, tuning);
        for (const int op : {index.forward(step), step.inputNeedsGradient ? index.backward(step) : none}) {
            if (bytes > 0 && op != none) {
                run.operators[op].metrics.set(metric::exchangedBytes,
                                              bytes * static_cast<double>(partitioning.haloNodes));
                rowBytes += bytes;
            }
        }
    }
    run.metrics.set(metric::exchangedBytes, rowBytes * static_cast<double>(partitioning.haloNodes));

    // Aggregations shrink with the busiest machine's edges, and the rest with its nodes.
    double wholeMs = 0;
    double busiestMs = 0;
    for (const OperatorRecord& op : run.operators) {
        const double milliseconds = op.metrics.value(metric::operatorTime).value_or(0);
        wholeMs += milliseconds;
        busiestMs +=
            milliseconds * (op.group == OperatorGroup::Aggregate && graph.edgeCount() > 0 ? edgeShare : nodeShare);
    }
    // A ring's all-reduce sends nearly every gradient twice.
    const double gradientBytes =
        problem.task == Task::Train
            ? 2.0 * sizeof(float) * static_cast<double>(parameterCount(problem)) * (whatIf.parts - 1) / whatIf.parts
            : 0;
    const double linkMs =
        ((rowBytes * static_cast<double>(partitioning.largestHalo)) + gradientBytes) * 8 / whatIf.linkGigabits / 1e6;
    run.metrics.set(metric::distributedTime,
                    (run.metrics.value(metric::medianTime).value_or(0) * busiestMs / wholeMs) + linkMs);
}

} // namespace gnnscope
