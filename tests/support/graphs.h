#pragma once

#include "engine/graph/graph.h"
#include "support/random.h"

#include <algorithm>
#include <format>
#include <string>

namespace gnnscope {

inline Graph graphOf(NodeId nodes, std::initializer_list<std::pair<NodeId, NodeId>> arrows,
                     std::vector<float> weights = {})
{
    EdgeList edges{.nodes = nodes, .weights = std::move(weights)};
    for (const auto& [source, target] : arrows) {
        edges.add(source, target);
    }
    return buildGraph(edges);
}

/// "3 nodes: 0>1 1>2*0.5", in the order of the rows.
inline std::string textOf(const Graph& graph)
{
    std::string text = std::format("{} nodes:", graph.nodeCount());
    for (NodeId target = 0; target < graph.nodeCount(); ++target) {
        for (EdgeIndex edge = graph.offsets[target]; edge < graph.offsets[target + 1]; ++edge) {
            text += std::format(" {}>{}{}", graph.sources[edge], target,
                                graph.weights.empty() ? "" : std::format("*{}", graph.weights[edge]));
        }
    }
    return text;
}

/// Directed, with a hub, isolated nodes, loops and repeats, and now and then weights or no edges at all.
inline EdgeList awkwardEdges(Random& random, NodeId nodes)
{
    EdgeList edges{.nodes = nodes};
    const NodeId connected = std::max(1, nodes * 3 / 4);
    for (int left = nodes == 0 || random.below(8) == 0 ? 0 : random.below((6 * nodes) + 80); left > 0; --left) {
        const NodeId source = random.below(connected);
        const int kind = random.below(10);
        const NodeId other = kind < 3 ? connected / 2 : random.below(connected);
        for (int copies = kind == 8 ? 2 : 1; copies > 0; --copies) {
            edges.add(source, kind == 9 ? source : other);
        }
    }
    if (random.below(2) == 0) {
        edges.weights.resize(edges.sources.size());
        std::ranges::generate(edges.weights, [&] { return 1.1F + random.within(1); });
    }
    return edges;
}

inline std::vector<float> randomNumbers(Random& random, std::int64_t count)
{
    std::vector<float> numbers(count);
    std::ranges::generate(numbers, [&] { return random.within(1); });
    return numbers;
}

} // namespace gnnscope
