#pragma once

#include "engine/operators/kernels.h"

namespace gnnscope {

/// A graph's arrays on the device of the kernels that read them.
class StoredGraph {
public:
    StoredGraph() = default;

    StoredGraph(Kernels& kernels, const Graph& graph)
        : m_offsets(kernels.device.store<EdgeIndex>(graph.offsets)),
          m_sources(kernels.device.store<NodeId>(graph.sources)),
          m_weights(graph.weights.empty() ? Buffer() : kernels.device.store<float>(graph.weights)),
          m_rows(kernels.device.store<EdgeRow>(graph.rows))
    {
        if (const HubSplit split = kernels.splitsHubs ? splitHubs(graph) : HubSplit(); !split.pieces.empty()) {
            m_pieces = kernels.device.store<HubPiece>(split.pieces);
            m_starts = kernels.device.store<std::int32_t>(split.starts);
            m_hubs = {m_pieces.as<HubPiece>(), m_starts.as<std::int32_t>(), split.starts.back(),
                      static_cast<std::int32_t>(split.starts.size()) - 1};
        }
    }

    Adjacency view() const { return {m_offsets.as<EdgeIndex>(), m_sources.as<NodeId>(), m_weights.data(), m_hubs}; }
    const EdgeRow* rows() const { return m_rows.as<EdgeRow>(); }
    EdgeIndex edgeCount() const { return m_sources.count(); }

private:
    Buffer m_offsets;
    Buffer m_sources;
    Buffer m_weights;
    Buffer m_rows;
    Buffer m_pieces;
    Buffer m_starts;
    HubArrays m_hubs;
};

} // namespace gnnscope
