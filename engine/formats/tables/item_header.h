#pragma once

#include "engine/formats/tables/item_layout.h"

namespace gnnscope {

/// The rows above the data of a table of nodes or graphs, and a role of Skip for each column.
TableLayout findItemHeader(TableFile& table, const ItemQuestion& question);

/// Whether the cells of the first column are distinct, and are either all known ids or hold every one.
bool beginsWithIds(TableFile& table, std::size_t rowsAbove, const ItemQuestion& question);

} // namespace gnnscope
