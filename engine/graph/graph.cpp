#include "engine/graph/graph.h"

#include <algorithm>
#include <numeric>

namespace gnnscope {
namespace {

/// A stable counting sort into rows. `forEachEdge(visit)` calls `visit(row, column, weight)`, the same way each time.
template <class ForEachEdge>
Graph gatherRows(NodeId nodes, bool weighted, const ForEachEdge& forEachEdge)
{
    Graph graph;
    graph.offsets.assign(static_cast<std::size_t>(nodes) + 1, 0);
    forEachEdge([&](NodeId row, NodeId, float) { ++graph.offsets[row + 1]; });
    std::partial_sum(graph.offsets.begin(), graph.offsets.end(), graph.offsets.begin());
    graph.sources.resize(graph.edgeCount());
    graph.weights.resize(weighted ? graph.edgeCount() : 0);
    std::vector<EdgeIndex> next = graph.offsets;
    forEachEdge([&](NodeId row, NodeId column, float weight) {
        const EdgeIndex position = next[row]++;
        graph.sources[position] = column;
        if (weighted) {
            graph.weights[position] = weight;
        }
    });
    return graph;
}

void append(Graph& graph, bool weighted, NodeId source, float weight)
{
    graph.sources.push_back(source);
    if (weighted) {
        graph.weights.push_back(weight);
    }
}

} // namespace

Graph buildGraph(const EdgeList& edges)
{
    // Sorting by source and then transposing leaves each row in ascending order, in linear time.
    const bool weighted = !edges.weights.empty();
    return transposed(gatherRows(edges.nodes, weighted, [&](const auto& visit) {
        for (std::size_t edge = 0; edge < edges.sources.size(); ++edge) {
            visit(edges.sources[edge], edges.targets[edge], weighted ? edges.weights[edge] : 1.0F);
        }
    }));
}

Graph transposed(const Graph& graph)
{
    return gatherRows(graph.nodeCount(), !graph.weights.empty(), [&](const auto& visit) {
        for (NodeId target = 0; target < graph.nodeCount(); ++target) {
            for (EdgeIndex edge = graph.offsets[target]; edge < graph.offsets[target + 1]; ++edge) {
                visit(graph.sources[edge], target, graph.weight(edge));
            }
        }
    });
}

Graph symmetrised(const Graph& graph)
{
    const Graph reverse = transposed(graph);
    const bool weighted = !graph.weights.empty();
    Graph result;
    for (NodeId target = 0; target < graph.nodeCount(); ++target) {
        EdgeIndex own = graph.offsets[target];
        NodeId lastOwnSource = -1;
        const auto copyOwnUpTo = [&](NodeId source) {
            for (; own < graph.offsets[target + 1] && graph.sources[own] <= source; ++own) {
                lastOwnSource = graph.sources[own];
                append(result, weighted, lastOwnSource, graph.weight(own));
            }
        };
        for (EdgeIndex edge = reverse.offsets[target]; edge < reverse.offsets[target + 1]; ++edge) {
            copyOwnUpTo(reverse.sources[edge]);
            if (lastOwnSource != reverse.sources[edge]) {
                append(result, weighted, reverse.sources[edge], reverse.weight(edge));
            }
        }
        copyOwnUpTo(graph.nodeCount());
        result.offsets.push_back(std::ssize(result.sources));
    }
    return result;
}

Graph withSelfLoops(const Graph& graph)
{
    const bool weighted = !graph.weights.empty();
    Graph result;
    result.sources.reserve(graph.edgeCount() + graph.nodeCount());
    for (NodeId target = 0; target < graph.nodeCount(); ++target) {
        const EdgeIndex end = graph.offsets[target + 1];
        EdgeIndex edge = graph.offsets[target];
        for (; edge < end && graph.sources[edge] < target; ++edge) {
            append(result, weighted, graph.sources[edge], graph.weight(edge));
        }
        float loopWeight = 1;
        for (; edge < end && graph.sources[edge] == target; ++edge) {
            loopWeight = graph.weight(edge);
        }
        append(result, weighted, target, loopWeight);
        for (; edge < end; ++edge) {
            append(result, weighted, graph.sources[edge], graph.weight(edge));
        }
        result.offsets.push_back(std::ssize(result.sources));
    }
    return result;
}

Graph reordered(const Graph& graph, std::span<const NodeId> order)
{
    const std::vector<NodeId> position = inverted(order);
    return transposed(gatherRows(graph.nodeCount(), !graph.weights.empty(), [&](const auto& visit) {
        for (NodeId target = 0; target < graph.nodeCount(); ++target) {
            for (EdgeIndex edge = graph.offsets[target]; edge < graph.offsets[target + 1]; ++edge) {
                visit(position[graph.sources[edge]], position[target], graph.weight(edge));
            }
        }
    }));
}

std::vector<NodeId> inverted(std::span<const NodeId> order)
{
    std::vector<NodeId> position(order.size());
    for (NodeId index = 0; index < std::ssize(order); ++index) {
        position[order[index]] = index;
    }
    return position;
}

} // namespace gnnscope
