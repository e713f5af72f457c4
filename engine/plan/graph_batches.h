#pragma once

#include "engine/plan/problem.h"

namespace gnnscope {

/// Some graphs of a collection, side by side as one graph.
struct GraphBatch {
    Problem problem;           ///< without features, weights or operators, which a runner does not read
    Graph members;             ///< as membersOf() gives them
    std::vector<NodeId> nodes; ///< the collection's, for each row
};

/// Deals a collection's training graphs into batches. No edge may join two graphs.
class GraphBatches {
public:
    /// The whole problem must outlive this.
    explicit GraphBatches(const Problem& whole);

    /// The graphs of each batch. A last graph that would be alone joins the batch before, since batch norm needs two.
    std::vector<std::vector<NodeId>> epoch(std::uint64_t seed) const;
    GraphBatch batchOf(std::span<const NodeId> graphs) const;
    /// With all that the reference needs.
    Problem completed(const GraphBatch& batch) const;

private:
    const Problem& m_whole;
    Graph m_members;
    std::vector<NodeId> m_placeInGraph; ///< of each node
    std::vector<NodeId> m_trainingGraphs;
    bool m_readsEdgeFeatures;
};

} // namespace gnnscope
