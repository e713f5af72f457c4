#include "engine/formats/edges/attributes.h"

#include "support/text.h"

namespace gnnscope {
namespace {

/// Up to the first `stop` that is outside quotes and brackets.
std::string_view takeUpTo(std::string_view& text, char stop)
{
    int depth = 0;
    char quote = 0;
    std::size_t length = 0;
    for (; length < text.size() && (quote != 0 || depth > 0 || text[length] != stop); ++length) {
        const char letter = text[length];
        if (quote != 0) {
            length += letter == '\\' ? 1 : 0;
            quote = letter == quote ? '\0' : quote;
        } else if (letter == '\'' || letter == '"') {
            quote = letter;
        } else if (letter == '(' || letter == '[' || letter == '{') {
            ++depth;
        } else if (letter == ')' || letter == ']' || letter == '}') {
            --depth;
        }
    }
    const std::string_view taken = trimmed(text.substr(0, length));
    text.remove_prefix(std::min(text.size(), length + 1));
    return taken;
}

std::string_view unwrapped(std::string_view text)
{
    if (text.starts_with("np.") && text.ends_with(')')) {
        text = text.substr(0, text.size() - 1).substr(text.find('(') + 1);
    }
    while (text.size() >= 2 && (text.front() == '\'' || text.front() == '"') && text.back() == text.front()) {
        text = text.substr(1, text.size() - 2);
    }
    return text;
}

} // namespace

std::optional<AttributeList> parseAttributes(std::string_view text)
{
    if (!text.starts_with('{') || !text.ends_with('}')) {
        return std::nullopt;
    }
    AttributeList attributes;
    for (text = text.substr(1, text.size() - 2); !trimmed(text).empty();) {
        const std::string_view key = takeUpTo(text, ':');
        const std::string_view value = takeUpTo(text, ',');
        if (value.empty()) {
            return std::nullopt;
        }
        attributes.emplace_back(unwrapped(key), unwrapped(value));
    }
    return attributes;
}

} // namespace gnnscope
