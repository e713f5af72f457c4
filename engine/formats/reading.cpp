#include "engine/formats/reading.h"

#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <ranges>

namespace gnnscope {
namespace {

/// At the peak, while the edges are numbered and sorted.
constexpr double bytesPerEdge = 40;
constexpr double bytesPerNode = 24;

} // namespace

const Location* GraphReading::optionalPart(std::string_view plainName)
{
    const Location* found = findFile(nearby, plainName);
    if (found != nullptr) {
        used.push_back(*found);
    }
    return found;
}

const Location& GraphReading::part(std::string_view plainName, std::string_view format)
{
    if (const Location* found = optionalPart(plainName)) {
        return *found;
    }
    throw file.error(std::format("{} data needs a file named {} beside this one", format, plainName));
}

Graph GraphReading::build(const EdgeList& edges) const
{
    if (edges.nodes == 0) {
        throw file.error("the graph has no nodes");
    }
    declaredNodes(file, edges.nodes, mostEdges);
    requireRoomFor(file, edges.count(), edges.count());
    requireMemory(file.text(), (bytesPerNode * edges.nodes) + (bytesPerEdge / 2 * static_cast<double>(edges.count())));
    return buildGraph(edges, threads);
}

void GraphReading::makeUndirected(Dataset& dataset, std::string_view reason) const
{
    if (choice.asStored) {
        return;
    }
    if (!dataset.types.empty()) {
        dataset.warnings.push_back(std::format("{}, but a typed graph keeps its edges as they are stored.", reason));
        return;
    }
    const EdgeIndex before = dataset.graph.edgeCount();
    dataset.graph = symmetrised(dataset.graph);
    dataset.assumptions.push_back(std::format("{}, which added {}. --as-stored leaves them out.", reason,
                                              formatCount(dataset.graph.edgeCount() - before, "reverse edge")));
}

std::string someOf(const std::vector<std::string>& names)
{
    constexpr std::size_t mostNamed = 12;
    std::vector<std::string> shown;
    std::ranges::transform(names | std::views::take(mostNamed), std::back_inserter(shown), inQuotes);
    return joined(shown, ", ") +
           (names.size() > mostNamed ? std::format(" and {} more", names.size() - mostNamed) : "");
}

NodeId declaredNodes(const Location& file, std::int64_t nodes, EdgeIndex edges)
{
    constexpr std::int64_t mostWithoutEdges = 10'000'000;
    if (nodes > mostNodes) {
        throw file.error(std::format("{} nodes are more than the limit of {}", nodes, formatCount(mostNodes)));
    }
    if (nodes > mostWithoutEdges + (2 * edges)) {
        throw file.error(std::format("it declares {} nodes for {}. The limit is {} nodes beyond two for each edge",
                                     nodes, formatCount(edges, "edge"), formatCount(mostWithoutEdges)));
    }
    return static_cast<NodeId>(nodes);
}

void requireRoomFor(const Location& file, EdgeIndex edges, EdgeIndex before, int extraBytesEach)
{
    constexpr int checkEveryBits = 18;
    if (edges > mostEdges) {
        throw file.error(std::format("it has more edges than the limit of {}", formatCount(mostEdges)));
    }
    if (edges >> checkEveryBits != before >> checkEveryBits) {
        requireMemory(std::format("{}: the first {}", file.text(), formatCount(edges, "edge")),
                      (bytesPerEdge + extraBytesEach) * static_cast<double>(edges));
    }
}

void refuseHeterogeneous(const Location& file, std::string_view evidence)
{
    throw file.error(
        std::format("this data set is heterogeneous: {}. Types are not read from this form. Name the data set's whole "
                    "folder, or save one graph as PyG's HeteroData or as a table with a relation column",
                    evidence));
}

} // namespace gnnscope
