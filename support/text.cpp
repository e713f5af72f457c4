#include "support/text.h"

#include <algorithm>
#include <cctype>
#include <format>
#include <numeric>
#include <utility>

#ifdef GNNSCOPE_FORMAT_SCANNER
template class GNNSCOPE_FORMAT_SCANNER;
#endif

namespace gnnscope {
namespace {

/// Two neighbours in the wrong order are one edit, since that is the commonest slip in typing.
std::size_t editDistance(std::string_view from, std::string_view to)
{
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    std::vector<std::size_t> above;
    for (std::size_t i = 1; i <= from.size(); ++i) {
        const std::vector<std::size_t> twoAbove = std::exchange(above, row);
        row[0] = i;
        for (std::size_t j = 1; j <= to.size(); ++j) {
            const std::size_t replaced = above[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
            row[j] = std::min({replaced, above[j] + 1, row[j - 1] + 1});
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
                row[j] = std::min(row[j], twoAbove[j - 2] + 1);
            }
        }
    }
    return row.back();
}

} // namespace

std::string lowercase(std::string_view text)
{
    std::string result(text);
    for (char& letter : result) {
        if (letter >= 'A' && letter <= 'Z') {
            letter = static_cast<char>(letter - 'A' + 'a');
        }
    }
    return result;
}

std::string_view trimmed(std::string_view text)
{
    const auto isSpace = [](char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); };
    while (!text.empty() && isSpace(text.front())) {
        text.remove_prefix(1);
    }
    while (!text.empty() && isSpace(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

std::vector<std::string_view> split(std::string_view text, char separator)
{
    std::vector<std::string_view> parts;
    for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        parts.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.push_back(text);
    return parts;
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator)
{
    std::string result;
    for (const std::string& part : parts) {
        if (&part != parts.data()) {
            result += separator;
        }
        result += part;
    }
    return result;
}

bool isOneOf(std::string_view word, std::string_view words)
{
    return !word.empty() && std::ranges::count(split(words, ' '), word) > 0;
}

Assignment parseAssignment(std::string_view text)
{
    const auto equals = text.find('=');
    Assignment assignment{.name = lowercase(trimmed(text.substr(0, equals)))};
    if (equals != std::string_view::npos) {
        assignment.value = trimmed(text.substr(equals + 1));
    }
    return assignment;
}

std::string shortened(std::string_view text, std::size_t characters)
{
    std::vector<std::size_t> starts;
    for (std::size_t index = 0; index < text.size() && starts.size() <= characters; ++index) {
        if ((text[index] & 0xc0) != 0x80) {
            starts.push_back(index);
        }
    }
    if (starts.size() <= characters) {
        return std::string(text);
    }
    const auto isDigit = [&](std::size_t index) {
        return index < text.size() && text[index] >= '0' && text[index] <= '9';
    };
    // A number takes in its separators, and a multiple or a sign that follows it, as in 36.7k or 41%.
    const auto continuesNumber = [&](std::size_t index) {
        const std::string_view rest = text.substr(index);
        const bool separates = (rest.front() == '.' || rest.front() == ',') && isDigit(index + 1);
        const bool followsSeparator =
            index > 1 && (text[index - 1] == '.' || text[index - 1] == ',') && isDigit(index - 2);
        if (isDigit(index)) {
            return isDigit(index - 1) || followsSeparator;
        }
        return isDigit(index - 1) && (separates || rest.find_first_of("kMG%") == 0 || rest.starts_with("×"));
    };
    std::size_t end = characters > 0 ? starts[characters - 1] : 0;
    while (end > 0 && continuesNumber(end)) {
        --end;
    }
    return std::string(text.substr(0, end)) + "…";
}

std::string inQuotes(std::string_view text)
{
    constexpr std::size_t longest = 60;
    const auto continuesCharacter = [](unsigned char byte) { return (byte & 0xc0) == 0x80; };
    std::size_t length = std::min(text.size(), longest);
    while (length > 0 && length < text.size() && continuesCharacter(text[length])) {
        --length;
    }
    std::string shown(text.substr(0, length));
    std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, ' ');
    return "'" + shown + (length < text.size() ? "...'" : "'");
}

std::string unknownName(std::string_view kind, std::string_view name, const std::vector<std::string>& known)
{
    const std::string message = "unknown " + std::string(kind) + " " + inQuotes(name);
    if (known.empty()) {
        return message + "; there are none";
    }
    const auto distance = [&](const std::string& candidate) { return editDistance(lowercase(name), candidate); };
    const std::string& nearest = *std::ranges::min_element(known, {}, distance);
    if (distance(nearest) <= std::max<std::size_t>(2, name.size() / 3) && distance(nearest) < name.size()) {
        return message + "; did you mean '" + nearest + "'?";
    }
    return message + "; choose from " + joined(known, ", ");
}

std::string shellWord(std::string_view text)
{
    const auto isPlain = [](unsigned char letter) {
        return (letter < 128 && std::isalnum(letter) != 0) ||
               std::string_view("_-+=:,./@").find(static_cast<char>(letter)) != std::string_view::npos;
    };
    if (!text.empty() && std::ranges::all_of(text, isPlain)) {
        return std::string(text);
    }
    std::string word = "'";
    for (const char letter : text) {
        word += letter == '\'' ? std::string_view("'\\''") : std::string_view(&letter, 1);
    }
    return word + "'";
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to)
{
    std::string result;
    for (std::size_t found = 0; !from.empty() && (found = text.find(from)) != std::string_view::npos;) {
        result.append(text.substr(0, found)).append(to);
        text.remove_prefix(found + from.size());
    }
    return result.append(text);
}

std::string digestOf(std::string_view text)
{
    return std::format("{:016x}", std::hash<std::string_view>()(text));
}

} // namespace gnnscope
