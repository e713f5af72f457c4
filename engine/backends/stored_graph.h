#pragma once

#include "engine/backends/kernel_calls.h"

namespace gnnscope {

/// A graph's arrays in the arena.
class StoredGraph {
public:
    StoredGraph() = default;

    StoredGraph(const Graph& graph, bool withHubsSplit)
        : m_offsets(toTensor<EdgeIndex>(graph.offsets)),
          m_sources(toTensor<NodeId>(graph.sources)),
          m_weights(graph.weights.empty() ? at::Tensor() : toTensor<float>(graph.weights)),
          m_rows(toTensor<EdgeRow>(graph.rows))
    {
        if (const HubSplit split = withHubsSplit ? splitHubs(graph) : HubSplit(); !split.pieces.empty()) {
            m_pieces = bytesToTensor(split.pieces);
            m_starts = toTensor<std::int32_t>(split.starts);
            m_hubs = {static_cast<const HubPiece*>(m_pieces.data_ptr()), m_starts.data_ptr<std::int32_t>(),
                      split.starts.back(), static_cast<std::int32_t>(split.starts.size()) - 1};
        }
    }

    Adjacency view() const
    {
        return {m_offsets.data_ptr<EdgeIndex>(), m_sources.data_ptr<NodeId>(), numbersOf(m_weights), m_hubs};
    }
    const EdgeRow* rows() const { return m_rows.data_ptr<EdgeRow>(); }
    EdgeIndex edgeCount() const { return m_sources.numel(); }

private:
    at::Tensor m_offsets;
    at::Tensor m_sources;
    at::Tensor m_weights;
    at::Tensor m_rows;
    at::Tensor m_pieces;
    at::Tensor m_starts;
    HubArrays m_hubs;
};

} // namespace gnnscope
