#include "app/compare/distribution.h"

#include "engine/distributed/halo_rows.h"
#include "engine/graph/node_order.h"
#include "engine/graph/partition.h"
#include "engine/plan/operator_index.h"
#include "engine/runtime/cost.h"

#include <algorithm>
#include <cmath>

namespace gnnscope {
namespace {

struct LinkModel {
    double latencyMs = 0;
    double gigabits = 1;

    double transferMs(double bytes) const { return latencyMs + (bytes * 8 / gigabits / 1e6); }
    /// Halving and then doubling, which sends nearly every byte twice.
    double allReduceMs(double bytes, int ranks) const
    {
        return (std::ceil(std::log2(ranks)) * 2 * latencyMs) + transferMs(2 * bytes * (ranks - 1) / ranks) - latencyMs;
    }
};

LinkModel linkOf(const Run& run, const WhatIf& whatIf)
{
    return {run.metrics.value(metric::linkLatency).value_or(whatIf.linkMicroseconds / 1e3),
            run.metrics.value(metric::linkSpeed).value_or(whatIf.linkGigabits)};
}

/// Takes a run's measured times apart, and puts them together again for any cut.
class PassModel {
public:
    PassModel(const Problem& problem, const Variant& variant, const Run& run, const LinkModel& link)
        : m_graph(problem.dataset->graph),
          m_tuning(variant.tuning()),
          m_link(link),
          m_measuredOn(run.partitioning),
          m_packMs(run.metrics.value(metric::rankPacking).value_or(0))
    {
        takeComputeTimes(problem, run);
        findExchanges(problem, variant);
    }

    /// For each node of a halo, by operator.
    std::map<int, double> bytesOfRow() const
    {
        std::map<int, double> bytes;
        std::ranges::for_each(m_exchanges, [&](const Exchange& exchange) { bytes[exchange.op] += exchange.rowBytes; });
        return bytes;
    }

    ScalingPoint estimate(const Partitioning& cut) const
    {
        const auto largestHalo = static_cast<double>(cut.largestHalo);
        ScalingPoint point{.ranks = cut.parts};
        for (const Cost& cost : m_operators) {
            point.computeMs += cost.wholeMs * shareOf(cost.scaling, cut);
        }
        double exposedMs = 0;
        double hiddenMs = 0;
        const double innerShare = 1 - (static_cast<double>(cut.cutEdges) / edges());
        for (const Exchange& exchange : cut.parts > 1 ? m_exchanges : std::vector<Exchange>()) {
            const double transferMs = m_link.transferMs(exchange.rowBytes * largestHalo);
            const double sumMs = m_operators[exchange.op].wholeMs * shareOf(Scaling::WithEdges, cut);
            exposedMs += transferMs;
            hiddenMs += exchange.canOverlap ? std::min(transferMs, sumMs * innerShare) : 0;
        }
        if (m_tuning.ranks.staleHalos) {
            exposedMs = std::max(0.0, exposedMs - point.computeMs);
            hiddenMs = 0;
        }
        point.withoutOverlapMs = point.computeMs + exposedMs;
        if (m_measuredOn && m_measuredOn->largestHalo > 0) {
            point.withoutOverlapMs += m_packMs * largestHalo / static_cast<double>(m_measuredOn->largestHalo);
        }
        for (const double bytes : m_allReduces) {
            point.withoutOverlapMs += m_link.allReduceMs(bytes, cut.parts);
        }
        point.withOverlapMs = point.withoutOverlapMs - hiddenMs;
        return point;
    }

private:
    enum class Scaling : std::uint8_t { WithEdges, WithNodes, None };
    struct Cost {
        Scaling scaling = Scaling::WithNodes;
        double wholeMs = 0; ///< on the whole graph
    };
    struct Exchange {
        int op = none;
        double rowBytes = 0;
        bool canOverlap = false;
    };

    double edges() const { return static_cast<double>(std::max<EdgeIndex>(m_graph.edgeCount(), 1)); }

    /// Of the work, on the busiest rank.
    double shareOf(Scaling scaling, const Partitioning& cut) const
    {
        if (scaling == Scaling::WithEdges && m_graph.edgeCount() > 0) {
            return static_cast<double>(cut.mostEdges) / edges();
        }
        return scaling == Scaling::None ? 1 : static_cast<double>(cut.mostNodes) / m_graph.nodeCount();
    }

    void takeComputeTimes(const Problem& problem, const Run& run)
    {
        const Metric& ofOperator = m_measuredOn ? metric::rankCompute : metric::operatorTime;
        double allMs = 0;
        for (const OperatorRecord& op : run.operators) {
            m_operators.push_back({op.group == OperatorGroup::Aggregate ? Scaling::WithEdges : Scaling::WithNodes,
                                   op.metrics.value(ofOperator).value_or(0)});
            allMs += m_operators.back().wholeMs;
        }
        if (problem.task == Task::Train) {
            m_operators[OperatorIndex(problem).update()].scaling = Scaling::None;
        }
        // The operators were timed in passes of their own, so they only divide the time of the rounds.
        const double passMs = run.metrics.value(m_measuredOn ? metric::rankCompute : metric::medianTime).value_or(0);
        for (Cost& cost : m_operators) {
            cost.wholeMs *= passMs / allMs / (m_measuredOn ? shareOf(cost.scaling, *m_measuredOn) : 1);
        }
    }

    void findExchanges(const Problem& problem, const Variant& variant)
    {
        const Model model = m_tuning.maxK > 0 ? withMaxK(problem, m_tuning.maxK).model : problem.model;
        Variant overlapping = variant;
        if (const Optimization& overlap = findOptimization("overlap"); overlap.whyNot(variant.backend()).empty()) {
            overlapping.set(overlap, "on");
        }
        const OperatorIndex index(problem);
        const bool trains = problem.task == Task::Train;
        for (const Step& step : makePlan(model, problem.task, overlapping, factsOnRanks(problem, m_tuning)).steps) {
            if (exchangesHalo(step)) {
                const double sampled = isOnlySummed(step) ? m_tuning.ranks.boundaryPercent / 100.0 : 1;
                const double bytes =
                    sampled * static_cast<double>(bytesOfHaloRow(haloFormatOf(step, m_tuning), step.inputWidth));
                m_exchanges.push_back({index.forward(step), bytes, step.overlapsHalo});
                if (step.inputNeedsGradient) {
                    m_exchanges.push_back({index.backward(step), bytes, step.overlapsHalo});
                }
            } else if (step.lookUp == LookUp::Readout) {
                m_allReduces.insert(m_allReduces.end(), trains ? 2 : 1, 4.0 * step.width * problem.dataset->graphs);
            } else if (step.kind == OperatorKind::BatchNorm && trains) {
                // The count, the mean and the variance, and the gradients of the last two.
                m_allReduces.insert(m_allReduces.end(), 5, 4.0 * step.width);
            }
        }
        if (trains) {
            m_allReduces.push_back(4.0 * static_cast<double>(parameterCount(problem)));
        }
    }

    const Graph& m_graph;
    Tuning m_tuning;
    LinkModel m_link;
    std::optional<Partitioning> m_measuredOn; ///< absent for one process
    double m_packMs;
    std::vector<Cost> m_operators;
    std::vector<Exchange> m_exchanges;
    std::vector<double> m_allReduces; ///< their bytes
};

/// With the cut itself among them. Where they only stand in for its method, they are scaled to meet it.
std::vector<Partitioning> cutsOfCurve(const Graph& graph, const Partitioning& cut, std::span<const Partitioning> scales)
{
    std::vector<Partitioning> cuts{scales.begin(), scales.end()};
    const auto distance = [&](const Partitioning& other) { return std::abs(std::log2(1.0 * other.parts / cut.parts)); };
    if (const auto nearest = std::ranges::min_element(scales, {}, distance);
        cut.method == "metis" && cut.parts > 1 && nearest != scales.end() && nearest->cutEdges > 0) {
        const double factor = static_cast<double>(cut.cutEdges) / static_cast<double>(nearest->cutEdges);
        for (Partitioning& each : cuts) {
            each.cutEdges =
                std::min<std::int64_t>(graph.edgeCount(), std::llround(factor * static_cast<double>(each.cutEdges)));
            each.largestHalo =
                std::min<std::int64_t>(graph.nodeCount(), std::llround(factor * static_cast<double>(each.largestHalo)));
        }
    }
    cuts.push_back({.parts = 1, .mostNodes = graph.nodeCount(), .mostEdges = graph.edgeCount()});
    std::erase_if(cuts, [&](const Partitioning& each) { return each.parts == cut.parts; });
    cuts.push_back(cut);
    std::ranges::sort(cuts, {}, &Partitioning::parts);
    return cuts;
}

/// What an epoch sends depends on its batches, so this goes by the bytes and exchanges that were counted.
double estimateOfEpoch(const Run& run, const LinkModel& link)
{
    const auto value = [&](const Metric& metric) { return run.metrics.value(metric).value_or(0); };
    return value(metric::rankCompute) + value(metric::rankPacking) + (value(metric::networkRounds) * link.latencyMs) +
           link.transferMs(value(metric::networkBytes) / static_cast<double>(run.ranks.size()));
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

std::vector<Partitioning> partitionAtEveryScale(const Problem& problem, const std::string& method)
{
    constexpr int mostRanks = 1024;
    const Graph& graph = problem.dataset->graph;
    const bool standsIn = method == "metis";
    const std::vector<NodeId> positionOf =
        inverted(orderNodes(graph, standsIn ? NodeOrder::Community : NodeOrder::File, problem.seed));
    std::vector<Partitioning> all;
    for (int parts = 2; parts <= std::min(mostRanks, graph.nodeCount()); parts *= 2) {
        const std::vector<int> partAt = partition(graph, standsIn ? "range" : method, parts, problem.seed);
        std::vector<int> partOf(partAt.size());
        std::ranges::transform(positionOf, partOf.begin(), [&](NodeId position) { return partAt[position]; });
        all.push_back(countPartitioning(graph, partOf, parts));
    }
    return all;
}

void noteDistribution(const Problem& problem, const WhatIf& whatIf, const Partitioning& cut,
                      std::span<const Partitioning> scales, Run& run)
{
    const Graph& graph = problem.dataset->graph;
    const auto edges = static_cast<double>(std::max<EdgeIndex>(graph.edgeCount(), 1));
    run.metrics.set(metric::cutShare, static_cast<double>(cut.cutEdges) / edges);
    if (problem.batching) {
        run.metrics.set(metric::distributedTime, estimateOfEpoch(run, linkOf(run, whatIf)));
        return;
    }
    run.metrics.set(metric::haloNodes, static_cast<double>(cut.haloNodes));
    run.metrics.set(metric::partImbalance,
                    graph.edgeCount() > 0 ? static_cast<double>(cut.mostEdges) / edges * cut.parts : 1);
    const Variant variant(run.variant);
    if (variant.backend().isFramework()) {
        for (const Metric* unknown : {&metric::exchangedBytes, &metric::distributedTime}) {
            run.metrics.setUnavailable(*unknown, "A framework orders its operators in its own way.");
        }
        return;
    }

    const PassModel model(problem, variant, run, linkOf(run, whatIf));
    double allBytes = 0;
    for (const auto& [op, rowBytes] : model.bytesOfRow()) {
        run.operators[op].metrics.set(metric::exchangedBytes, rowBytes * static_cast<double>(cut.haloNodes));
        allBytes += rowBytes * static_cast<double>(cut.haloNodes);
    }
    run.metrics.set(metric::exchangedBytes, allBytes);
    const ScalingPoint own = model.estimate(cut);
    run.metrics.set(metric::distributedTime, variant.tuning().ranks.overlap ? own.withOverlapMs : own.withoutOverlapMs);
    std::ranges::transform(cutsOfCurve(graph, cut, scales), std::back_inserter(run.scaling),
                           [&](const Partitioning& each) { return model.estimate(each); });
}

} // namespace gnnscope
