#pragma once

#include "engine/formats/tables/table_file.h"

namespace gnnscope {

/// Whether a row has the usual names of a source and a target.
bool namesBothEnds(const Cells& row);

/// Whether it has the usual names of a head, a relation and a tail.
bool namesTriple(const Cells& row);
/// Source for `head` or `subject`, and Target for `tail` or `object`. Without a relation, these often mean other
/// things.
std::optional<Role> endOfTripleNamed(std::string_view cell);

/// How many of a table's first rows are a title or a header, and no edges. What it assumes goes to the layout.
std::size_t countRowsAbove(std::span<const Cells> rows, TableLayout& layout);

} // namespace gnnscope
