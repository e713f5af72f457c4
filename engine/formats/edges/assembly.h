#pragma once

#include "engine/formats/edges/edge_rows.h"

namespace gnnscope {

/// Gives the data set its graph, its events in the order of time, and all that goes with the edges. `mirrored` adds
/// the reverse of every edge.
void assembleEdges(EdgeRows rows, const GraphReading& reading, Dataset& dataset, bool mirrored = false);

} // namespace gnnscope
