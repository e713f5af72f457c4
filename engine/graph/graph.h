#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace gnnscope {

using NodeId = std::int32_t;
using EdgeIndex = std::int64_t;
/// An edge's row in a table that stands beside the graph, such as its features.
using EdgeRow = std::int32_t;

inline constexpr std::int64_t mostNodes = 500'000'000;
/// With a reverse for each edge and a loop for each node, positions still fit the baselines' 32-bit indices.
inline constexpr std::int64_t mostEdges = 800'000'000;
inline constexpr EdgeRow noRow = -1;

/// Edges in any order. An edge carries data from its source to its target.
struct EdgeList {
    NodeId nodes = 0;
    std::vector<NodeId> sources;
    std::vector<NodeId> targets;
    std::vector<float> weights; ///< empty if every edge weighs 1
    std::vector<EdgeRow> rows;  ///< empty if no table goes with the edges

    EdgeIndex count() const { return std::ssize(sources); }

    void add(NodeId source, NodeId target)
    {
        sources.push_back(source);
        targets.push_back(target);
    }

    /// Edge i gets row i.
    void numberRows();
    /// Adds the reverse of every edge but a loop, with the same row and its weight times `sign`.
    void mirror(float sign = 1);
};

/// Compressed sparse rows, one for each target. A repeated edge stands there repeatedly. A row's sources ascend, except
/// in a sampled batch.
struct Graph {
    std::vector<EdgeIndex> offsets{0};
    std::vector<NodeId> sources;
    std::vector<float> weights; ///< empty if every edge weighs 1
    std::vector<EdgeRow> rows;  ///< empty if no table goes with the edges

    NodeId nodeCount() const { return static_cast<NodeId>(offsets.size() - 1); }
    EdgeIndex edgeCount() const { return offsets.back(); }
    EdgeIndex inDegree(NodeId target) const { return offsets[target + 1] - offsets[target]; }
    float weight(EdgeIndex edge) const { return weights.empty() ? 1.0F : weights[edge]; }
    EdgeRow row(EdgeIndex edge) const { return rows.empty() ? noRow : rows[edge]; }

    std::span<const NodeId> sourcesOf(NodeId target) const
    {
        return std::span(sources).subspan(offsets[target], inDegree(target));
    }

    bool operator==(const Graph&) const = default;
};

/// Repeats keep their order.
Graph buildGraph(const EdgeList& edges, int threads = 1);
EdgeList edgesOf(const Graph& graph);

Graph transposed(const Graph& graph, int threads = 1);

/// Adds a reverse edge, of the same weight and row, for each edge that has none.
Graph symmetrised(const Graph& graph);

/// Exactly one loop on each node. An existing loop keeps its weight (the last one's, as in PyG); a new one weighs 1.
/// No loop has a row. Nodes from `upTo` on get no edges at all.
Graph withSelfLoops(const Graph& graph, NodeId upTo = mostNodes);

/// The sum of the weights into each node.
std::vector<double> weightedDegrees(const Graph& graph);

/// Keeps the first of each repeated edge.
Graph withoutRepeats(const Graph& graph);

/// Node `order[i]` becomes node i.
Graph reordered(const Graph& graph, std::span<const NodeId> order, int threads = 1);
std::vector<NodeId> inverted(std::span<const NodeId> order);

} // namespace gnnscope
