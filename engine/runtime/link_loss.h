#pragma once

#include "engine/runtime/region_pass.h"
#include "engine/runtime/step_runner.h"
#include "engine/runtime/stored_graph.h"

#include <optional>

namespace gnnscope {

/// The loss of link prediction on one set of pairs, on our own kernels.
class LinkLoss {
public:
    /// The pairs' ends are among so many `nodes`. The kernels must outlive it.
    LinkLoss(Kernels& kernels, const Problem& problem, const Pairs& pairs, NodeId nodes);

    /// With the gradients of the nodes' rows and of the decoder's parameters.
    Loss of(const Buffer& output, const Buffers& decoder);

private:
    Loss ofDotProducts(const Buffer& output);
    Loss ofLearnedDecoder(const Buffer& output, const Buffers& decoder, const RegionSite& site);

    Kernels& m_kernels;
    Decoder m_decoder;
    std::int64_t m_pairCount;
    StoredGraph m_bothWays; ///< for dot products, with the labels as weights
    // For the others. They take the pairs for a graph's edges, and run as one fused region on those.
    std::optional<RegionEdges> m_edges;
    std::optional<RegionProgram> m_program;
    Buffer m_labels;
    Buffer m_relations;
};

} // namespace gnnscope
