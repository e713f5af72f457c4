#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gnnscope {

using Fields = std::vector<std::string_view>;

/// The separator that stands for any run of spaces and tabs.
inline constexpr char blanks = ' ';
/// Stands for the `::` of MovieLens.
inline constexpr char twoColons = ':';

/// Fields lose their quotes and the blanks around them. Empty ones at the end, which spreadsheets pad with, are
/// dropped. A dictionary in braces runs to the end of the line. Returns false if a quote is left open.
bool splitFields(std::string_view line, char separator, Fields& fields);

/// The items of a cell such as `[1, 2]`, `a|b` or `0.5 0.25`. Blanks part them only if nothing else does.
Fields itemsOf(std::string_view cell);

/// Tab, semicolon, bar, comma, two colons or blanks: the first that parts most of these lines.
char findSeparator(const std::vector<std::string>& lines);

/// Whether the line has nothing but separators.
bool isBlank(std::string_view line);
/// Whether it begins with # or %.
bool isComment(std::string_view line);

} // namespace gnnscope
