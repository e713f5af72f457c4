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
/// The labels and the split of a collection's graphs.
void addGraphTable(const Location& file, const TableChoice& choice, Dataset& dataset);

} // namespace gnnscope
