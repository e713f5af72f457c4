#pragma once

#include "tests/support/problems.h"

namespace gnnscope {

/// By seed: a path, a star, two cliques apart, or awkward edges. Every other round of those is directed.
inline Problem searchProblem(int seed, NodeId nodeLimit)
{
    Random random(seed, "search problem");
    const NodeId nodes = 4 + random.below(nodeLimit);
    EdgeList edges = seed % 4 == 3 ? awkwardEdges(random, nodes) : EdgeList{.nodes = nodes};
    edges.weights.clear();
    edges.add(0, 1);
    for (NodeId node = 1; node < nodes; ++node) {
        if (seed % 4 < 2) {
            edges.add(seed % 4 == 0 ? node - 1 : 0, node);
        }
        for (int left = seed % 4 == 2 ? 9 : 0; left > 0; --left) {
            edges.add(node, (2 * random.below(nodes / 2)) + (node % 2));
        }
    }
    if (seed / 4 % 2 == 0) {
        edges.mirror();
    }
    Problem problem = problemOf({.graph = buildGraph(edges)}, openModel("gcn"),
                                {.task = "bfs", .seed = static_cast<std::uint64_t>(seed)}, {.features = 1});
    problem.sources.resize(std::min<std::size_t>(problem.sources.size(), 3));
    return problem;
}

/// A seeded kernel for each of the first levels, as the value of `force`.
inline std::string forcedAtRandom(int seed, std::span<const std::string_view> kernels)
{
    Random random(seed, "forced");
    std::map<int, std::string> forced;
    for (int level = 0; level < 8; ++level) {
        forced[level] = kernels[random.below(static_cast<int>(kernels.size()))];
    }
    return optimization::forcedText(forced);
}

} // namespace gnnscope
