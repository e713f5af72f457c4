#pragma once

#include "engine/graph/graph.h"

namespace gnnscope {

/// Up to this many edges of one row.
struct HubPiece {
    static constexpr int mostEdges = 256;

    EdgeIndex begin = 0;
    NodeId row = 0;
    std::int32_t edges = 0;
};

/// The rows that are longer than a piece, cut up so that many of a GPU's warps can share one.
struct HubSplit {
    std::vector<HubPiece> pieces;
    std::vector<std::int32_t> starts{0}; ///< of each hub's pieces, and then their end
};

HubSplit splitHubs(const Graph& graph, int mostInPiece = HubPiece::mostEdges);

} // namespace gnnscope
