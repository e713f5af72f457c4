#pragma once

#include "engine/graph/dataset.h"
#include "profiling/records.h"

namespace gnnscope {

GraphSummary summarise(const Dataset& dataset);

// `position` gives each node's place in the order that is to be shown.

AdjacencyPicture pictureOf(const Graph& graph, std::span<const NodeId> position);

/// The mean distance between the places of an edge's two ends; 0 without edges.
double meanEdgeSpan(const Graph& graph, std::span<const NodeId> position);

} // namespace gnnscope
