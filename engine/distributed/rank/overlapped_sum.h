#pragma once

#include "engine/distributed/rank/halo.h"
#include "engine/runtime/stored_graph.h"

namespace gnnscope {

/// A sum over a part's edges that goes through those within the part while the halo is on its way. Its input, and so
/// its gradient, has rows only for the rank's own nodes.
class OverlappedSum final : public PreparedSum {
public:
    /// The sources of `matrix` from `ownNodes` on are the halo's. The step, the halo and the kernels must outlive it.
    OverlappedSum(const Step& step, Direction direction, const Graph& matrix, NodeId ownNodes, Halo& halo,
                  Kernels& kernels);

    void run(ConstMatrix input, const Epilogue& epilogue, Matrix output) override;

private:
    void sumInnerEdges(ConstMatrix input, const float* addend, Matrix output);

    const Step& m_step;
    Direction m_direction;
    Halo& m_halo;
    Kernels& m_kernels;
    // Backward, both are transposed.
    StoredGraph m_inner;
    StoredGraph m_cut;
};

} // namespace gnnscope
