#pragma once

#include "engine/graph/dataset.h"
#include "profiling/records.h"

#include <bit>

namespace gnnscope {

/// In-degree 0, 1, 2 to 3, 4 to 7, and so on.
inline std::uint8_t bandOf(EdgeIndex degree)
{
    return static_cast<std::uint8_t>(std::bit_width(static_cast<std::uint64_t>(degree)));
}

/// Of the data as it was read, with notes on what a run will add to it.
GraphSummary summarise(const Dataset& dataset, const GraphChoice& choice = {}, int threads = 1);

// `position` gives each node's place in the order that is to be shown.

AdjacencyPicture pictureOf(const Graph& graph, std::span<const NodeId> position);

/// The mean distance between the places of an edge's two ends; 0 without edges.
double meanEdgeSpan(const Graph& graph, std::span<const NodeId> position);

/// Sets both on a run over the whole graph, and the messages of each degree band.
void describeOrder(const Graph& graph, std::span<const NodeId> position, Run& run);

} // namespace gnnscope
