#pragma once

#include "engine/backends/kernel_calls.h"

namespace gnnscope {

/// A graph's arrays in the arena.
class StoredGraph {
public:
    StoredGraph() = default;

    explicit StoredGraph(const Graph& graph)
        : m_offsets(toTensor<EdgeIndex>(graph.offsets)),
          m_sources(toTensor<NodeId>(graph.sources)),
          m_weights(graph.weights.empty() ? at::Tensor() : toTensor<float>(graph.weights)),
          m_rows(toTensor<EdgeRow>(graph.rows))
    {
    }

    Adjacency view() const
    {
        return {m_offsets.data_ptr<EdgeIndex>(), m_sources.data_ptr<NodeId>(), numbersOf(m_weights)};
    }
    const EdgeRow* rows() const { return m_rows.data_ptr<EdgeRow>(); }
    EdgeIndex edgeCount() const { return m_sources.numel(); }

private:
    at::Tensor m_offsets;
    at::Tensor m_sources;
    at::Tensor m_weights;
    at::Tensor m_rows;
};

/// A matrix of weighted sums, stored and walked as the variant asks: in edge tiles, in blocks of columns, with other
/// ids, or from a rearranged or rounded copy of the input.
class Summation {
public:
    /// `tileRows` is what tileRowsFor() gave.
    Summation(const Graph& matrix, const Walk& walk, std::int64_t tileRows);

    void run(const KernelContext& context, ConstMatrix input, const Epilogue& epilogue, Matrix output) const;

private:
    struct Tile {
        at::Tensor offsets;
        at::Tensor sources;
        at::Tensor weights;
        at::Tensor targets;
        NodeId firstSource = 0;
    };

    void addTile(const Graph& edges, std::span<const NodeId> targets, NodeId firstSource);

    Walk m_walk;
    std::vector<Tile> m_tiles; ///< the first has every row, and the others only those that they add to
};

} // namespace gnnscope
