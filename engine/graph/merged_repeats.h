#pragma once

#include "engine/graph/graph.h"

namespace gnnscope {

/// The same matrix as sparse libraries define one: a row's sources ascend, and a repeated edge is one entry with the
/// sum of the weights. It always has weights, and no rows.
Graph withRepeatsMerged(const Graph& graph);

} // namespace gnnscope
