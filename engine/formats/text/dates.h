#pragma once

#include "engine/graph/dataset.h"

#include <optional>
#include <string_view>

namespace gnnscope {

/// A date, perhaps with a time of day, in Unix seconds. The two readings differ only for spellings like 03/04/2024.
struct DateReadings {
    std::optional<Time> dayFirst;
    std::optional<Time> monthFirst;
    bool hasZone = false;
    bool mayBeginWithYear = false; ///< as 24/03/04 may
};

/// ISO 8601, day, month and year in digits, or with the month's English name. Nothing if neither reading is a date.
std::optional<DateReadings> parseDate(std::string_view text);

} // namespace gnnscope
