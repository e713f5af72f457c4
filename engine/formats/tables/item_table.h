#pragma once

#include "engine/formats/tables/item_layout.h"

namespace gnnscope {

/// The user's say in how a table is read, and who is shown its first rows.
struct TableChoice {
    std::string columns;
    std::function<void(const TableSample&)> onSample = [](const TableSample&) {};
};

// What these find replaces what the data set has. They throw InputError.

void addNodeTable(const Location& file, Purpose purpose, const TableChoice& choice, Dataset& dataset);
/// The text of each node in the column of that name, whatever role that had. Nothing if there is no such column.
std::optional<std::vector<std::string>> readNodeColumn(const Location& file, std::string_view name,
                                                       const TableChoice& choice, const Dataset& dataset);
/// The labels and the split of a collection's graphs.
void addGraphTable(const Location& file, const TableChoice& choice, Dataset& dataset);

} // namespace gnnscope
