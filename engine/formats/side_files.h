#pragma once

#include "engine/formats/bytes/location.h"
#include "engine/graph/dataset.h"

namespace gnnscope {

// Features and labels that stand in a file of their own: `.npy`, a tensor of torch.save, or a text table.

/// These replace what the data set has.
void addNodeFeatures(const Location& file, Dataset& dataset);
void addNodeLabels(const Location& file, Dataset& dataset);

/// A row for each edge, in the order of their file. `padded` allows an unused first row, as DyGLib writes.
FloatTable readEdgeFeatures(const Location& file, EdgeIndex edges, bool padded);

} // namespace gnnscope
