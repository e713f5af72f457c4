#include "engine/formats/tables/collection.h"

#include "engine/formats/text/names.h"
#include "engine/formats/text/numbers.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {

std::string plainId(std::string_view id)
{
    const std::optional<std::int64_t> number = wholeNumber(id);
    return number ? std::to_string(*number) : std::string(id);
}

std::string qualifiedId(std::string_view graph, std::string_view id)
{
    return std::format("{}:{}", plainId(graph), plainId(id));
}

void qualifyIds(Dataset& dataset)
{
    NodeIds qualified{.qualified = true};
    for (NodeId node = 0; !dataset.ids.qualified && node < std::ssize(dataset.graphOf); ++node) {
        qualified.names.push_back(qualifiedId(dataset.graphIds[dataset.graphOf[node]], dataset.ids.text(node)));
    }
    if (!dataset.ids.qualified) {
        dataset.ids = std::move(qualified);
    }
}

void separateGraphs(const std::vector<int>& graphOf, EdgeList& edges, Dataset& dataset)
{
    using Member = std::pair<int, NodeId>;
    std::vector<Member> members;
    for (EdgeIndex edge = 0; edge < edges.count(); ++edge) {
        members.emplace_back(graphOf[edge], edges.sources[edge]);
        members.emplace_back(graphOf[edge], edges.targets[edge]);
    }
    std::ranges::sort(members);
    members.erase(std::ranges::unique(members).begin(), members.end());
    dataset.graphs = static_cast<int>(dataset.graphIds.size());
    dataset.graphOf.resize(std::max<std::size_t>(members.size(), edges.nodes));
    // Only a table that gives a node's graph can add one to a collection.
    dataset.ids.fromEdges = false;
    if (std::ssize(members) <= edges.nodes) {
        std::ranges::for_each(members, [&](const Member& member) { dataset.graphOf[member.second] = member.first; });
        return;
    }
    NodeIds ids{.qualified = true};
    for (const auto& [graph, node] : members) {
        dataset.graphOf[ids.names.size()] = graph;
        ids.names.push_back(qualifiedId(dataset.graphIds[graph], dataset.ids.text(node)));
    }
    for (EdgeIndex edge = 0; edge < edges.count(); ++edge) {
        for (NodeId* end : {&edges.sources[edge], &edges.targets[edge]}) {
            *end =
                static_cast<NodeId>(std::ranges::lower_bound(members, Member(graphOf[edge], *end)) - members.begin());
        }
    }
    edges.nodes = static_cast<NodeId>(members.size());
    dataset.ids = std::move(ids);
    dataset.assumptions.emplace_back("Ids restart in each graph, so the same id in two graphs is two nodes.");
}

void assignGraphs(const Location& file, const std::vector<std::string>& graphs, const std::vector<int>& order,
                  Dataset& dataset)
{
    NameTable names;
    std::ranges::for_each(dataset.graphIds, [&](const std::string& id) { names.findOrAdd(id); });
    const bool hadGraphs = names.count() > 0;
    dataset.graphOf.resize(order.size());
    for (NodeId node = 0; node < std::ssize(order); ++node) {
        if (order[node] >= 0) {
            dataset.graphOf[node] = names.findOrAdd(plainId(graphs[order[node]]));
        } else if (!hadGraphs) {
            throw file.error(std::format("it gives no graph for the node {}", inQuotes(dataset.ids.text(node))));
        }
    }
    for (NodeId target = 0; target < std::ssize(order); ++target) {
        for (const NodeId source : dataset.graph.sourcesOf(target)) {
            if (dataset.graphOf[source] != dataset.graphOf[target]) {
                throw file.error(std::format("it puts {} and {} into different graphs, but an edge joins them. "
                                             "--node-columns can skip that column",
                                             inQuotes(dataset.ids.text(source)), inQuotes(dataset.ids.text(target))));
            }
        }
    }
    if (names.count() != dataset.graphs) {
        dataset.graphLabels = {};
    }
    dataset.graphIds.assign(names.names().begin(), names.names().end());
    dataset.graphs = names.count();
}

} // namespace gnnscope
