#pragma once

#include "engine/graph/graph.h"
#include "engine/model/model.h"

namespace gnnscope {

/// The graph whose weighted sums are this aggregation: with its loops, and with the factor and a mean's division in
/// the weights. Every back end prepares this once. Throws InputError if a degree to normalize by is negative.
Graph edgeMatrix(const Graph& graph, const Aggregation& aggregation);

} // namespace gnnscope
