#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gnnscope {

using Fields = std::vector<std::string_view>;

/// The separator that stands for any run of spaces and tabs.
inline constexpr char blanks = ' ';

/// Fields lose their quotes and the blanks around them. Empty ones at the end, which spreadsheets pad with, are
/// dropped. A dictionary in braces runs to the end of the line. Returns false if a quote is left open.
bool splitFields(std::string_view line, char separator, Fields& fields);

/// Tab, semicolon, bar, comma or blanks: the first that parts most of these lines.
char findSeparator(const std::vector<std::string>& lines);

/// Whether the line has nothing but separators.
bool isBlank(std::string_view line);
/// Whether it begins with # or %.
bool isComment(std::string_view line);

} // namespace gnnscope
