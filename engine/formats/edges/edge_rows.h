#pragma once

#include "engine/formats/edges/layout.h"
#include "engine/formats/edges/plain_rows.h"
#include "engine/formats/reading.h"

namespace gnnscope {

/// A table of edges, in the file's order.
struct EdgeRows {
    EdgeList edges;
    NodeIds ids;     ///< of the sources alone, where targets are items
    NodeIds itemIds; ///< whose nodes follow those
    std::vector<Time> times;
    FloatTable features;
    Labels labels;
    std::vector<bool> undirected; ///< empty if the table does not say
    std::vector<int> graphOf;     ///< likewise
    std::vector<std::string> graphIds;
    std::vector<int> relationOf; ///< empty without a column of relations
    std::vector<std::string> relations;
    Types types; ///< for the reader to settle
};

/// Reads every row. Adds what it assumes to the layout, and settles the role of a column that only its values tell.
EdgeRows readEdgeRows(TableFile& table, EdgeLayout& layout, const GraphReading& reading);

} // namespace gnnscope
