#include "app/findings/work_times.h"

#include "profiling/work_kinds.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

namespace gnnscope {
namespace {

/// In the FLOPs that the processor could do at its roof meanwhile, so that a cost holds on a faster or a slower one.
struct WorkCost {
    std::string_view kind;
    double ofRow = 0;
    double ofNumber = 0;
    double ofTerm = 0; ///< of a product's sums
};

// A least-squares fit, rounded, to the operators' times in 279 runs of the built-in models on ten graphs, with two
// threads and AVX-512. No run had a maximum's own backward pass, which is taken to cost as much as a scatter. The
// widths of scatters and reductions varied too little to tell a row's cost from its numbers', so each has half.
constexpr auto workCosts = std::to_array<WorkCost>({{work::product, 0, 15, 2},
                                                    {work::weightGradient, 0, 26, 2.7},
                                                    {work::sparseProduct, 210, 6},
                                                    {work::gather, 250, 9.5},
                                                    {work::scatter, 1200, 25},
                                                    {work::extreme, 1200, 25},
                                                    {work::score, 1100, 75},
                                                    {work::scoreGradient, 2000, 1300},
                                                    {work::arithmetic, 110, 18},
                                                    {work::function, 0, 35},
                                                    {work::withinRow, 1600, 33},
                                                    {work::acrossRows, 650, 13}});

/// The part of a cache that gathered rows keep, beside the indices and the output.
constexpr double usableShare = 0.5;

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

/// The time that the rows which miss L2, and those which miss every cache, add to a gather. Prefetching hides the rest.
double missesMs(const Subject& subject, const Roofs& roofs, double rows, double rowBytes, Locality locality)
{
    constexpr double exposedOfCache = 0.3;
    constexpr double exposedOfMemory = 0.5;
    const std::vector<CacheLevel>& caches = subject.comparison.machine.caches;
    if (locality == Locality::InCache || caches.size() < 2 || roofs.cacheGigabytes.empty()) {
        return 0;
    }
    const auto missing = [&](const CacheLevel& level) {
        return 1 - hitShare(subject, locality, usableShare * static_cast<double>(level.bytes) / rowBytes);
    };
    const double nsPerByte = (missing(caches[1]) * exposedOfCache / roofs.cacheGigabytes.back()) +
                             (missing(caches.back()) * exposedOfMemory / roofs.memoryGigabytes);
    return rows * rowBytes * nsPerByte / 1e6;
}

} // namespace

double workMs(const Subject& subject, const Roofs& roofs, const WorkItem& item, Locality locality)
{
    constexpr double callMs = 0.008;
    if (item.kind == work::call) {
        return item.rows * callMs;
    }
    if (item.kind == work::read || item.kind == work::write) {
        return item.rows * item.width * sizeof(float) / roofs.memoryGigabytes / 1e6;
    }
    const auto* cost = std::ranges::find(workCosts, item.kind, &WorkCost::kind);
    if (cost == workCosts.end() || item.width <= 0) {
        return 0;
    }
    // A row takes whole cache lines and vectors. Attention's heads lie side by side for many edges.
    constexpr double inLine = 16;
    const bool ofHeads = item.kind == work::score || item.kind == work::scoreGradient;
    const double width = ofHeads ? item.width : inLine * std::ceil(item.width / inLine);
    const double flops = item.rows * (cost->ofRow + (width * (cost->ofNumber + (cost->ofTerm * item.depth))));
    const bool reachesSources = item.kind == work::gather || item.kind == work::scatter || item.kind == work::extreme;
    return (flops / roofs.gigaflops / 1e6) +
           (reachesSources ? missesMs(subject, roofs, item.rows, width * sizeof(float), locality) : 0);
}

} // namespace gnnscope
