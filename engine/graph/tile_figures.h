#pragma once

#include "engine/graph/tiles.h"
#include "profiling/records.h"

namespace gnnscope {

/// `order` gives the file's node in each row of the matrix, since the tiles before are those of the file's order.
TileFigures figuresOf(const Tiles& tiles, const Graph& matrix, std::span<const NodeId> order);
void noteTileFigures(const TileFigures& figures, Readings& readings);

/// Sets the loads that the run's tiles would put on that many multiprocessors.
void dealToMultiprocessors(int multiprocessors, Run& run);

} // namespace gnnscope
