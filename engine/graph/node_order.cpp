#include "engine/graph/node_order.h"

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

std::vector<NodeId> byFallingOutDegree(const Graph& graph)
{
    std::vector<EdgeIndex> reads(graph.nodeCount());
    for (const NodeId source : graph.sources) {
        ++reads[source];
    }
    std::vector<NodeId> nodes = fileOrder(graph);
    std::ranges::stable_sort(nodes, std::greater(), [&](NodeId node) { return reads[node]; });
    return nodes;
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

std::vector<NodeId> orderNodes(const Graph& graph, NodeOrder order, std::uint64_t seed)
{
    switch (order) {
    case NodeOrder::Degree:
        return byFallingOutDegree(graph);
    case NodeOrder::Rcm:
        return reverseCuthillMcKee(symmetrised(graph));
    case NodeOrder::Shuffle:
        return Random(seed, "node order").permutation(graph.nodeCount());
    case NodeOrder::File:
        break;
    }
    return fileOrder(graph);
}

} // namespace gnnscope
