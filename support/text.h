#pragma once

#include "support/format_once.h"

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gnnscope {

std::string lowercase(std::string_view text);
std::string_view trimmed(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string joined(const std::vector<std::string>& parts, std::string_view separator);

/// Whether it is among `words`, which spaces part.
bool isOneOf(std::string_view word, std::string_view words);

/// The number that `text` spells from its first character to its last, whatever the locale.
template <class Number>
std::optional<Number> parseNumber(std::string_view text)
{
    if (text.starts_with('+') && !text.starts_with("+-")) {
        text.remove_prefix(1);
    }
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

struct Assignment {
    std::string name; ///< in lower case
    std::optional<std::string> value;
};

/// Splits `NAME[=VALUE]`.
Assignment parseAssignment(std::string_view text);

/// The user's text in quotes, for a message: cut if long, and without control characters.
std::string inQuotes(std::string_view text);

/// At most that many characters of UTF-8 text, the last an ellipsis if any are left out. It never cuts inside a number.
std::string shortened(std::string_view text, std::size_t characters);

/// "unknown KIND 'NAME'", with the nearest known name if one is near, or else all of them.
std::string unknownName(std::string_view kind, std::string_view name, const std::vector<std::string>& known);

/// With every occurrence of `from` replaced.
std::string replaced(std::string_view text, std::string_view from, std::string_view to);

/// Sixteen hexadecimal digits that tell texts apart. It is no defence against forgery.
std::string digestOf(std::string_view text);

/// One word of a POSIX shell command.
std::string shellWord(std::string_view text);

/// The `name` member of each item.
template <class Items>
std::vector<std::string> namesOf(const Items& items)
{
    std::vector<std::string> names;
    names.reserve(std::size(items));
    for (const auto& item : items) {
        names.emplace_back(item.name);
    }
    return names;
}

} // namespace gnnscope
