#pragma once

#include "engine/graph/dataset.h"
#include "profiling/records.h"

namespace gnnscope {

/// Of the data as it was read, with notes on what a run will add to it.
GraphSummary summarise(const Dataset& dataset, const GraphChoice& choice = {}, int threads = 1);

// `position` gives each node's place in the order that is to be shown.

AdjacencyPicture pictureOf(const Graph& graph, std::span<const NodeId> position);

/// The mean distance between the places of an edge's two ends; 0 without edges.
double meanEdgeSpan(const Graph& graph, std::span<const NodeId> position);

} // namespace gnnscope
