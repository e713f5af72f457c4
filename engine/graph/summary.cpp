#include "engine/graph/summary.h"

#include "engine/graph/completion.h"
#include "support/quantities.h"

#include "engine/graph/cohesion.h"
#include <algorithm>
#include <cmath>
#include <format>
#include <functional>

namespace gnnscope {
namespace {

void countIntoBand(std::vector<DegreeBand>& bands, EdgeIndex degree)
{
    const std::size_t band = bandOf(degree);
    while (bands.size() <= band) {
        const std::int64_t limit = std::int64_t{1} << bands.size();
        bands.push_back({.lowest = limit / 2, .highest = limit - 1});
    }
    ++bands[band].nodes;
    bands[band].edges += degree;
}

/// Those of the graphs, else of the nodes, else of the events or a typed graph's edges.
const Labels& labelsToDescribe(const Dataset& dataset)
{
    if (!dataset.graphLabels.empty()) {
        return dataset.graphLabels;
    }
    for (const NodeType& type : dataset.types.ofNodes) {
        if (!type.labels.empty()) {
            return type.labels;
        }
    }
    const bool ofEdges = dataset.nodeLabels.empty() && (!dataset.events.times.empty() || !dataset.types.empty());
    return ofEdges ? dataset.edgeLabels : dataset.nodeLabels;
}

void describeTypes(const Dataset& dataset, GraphSummary& summary)
{
    const Types& types = dataset.types;
    for (const NodeType& type : types.ofNodes) {
        const bool isOnly = types.ofNodes.size() == 1;
        const FloatTable& features = isOnly ? dataset.features : type.features;
        const Labels& labels = isOnly ? dataset.nodeLabels : type.labels;
        summary.nodeTypes.push_back(
            {type.name, type.count, features.width - features.oneHotWidth, labels.classes, labels.targets.width});
        summary.nodeFeatures = std::max(summary.nodeFeatures, summary.nodeTypes.back().features);
        summary.inputWidth = std::max(summary.inputWidth, features.width);
    }
    for (const EdgeType& type : types.ofEdges) {
        const int features = std::max(summary.edgeFeatures, type.features.width - type.features.oneHotWidth);
        summary.edgeTypes.push_back({type.source, type.relation, type.target, 0, features});
    }
    for (const int type : types.ofRows) {
        ++summary.edgeTypes[type].edges;
    }
}

/// In a typed graph, two nodes that several relations join make no repeat.
EdgeIndex countRepeatsWithinTypes(const Dataset& dataset)
{
    const Graph& graph = dataset.graph;
    EdgeIndex repeats = 0;
    std::vector<std::pair<NodeId, int>> arrivals;
    for (NodeId target = 0; target < graph.nodeCount(); ++target) {
        arrivals.clear();
        for (EdgeIndex edge = graph.offsets[target]; edge < graph.offsets[target + 1]; ++edge) {
            arrivals.emplace_back(graph.sources[edge], dataset.types.ofRows[graph.rows[edge]]);
        }
        std::ranges::sort(arrivals);
        repeats += std::ssize(std::ranges::unique(arrivals));
    }
    return repeats;
}

void describeTables(const Dataset& dataset, const GraphChoice& choice, GraphSummary& summary)
{
    const Completion completion = completionOf(dataset, choice);
    summary.edgeInputWidth = dataset.edgeFeatures.width;
    summary.attributeWidths = nodeAttributeWidths(dataset);
    summary.inputWidth = dataset.features.width + completion.features;
    summary.nodeFeatures =
        dataset.features.width - dataset.features.oneHotWidth + (choice.features > 0 ? completion.features : 0);
    summary.edgeFeatures = dataset.edgeFeatures.width - dataset.edgeFeatures.oneHotWidth;
    const Labels& labels = labelsToDescribe(dataset);
    summary.classes = labels.classes == 0 && choice.classes > 0 ? completion.classes : labels.classes;
    summary.targets = labels.targets.width;
    for (const Part part : {Part::Training, Part::Validation, Part::Test}) {
        if (!labels.split.empty()) {
            summary.split.push_back(std::ranges::count(labels.split, part));
        }
    }
    std::ranges::copy_if(std::array{completion.featureNote, completion.classNote},
                         std::back_inserter(summary.assumptions), std::not_fn(&std::string::empty));
    std::ranges::copy(completion.warnings, std::back_inserter(summary.warnings));
}

} // namespace

GraphSummary summarise(const Dataset& dataset, const GraphChoice& choice, int threads)
{
    const Graph& graph = dataset.graph;
    const Graph reverse = transposed({.offsets = graph.offsets, .sources = graph.sources}, threads);
    const std::vector<Time>& times = dataset.events.times;
    GraphSummary summary{.title = dataset.title,
                         .format = dataset.format,
                         .nodes = graph.nodeCount(),
                         .edges = graph.edgeCount(),
                         .graphs = dataset.graphs,
                         .events = std::ssize(times),
                         .firstTime = times.empty() ? "" : times.front().text(),
                         .lastTime = times.empty() ? "" : times.back().text(),
                         .symmetric = graph.offsets == reverse.offsets && graph.sources == reverse.sources,
                         .weighted = !graph.weights.empty(),
                         .cohesion = cohesionOf(graph),
                         .assumptions = dataset.assumptions,
                         .warnings = dataset.warnings};
    describeTables(dataset, choice, summary);
    describeTypes(dataset, summary);
    for (NodeId target = 0; target < graph.nodeCount(); ++target) {
        NodeId previous = -1;
        for (const NodeId source : graph.sourcesOf(target)) {
            summary.distinctEdges += source != previous ? 1 : 0;
            summary.selfLoops += source != previous && source == target ? 1 : 0;
            previous = source;
        }
        summary.isolatedNodes += graph.inDegree(target) + reverse.inDegree(target) == 0 ? 1 : 0;
        summary.largestInDegree = std::max(summary.largestInDegree, graph.inDegree(target));
        countIntoBand(summary.degrees, graph.inDegree(target));
    }
    const EdgeIndex repeats =
        dataset.types.empty() ? summary.edges - summary.distinctEdges : countRepeatsWithinTypes(dataset);
    if (repeats > 0 && summary.events == 0) {
        summary.warnings.push_back(std::format("The graph has {}. Repeats are kept and count each time, as in PyG.",
                                               formatCount(repeats, "repeated edge")));
    }
    return summary;
}

AdjacencyPicture pictureOf(const Graph& graph, std::span<const NodeId> position)
{
    constexpr NodeId largestSide = 256;
    const std::int64_t nodes = graph.nodeCount();
    const std::int64_t side = std::min(graph.nodeCount(), largestSide);
    std::vector<EdgeIndex> cells(side * side);
    for (NodeId target = 0; target < nodes; ++target) {
        for (const NodeId source : graph.sourcesOf(target)) {
            ++cells[(position[target] * side / nodes * side) + (position[source] * side / nodes)];
        }
    }
    // The scale depends on the edge count alone, so that the pictures of different orders can be compared. The darkest
    // shade is that of a diagonal which holds every edge.
    return shadedPicture(cells, static_cast<int>(side),
                         side == nodes ? 1 : static_cast<double>(graph.edgeCount()) / static_cast<double>(side));
}

void describeOrder(const Graph& graph, std::span<const NodeId> position, Run& run)
{
    run.adjacency = pictureOf(graph, position);
    run.metrics.set(metric::edgeSpan, meanEdgeSpan(graph, position));
    for (NodeId node = 0; node < graph.nodeCount(); ++node) {
        const std::size_t band = bandOf(graph.inDegree(node));
        run.bands.resize(std::max(run.bands.size(), band + 1));
        run.bands[band].messages += graph.inDegree(node);
    }
}

double meanEdgeSpan(const Graph& graph, std::span<const NodeId> position)
{
    std::int64_t total = 0;
    for (NodeId target = 0; target < graph.nodeCount(); ++target) {
        for (const NodeId source : graph.sourcesOf(target)) {
            total += std::abs(position[source] - position[target]);
        }
    }
    return static_cast<double>(total) / static_cast<double>(std::max<EdgeIndex>(graph.edgeCount(), 1));
}

} // namespace gnnscope
