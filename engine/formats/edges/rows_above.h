#pragma once

#include "engine/formats/tables/table_file.h"

namespace gnnscope {

/// Whether a row has the usual names of a source and a target.
bool namesBothEnds(const Cells& row);

/// How many of a table's first rows are a title or a header, and no edges. What it assumes goes to the layout.
std::size_t countRowsAbove(std::span<const Cells> rows, TableLayout& layout);

} // namespace gnnscope
