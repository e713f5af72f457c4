#pragma once

#include "engine/formats/tables/item_table.h"

namespace gnnscope {

// What stands in a file of its own: `.npy`, a tensor of torch.save, or a table.

/// It replaces what the data set has.
void addNodeFile(const Location& file, Purpose purpose, const TableChoice& choice, Dataset& dataset);

/// Warns if a feature is the label, which lets any model score well.
void noteLeakedLabel(Dataset& dataset);

/// A row for each edge, in the order of their file. `padded` allows an unused first row, as DyGLib writes.
FloatTable readEdgeFeatures(const Location& file, EdgeIndex edges, bool padded);

} // namespace gnnscope
