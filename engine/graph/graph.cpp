#include "engine/graph/graph.h"

#include <algorithm>
#include <numeric>

namespace gnnscope {
namespace {

/// To a graph that is being made from `like`, and so has weights and rows if that has.
void append(Graph& graph, const Graph& like, NodeId source, float weight, EdgeRow row)
{
    graph.sources.push_back(source);
    if (!like.weights.empty()) {
        graph.weights.push_back(weight);
    }
    if (!like.rows.empty()) {
        graph.rows.push_back(row);
    }
}

void copyEdge(Graph& graph, const Graph& from, EdgeIndex edge)
{
    append(graph, from, from.sources[edge], from.weight(edge), from.row(edge));
}

} // namespace

void EdgeList::numberRows()
{
    rows.resize(count());
    std::iota(rows.begin(), rows.end(), 0);
}

void EdgeList::mirror(float sign)
{
    const EdgeIndex given = count();
    for (EdgeIndex edge = 0; edge < given; ++edge) {
        if (sources[edge] == targets[edge]) {
            continue;
        }
        add(targets[edge], sources[edge]);
        if (!weights.empty()) {
            weights.push_back(sign * weights[edge]);
        }
        if (!rows.empty()) {
            rows.push_back(rows[edge]);
        }
    }
}

EdgeList edgesOf(const Graph& graph)
{
    EdgeList edges{.nodes = graph.nodeCount(), .sources = graph.sources, .weights = graph.weights, .rows = graph.rows};
    edges.targets.reserve(graph.edgeCount());
    for (NodeId target = 0; target < graph.nodeCount(); ++target) {
        edges.targets.insert(edges.targets.end(), graph.inDegree(target), target);
    }
    return edges;
}

Graph transposed(const Graph& graph, int threads)
{
    EdgeList edges = edgesOf(graph);
    edges.sources.swap(edges.targets);
    return buildGraph(edges, threads);
}

Graph symmetrised(const Graph& graph)
{
    const Graph reverse = transposed(graph);
    Graph result;
    for (NodeId target = 0; target < graph.nodeCount(); ++target) {
        EdgeIndex own = graph.offsets[target];
        NodeId lastOwnSource = -1;
        const auto copyOwnUpTo = [&](NodeId source) {
            for (; own < graph.offsets[target + 1] && graph.sources[own] <= source; ++own) {
                lastOwnSource = graph.sources[own];
                copyEdge(result, graph, own);
            }
        };
        for (EdgeIndex edge = reverse.offsets[target]; edge < reverse.offsets[target + 1]; ++edge) {
            copyOwnUpTo(reverse.sources[edge]);
            if (lastOwnSource != reverse.sources[edge]) {
                copyEdge(result, reverse, edge);
            }
        }
        copyOwnUpTo(graph.nodeCount());
        result.offsets.push_back(std::ssize(result.sources));
    }
    return result;
}

Graph withSelfLoops(const Graph& graph, NodeId upTo)
{
    Graph result;
    result.sources.reserve(graph.edgeCount() + graph.nodeCount());
    for (NodeId target = 0; target < std::min(upTo, graph.nodeCount()); ++target) {
        const EdgeIndex end = graph.offsets[target + 1];
        float loopWeight = 1;
        for (EdgeIndex edge = graph.offsets[target]; edge < end && !graph.weights.empty(); ++edge) {
            loopWeight = graph.sources[edge] == target ? graph.weights[edge] : loopWeight;
        }
        EdgeIndex edge = graph.offsets[target];
        for (; edge < end && graph.sources[edge] < target; ++edge) {
            copyEdge(result, graph, edge);
        }
        append(result, graph, target, loopWeight, noRow);
        for (; edge < end; ++edge) {
            if (graph.sources[edge] != target) {
                copyEdge(result, graph, edge);
            }
        }
        result.offsets.push_back(std::ssize(result.sources));
    }
    result.offsets.resize(graph.offsets.size(), std::ssize(result.sources));
    return result;
}

std::vector<double> weightedDegrees(const Graph& graph)
{
    std::vector<double> degrees(graph.nodeCount());
    for (NodeId node = 0; node < graph.nodeCount(); ++node) {
        for (EdgeIndex edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
            degrees[node] += graph.weight(edge);
        }
    }
    return degrees;
}

Graph withoutRepeats(const Graph& graph)
{
    Graph result;
    result.sources.reserve(graph.sources.size());
    for (NodeId target = 0; target < graph.nodeCount(); ++target) {
        for (EdgeIndex edge = graph.offsets[target]; edge < graph.offsets[target + 1]; ++edge) {
            if (edge == graph.offsets[target] || graph.sources[edge] != graph.sources[edge - 1]) {
                copyEdge(result, graph, edge);
            }
        }
        result.offsets.push_back(std::ssize(result.sources));
    }
    return result;
}

Graph reordered(const Graph& graph, std::span<const NodeId> order, int threads)
{
    const std::vector<NodeId> position = inverted(order);
    EdgeList edges = edgesOf(graph);
    for (std::vector<NodeId>* ends : {&edges.sources, &edges.targets}) {
        std::ranges::transform(*ends, ends->begin(), [&](NodeId node) { return position[node]; });
    }
    return buildGraph(edges, threads);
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
