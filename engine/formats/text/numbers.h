#pragma once

#include "engine/graph/dataset.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gnnscope {

bool isDigits(std::string_view text);

/// Also when it is spelt 7.0 or 7.0e+00, as NumPy saves one, or 1e+05, as R does. Nothing for 1.23457E+17, which has
/// lost digits.
std::optional<std::int64_t> wholeNumber(std::string_view field);

/// Nothing unless it is finite as a float.
std::optional<float> narrowed(std::optional<double> value);

/// A number with a decimal point, without the rounding that one double would bring.
std::optional<Time> parseExactly(std::string_view text);

/// An empty cell, or how NumPy, R, SQL or a spreadsheet marks one.
bool isMissing(std::string_view field);

/// Reads the numbers of one file, with decimal points or commas and perhaps with marks between thousands.
class NumberStyle {
public:
    /// Such as 1,234, which only the file's other numbers can explain.
    struct Doubt {
        std::int64_t line;
        std::string text;
    };

    /// The field as it would be spelt with a decimal point alone. Valid until the next call.
    std::string_view plain(std::string_view field, std::int64_t line);

    bool usesCommas() const { return m_surelyComma || m_doubtfulComma.has_value(); }
    /// At the file's end: a number that plain() may have got wrong by a factor of 1,000.
    std::optional<Doubt> doubt(char separator) const;

private:
    std::string m_plain;
    bool m_surelyPoint = false;
    bool m_surelyComma = false;
    std::optional<Doubt> m_doubtfulPoint;
    std::optional<Doubt> m_doubtfulComma;
};

} // namespace gnnscope
