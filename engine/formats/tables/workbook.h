#pragma once

#include "engine/formats/bytes/location.h"

namespace gnnscope {

bool isWorkbook(const Location& file);

/// Of an `.xlsx` file: the sheet called edges, or else the first. The others are named in `notes`.
MadeTable readSheet(const Location& file, std::vector<std::string>& notes);

} // namespace gnnscope
