#include "engine/graph/node_order.h"

#include "engine/graph/partition.h"
#include "support/random.h"

#include <algorithm>
#include <numeric>

namespace gnnscope {
namespace {

std::vector<NodeId> fileOrder(const Graph& graph)
{
    std::vector<NodeId> nodes(graph.nodeCount());
    std::iota(nodes.begin(), nodes.end(), 0);
    return nodes;
}

/// Nodes with equal keys keep the file's order.
template <class Key>
std::vector<NodeId> byFalling(const Graph& graph, const std::vector<Key>& keys)
{
    std::vector<NodeId> nodes = fileOrder(graph);
    std::ranges::stable_sort(nodes, std::greater(), [&](NodeId node) { return keys[node]; });
    return nodes;
}

/// Degree-based grouping (Faldu and others, 2019): the groups end at a half, 1, 2 and so on to 32 times the mean.
std::vector<int> hubGroups(const Graph& graph)
{
    constexpr int lastGroup = 7;
    std::vector<int> groups;
    for (const EdgeIndex degree : outDegrees(graph)) {
        int& group = groups.emplace_back(0);
        while (group < lastGroup && 2 * degree * graph.nodeCount() >= graph.edgeCount() << group) {
            ++group;
        }
    }
    return groups;
}

std::vector<NodeId> reverseCuthillMcKee(const Graph& undirected)
{
    const auto byDegree = [&](NodeId node) { return std::pair(undirected.inDegree(node), node); };
    std::vector<NodeId> starts = fileOrder(undirected);
    std::ranges::sort(starts, {}, byDegree);

    std::vector<NodeId> order;
    std::vector<bool> placed(undirected.nodeCount());
    const auto place = [&](NodeId node) {
        if (!placed[node]) {
            placed[node] = true;
            order.push_back(node);
        }
    };
    std::size_t next = 0;
    for (const NodeId start : starts) {
        for (place(start); next < order.size(); ++next) {
            const auto firstNew = std::ssize(order);
            std::ranges::for_each(undirected.sourcesOf(order[next]), place);
            std::ranges::sort(order.begin() + firstNew, order.end(), {}, byDegree);
        }
    }
    std::ranges::reverse(order);
    return order;
}

} // namespace

std::vector<EdgeIndex> outDegrees(const Graph& graph)
{
    std::vector<EdgeIndex> reads(graph.nodeCount());
    for (const NodeId source : graph.sources) {
        ++reads[source];
    }
    return reads;
}

std::vector<NodeId> orderNodes(const Graph& graph, NodeOrder order, std::uint64_t seed)
{
    switch (order) {
    case NodeOrder::Degree:
        return byFalling(graph, outDegrees(graph));
    case NodeOrder::HubGroups:
        return byFalling(graph, hubGroups(graph));
    case NodeOrder::Community:
        return communityOrder(graph, seed);
    case NodeOrder::Gorder:
        return gorder(graph);
    case NodeOrder::Metis: {
        constexpr NodeId nodesInPart = 1024;
        return byFalling(graph, partition(graph, "metis", 1 + (graph.nodeCount() / nodesInPart), seed));
    }
    case NodeOrder::Rcm:
        return reverseCuthillMcKee(symmetrised(graph));
    case NodeOrder::Shuffle:
        return Random(seed, "node order").permutation(graph.nodeCount());
    case NodeOrder::File:
        break;
    }
    return fileOrder(graph);
}

std::vector<NodeId> withinTypes(std::vector<NodeId> order, std::span<const int> typeOfNode)
{
    if (!typeOfNode.empty()) {
        std::ranges::stable_sort(order, {}, [&](NodeId node) { return typeOfNode[node]; });
    }
    return order;
}

} // namespace gnnscope
