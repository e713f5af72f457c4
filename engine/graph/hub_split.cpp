#include "engine/graph/hub_split.h"

#include <algorithm>

namespace gnnscope {

HubSplit splitHubs(const Graph& graph, int mostInPiece)
{
    HubSplit split;
    for (NodeId row = 0; row < graph.nodeCount(); ++row) {
        if (graph.inDegree(row) <= mostInPiece) {
            continue;
        }
        const EdgeIndex end = graph.offsets[row + 1];
        for (EdgeIndex begin = graph.offsets[row]; begin < end; begin += mostInPiece) {
            split.pieces.push_back(
                {begin, row, static_cast<std::int32_t>(std::min<EdgeIndex>(end - begin, mostInPiece))});
        }
        split.starts.push_back(static_cast<std::int32_t>(split.pieces.size()));
    }
    return split;
}

} // namespace gnnscope
