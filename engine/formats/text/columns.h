#pragma once

#include "engine/formats/text/table.h"

namespace gnnscope {

// Files that hold nothing but numbers, a row on each line. A title or header above them is passed over.

/// Row by row. `what` names one in messages.
std::vector<std::int64_t> readWholeNumbers(const Location& file, std::size_t width, std::int64_t least,
                                           std::int64_t most, std::string_view what);

enum class Missing : std::uint8_t { Refused, Allowed };

/// Throws unless there are that many rows, one for each `item`; any number will do if it is negative.
/// A missing number becomes NaN.
FloatTable readNumbers(const Location& file, std::int64_t rows, std::string_view item,
                       Missing missing = Missing::Refused);

} // namespace gnnscope
