#pragma once

#include "engine/graph/dataset.h"
#include "engine/ir/model.h"

namespace gnnscope {

/// The graph whose weighted sums are this aggregation: with its loops, and with the factor and a mean's division in
/// the weights. Where the input or the result has a row for each edge, it is square all the same, with unused rows at
/// its end. Every back end prepares this once. Throws InputError if a degree to normalize by is negative.
/// With `weighsSamples`, the edges of a batch count as often as the sampling says.
Graph edgeMatrix(const Graph& graph, const Aggregation& aggregation, const Sampling& sampling = {},
                 const Graph& members = {}, bool weighsSamples = false);

/// What `edge_norm` takes from one end of an edge. Throws InputError if the degree is negative.
double inverseRootOf(double degree);

/// The aggregation's factor, as a row for each edge.
FloatTable edgeValues(const Graph& graph, const Aggregation& aggregation, const Dataset& dataset);

/// Where each edge stands once the nodes are in that order.
std::vector<NodeId> edgePositions(const Graph& graph, std::span<const NodeId> order, bool selfLoops);

} // namespace gnnscope
