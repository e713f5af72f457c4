#include "app/findings/estimates.h"

#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace gnnscope {
namespace {

// The shares of the roofs that the tuned kernels reach.
constexpr double ofPeakArithmetic = 0.72;
constexpr double ofCacheBandwidth = 0.55;
constexpr double ofMemoryBandwidth = 0.7;
/// The part of a cache that gathered rows keep, beside the indices and the output.
constexpr double usableShare = 0.5;
constexpr double kernelCallMs = 0.0015;
constexpr double edgeNs = 0.7;

double inputWidthOf(const Subject& subject, const OperatorRecord& op)
{
    return op.inputs.empty() || op.inputs.front() < 0 ? subject.comparison.graph.inputWidth
                                                      : subject.run.operators[op.inputs.front()].width;
}

/// The share of the edges that come from that many of the largest hubs.
double hubShare(const GraphSummary& graph, double rows)
{
    double edges = 0;
    for (const DegreeBand& band : graph.degrees | std::views::reverse) {
        edges += static_cast<double>(band.edges) *
                 std::clamp(rows / std::max(1.0, static_cast<double>(band.nodes)), 0.0, 1.0);
        rows -= static_cast<double>(band.nodes);
    }
    return edges / std::max(1.0, static_cast<double>(graph.edges));
}

/// Of the gathered rows, in a cache that holds that many.
double hitShare(const Subject& subject, Locality locality, double rows)
{
    const GraphSummary& graph = subject.comparison.graph;
    const auto nodes = static_cast<double>(graph.nodes);
    // Scattered among the others, hubs are evicted by them about twice as often.
    const double ofHubs = hubShare(graph, rows >= nodes || locality == Locality::HubsFirst ? rows : rows / 2);
    // The ends of a random edge lie a third of the nodes apart.
    const double ordered = 1 - (3 * subject.run.metrics.value(metric::edgeSpan).value_or(nodes / 3) / nodes);
    const double ofOrder = locality == Locality::Grouped ? graph.cohesion : std::min(ordered, graph.cohesion);
    return std::max(ofHubs, locality == Locality::HubsFirst ? 0 : ofOrder);
}

double streamingMs(const Subject& subject, const Roofs& roofs, double bytes)
{
    const std::vector<CacheLevel>& caches = subject.comparison.machine.caches;
    const bool inCache = !caches.empty() && !roofs.cacheGigabytes.empty() &&
                         (!subject.onWholeGraph() || bytes < usableShare * static_cast<double>(caches.back().bytes));
    return bytes / (inCache ? roofs.cacheGigabytes.back() : roofs.memoryGigabytes) / ofMemoryBandwidth / 1e6;
}

double transformMs(const Subject& subject, const Roofs& roofs, const OperatorRecord& op)
{
    const OperatorRecord& forward = forwardOf(subject.run, op);
    const bool ofFeatures = forward.inputs.empty() || forward.inputs.front() < 0;
    const auto nodes = static_cast<double>(subject.comparison.graph.nodes);
    const double depth = inputWidthOf(subject, forward);
    const double products = &forward == &op || ofFeatures ? 1 : 2;
    const double flops = op.metrics.value(metric::flops).value_or(products * 2 * nodes * depth * forward.width);
    const double bytes = op.metrics.value(metric::leastBytes).value_or(products * 4 * nodes * (depth + forward.width));
    // A sparse product gathers a row of weights for each number that it reads.
    const double density = subject.run.metrics.value(metric::featureDensity).value_or(1);
    constexpr double sparsePenalty = 4;
    const double kept =
        ofFeatures && subject.onWholeGraph() && subject.onCpuLibrary() && density <= 0.1 ? density * sparsePenalty : 1;
    return kept * std::max(flops / roofs.gigaflops / ofPeakArithmetic / 1e6, streamingMs(subject, roofs, bytes));
}

} // namespace

const OperatorRecord& forwardOf(const Run& run, const OperatorRecord& op)
{
    return run.operators[op.forward >= 0 ? op.forward : &op - run.operators.data()];
}

bool touchesEdgeRows(const Run& run, const OperatorRecord& op)
{
    const OperatorRecord& forward = forwardOf(run, op);
    return forward.hasEdgeRows() || std::ranges::any_of(forward.inputs, [&](int input) {
               return input >= 0 && run.operators[input].hasEdgeRows();
           });
}

double gatheredRowBytes(const Subject& subject, const OperatorRecord& op)
{
    double width = forwardOf(subject.run, op).width;
    // A transform may have been moved before it. The counted bytes then tell which of the model's widths it ran at.
    if (const std::optional<double> bytes = op.metrics.value(metric::leastBytes);
        bytes && !touchesEdgeRows(subject.run, op)) {
        const GraphSummary& graph = subject.comparison.graph;
        const double counted =
            (*bytes - (6 * static_cast<double>(graph.edges))) / (8 * static_cast<double>(graph.nodes));
        for (const OperatorRecord& other : subject.run.operators) {
            width =
                other.width > 0 && std::abs(other.width - counted) < std::abs(width - counted) ? other.width : width;
        }
    }
    return width * sizeof(float);
}

double gatherMs(const Subject& subject, const OperatorRecord& op, Locality locality, double rowShare)
{
    const Comparison& comparison = subject.comparison;
    if (!comparison.roofs || !subject.onWholeGraph()) {
        return Subject::timeOf(op);
    }
    const Roofs& roofs = *comparison.roofs;
    const double rowBytes = 64 * std::ceil(std::max(1.0, gatheredRowBytes(subject, op) * rowShare) / 64);
    double served = 0;
    double nsPerByte = 0;
    for (std::size_t level = 1; level < std::min(comparison.machine.caches.size(), roofs.cacheGigabytes.size());
         ++level) {
        const double hits = hitShare(
            subject, locality, usableShare * static_cast<double>(comparison.machine.caches[level].bytes) / rowBytes);
        nsPerByte += std::max(0.0, hits - served) / roofs.cacheGigabytes[level] / ofCacheBandwidth;
        served = std::max(served, hits);
    }
    nsPerByte += (1 - served) / roofs.memoryGigabytes / ofMemoryBandwidth;
    const auto edges = static_cast<double>(comparison.graph.edges);
    return (edges * ((rowBytes * nsPerByte) + (edgeNs / comparison.workload.threads)) / 1e6) +
           streamingMs(subject, roofs, static_cast<double>(comparison.graph.nodes) * rowBytes);
}

double engineMs(const Subject& subject, const OperatorRecord& op)
{
    const std::optional<Roofs>& roofs = subject.comparison.roofs;
    const double bytes = op.metrics.value(metric::leastBytes).value_or(0);
    if (!roofs || op.group == OperatorGroup::Loading || (!subject.onWholeGraph() && !op.metrics.value(metric::flops))) {
        return Subject::timeOf(op);
    }
    const OperatorRecord& forward = forwardOf(subject.run, op);
    if (op.group == OperatorGroup::Transform) {
        return kernelCallMs + transformMs(subject, *roofs, op);
    }
    if (subject.onWholeGraph() && touchesEdgeRows(subject.run, op)) {
        // All of an attention's operators become one kernel, which its sum stands for.
        constexpr double attentionForward = 1.6;
        constexpr double attentionBackward = 3.2;
        return forward.rows == RowSet::Nodes
                   ? gatherMs(subject, op) * (&forward == &op ? attentionForward : attentionBackward)
                   : 0;
    }
    if (op.group == OperatorGroup::Aggregate && subject.onWholeGraph()) {
        return kernelCallMs + gatherMs(subject, op);
    }
    const bool fuses = isOneOf(forward.kind, "bias relu add");
    return fuses && &forward == &op ? 0
                                    : std::min(Subject::timeOf(op), kernelCallMs + streamingMs(subject, *roofs, bytes));
}

double gainOnEngine(const Subject& subject)
{
    return subject.gainFrom(
        subject.sum([&](const OperatorRecord& op) { return Subject::timeOf(op) - engineMs(subject, op); }));
}

} // namespace gnnscope
