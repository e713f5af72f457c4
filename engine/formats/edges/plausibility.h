#pragma once

// What else a table of numbers can be, before its first two columns are taken for the ends of edges. Where two
// readings are about as likely, these throw an InputError that names both. A less likely one gets a warning.

#include "engine/formats/tables/table_file.h"

namespace gnnscope {

enum class TableShape : std::uint8_t { EdgeRows, AdjacencyList, AdjacencyMatrix, TwoRows };

TableShape shapeOf(TableFile& table, std::vector<std::string>& warnings);

/// Whether the first column is a time, and the next two the ends.
bool beginsWithTime(const TextTable& table, std::span<const Cells> rows, TableLayout& layout);

/// Where a square matrix stands in a table.
struct MatrixFrame {
    std::size_t size = 0;
    std::size_t rowsAbove = 0;
    bool labelledRows = false;
};

/// Nothing unless the table has as many rows of numbers as columns.
std::optional<MatrixFrame> findMatrix(TableFile& table);

} // namespace gnnscope
