#pragma once

#include "engine/formats/edges/edge_rows.h"

namespace gnnscope {

/// Whether a header's cell is one of the usual names of a relation's column.
bool namesRelation(std::string_view cell);

/// Whether the middle of three columns of names has its own few values, as the relations of a knowledge graph do.
bool holdsTriples(std::span<const Cells> rows);

/// The first `sources` nodes are the users, if the table has items. Without `--typed`, a table with fewer than two
/// relations has no types.
Types typesOfTable(const EdgeLayout& layout, const EdgeRows& rows, NodeId sources, const GraphReading& reading);

} // namespace gnnscope
