#include "engine/formats/edges/assembly.h"

#include "engine/formats/tables/collection.h"
#include "engine/formats/tables/labels.h"
#include "support/quantities.h"

#include <algorithm>
#include <format>
#include <numeric>

namespace gnnscope {
namespace {

template <class Item>
void permute(std::vector<Item>& items, std::span<const int> order)
{
    const std::vector<Item> before = items;
    for (std::size_t index = 0; index < items.size(); ++index) {
        items[index] = before[order[index]];
    }
}

void sortByTime(EdgeRows& rows, Dataset& dataset)
{
    if (std::ranges::is_sorted(rows.times)) {
        return;
    }
    std::vector<int> order(rows.times.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int event) -> const Time& { return rows.times[event]; });
    permute(rows.times, order);
    permute(rows.edges.sources, order);
    permute(rows.edges.targets, order);
    permute(rows.edges.weights, order);
    permute(rows.undirected, order);
    permute(rows.types.ofRows, order);
    rows.features = gathered(rows.features, order);
    rows.labels = gathered(rows.labels, order);
    for (Attribute& attribute : dataset.attributes) {
        attribute = attribute.ofEdges ? gathered(attribute, order) : attribute;
    }
    dataset.assumptions.emplace_back(
        "The events are not in the order of time, so they are sorted. Ties keep their order.");
}

/// For a file with edges of both kinds. The data set has the graph of those that it lists.
void mirrorSome(EdgeRows& rows, const GraphReading& reading, Dataset& dataset)
{
    EdgeList& edges = rows.edges;
    for (std::size_t edge = 0; edge < rows.undirected.size(); ++edge) {
        if (rows.undirected[edge] &&
            !std::ranges::binary_search(dataset.graph.sourcesOf(edges.sources[edge]), edges.targets[edge])) {
            edges.add(edges.targets[edge], edges.sources[edge]);
            edges.weights.resize(edges.weights.empty() ? 0 : edges.count(),
                                 edges.weights.empty() ? 1 : edges.weights[edge]);
            edges.rows.resize(edges.rows.empty() ? 0 : edges.count(), static_cast<EdgeRow>(edge));
        }
    }
    dataset.assumptions.push_back(std::format("Some edges are undirected, which added {}. --as-stored leaves them out.",
                                              formatCount(edges.count() - dataset.graph.edgeCount(), "reverse edge")));
    dataset.graph = reading.build(edges);
}

} // namespace

void assembleEdges(EdgeRows rows, const GraphReading& reading, Dataset& dataset, bool mirrored)
{
    EdgeList& edges = rows.edges;
    if (!rows.graphOf.empty()) {
        dataset.graphIds = std::move(rows.graphIds);
        separateGraphs(rows.graphOf, edges, dataset);
    }
    sortByTime(rows, dataset);
    dataset.types = std::move(rows.types);
    if (!dataset.types.empty() || !rows.times.empty() || rows.features.width > 0 || !rows.labels.empty() ||
        !rows.labels.split.empty() || std::ranges::any_of(dataset.attributes, &Attribute::ofEdges)) {
        edges.numberRows();
    }
    if (!rows.times.empty()) {
        dataset.events = {.sources = edges.sources, .targets = edges.targets, .times = std::move(rows.times)};
    }
    if (mirrored) {
        edges.mirror();
    }
    dataset.graph = reading.build(edges);
    const auto undirected = std::count(rows.undirected.begin(), rows.undirected.end(), true);
    if (undirected > 0 && (undirected == edges.count() || !dataset.types.empty())) {
        reading.makeUndirected(dataset, "The file calls its edges undirected");
    } else if (undirected > 0 && !reading.choice.asStored) {
        mirrorSome(rows, reading, dataset);
    }
    dataset.edgeFeatures = std::move(rows.features);
    dataset.edgeLabels = std::move(rows.labels);
}

} // namespace gnnscope
