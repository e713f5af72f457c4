#pragma once

#include "engine/graph/graph.h"

namespace gnnscope {

/// The share of the edges into a group of 500 nodes that come from within it, where the group grows greedily from a
/// seeded node. It is near 1 for a mesh or for communities and near 0 for a random graph, and so tells what a better
/// node order could gain without the cost of finding one.
double cohesionOf(const Graph& graph);

} // namespace gnnscope
