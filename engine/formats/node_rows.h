#pragma once

#include "engine/formats/bytes/location.h"
#include "engine/graph/dataset.h"

namespace gnnscope {

// Which row of a side file belongs to each node, or -1. A graph that was read from its edges alone gains the isolated
// nodes that the file describes. What is assumed goes to the data set's notes, and what cannot be told is an
// InputError.

std::vector<int> rowsByPosition(const Location& file, std::int64_t rows, Dataset& dataset);
std::vector<int> rowsById(const Location& file, const std::vector<std::string>& ids, Dataset& dataset);

/// Whether these texts are distinct, and are either all ids of nodes or hold every one.
bool areNodeIds(const std::vector<std::string>& texts, const Dataset& dataset);

} // namespace gnnscope
