#include "engine/formats/text/fields.h"

#include "engine/formats/text/dates.h"
#include "engine/formats/text/numbers.h"
#include "support/text.h"

#include <algorithm>

namespace gnnscope {
namespace {

bool isSpace(char letter)
{
    return letter == ' ' || letter == '\t' || letter == '\r';
}

/// The end of the text that the field's first character shields from separators: a quote, or one of NetworkX's tuples
/// and dictionaries. Inside quotes, two quotes stand for one.
std::size_t shieldedLength(std::string_view field, char separator)
{
    if (field.starts_with('"')) {
        std::size_t closing = field.find('"', 1);
        while (closing != std::string_view::npos && field.substr(closing).starts_with("\"\"")) {
            closing = field.find('"', closing + 2);
        }
        return closing;
    }
    if (field.starts_with("{'") || field.starts_with("{\"")) {
        return field.rfind('}') + 1;
    }
    return field.starts_with('(') && separator == blanks ? field.find(')') + 1 : 0;
}

/// Where blanks part the fields, they also part a date from its time of day.
bool continuesDate(std::string_view before, std::string_view field)
{
    const bool isClock = field.size() > 3 && (field[1] == ':' || field[2] == ':');
    return isClock && before.size() >= 8 && std::ranges::count_if(before, [](char letter) {
                                                return letter == '-' || letter == '/' || letter == '.';
                                            }) == 2;
}

void addField(std::string_view field, char separator, Fields& fields)
{
    if (field.size() >= 2 && field.front() == '"' && field.back() == '"') {
        fields.push_back(trimmed(field.substr(1, field.size() - 2)));
    } else if (separator == blanks && !fields.empty() && continuesDate(fields.back(), field)) {
        fields.back() = {fields.back().begin(), field.end()};
    } else {
        fields.push_back(field);
    }
}

/// `1 2 0,5` has a comma, but in a number.
bool isRowOfItsOwn(std::string_view field)
{
    Fields words;
    splitFields(field, blanks, words);
    const bool isDate = words.size() == 3 && !wholeNumber(words[1]) && parseDate(field);
    return words.size() > 1 && wholeNumber(words.back()) && !isDate &&
           (wholeNumber(words.front()) || (words.size() > 2 && words.back() == "0"));
}

} // namespace

bool splitFields(std::string_view line, char separator, Fields& fields)
{
    const auto parts = [separator](char letter) { return separator == blanks ? isSpace(letter) : letter == separator; };
    fields.clear();
    for (const char* at = line.begin(); at < line.end(); ++at) {
        at = std::find_if(at, line.end(),
                          [&](char letter) { return !isSpace(letter) || (letter == '\t' && separator == '\t'); });
        const std::size_t shielded = shieldedLength({at, line.end()}, separator);
        if (shielded == std::string_view::npos) {
            return false;
        }
        const char* end = std::find_if(at + shielded, line.end(), parts);
        std::string_view field(at, end);
        while (!field.empty() && isSpace(field.back())) {
            field.remove_suffix(1);
        }
        if (separator == blanks && field == "#" && !fields.empty()) {
            break;
        }
        addField(field, separator, fields);
        if (end == line.end()) {
            break;
        }
        at = end + (separator == twoColons && std::string_view(end, line.end()).starts_with("::") ? 1 : 0);
    }
    while (!fields.empty() && fields.back().empty()) {
        fields.pop_back();
    }
    return true;
}

Fields itemsOf(std::string_view cell)
{
    if (cell.size() >= 2 && isOneOf(std::string{cell.front(), cell.back()}, "[] () {}")) {
        cell = trimmed(cell.substr(1, cell.size() - 2));
    }
    const std::size_t mark = std::min(cell.find_first_of(";|"), cell.size());
    Fields items = split(cell, mark < cell.size() ? cell[mark] : (cell.find(',') < cell.size() ? ',' : ' '));
    for (std::string_view& item : items) {
        item.remove_prefix(std::min(item.find_first_not_of(" \n'\""), item.size()));
        item = item.substr(0, item.find_last_not_of(" \n'\"") + 1);
    }
    std::erase(items, "");
    return items;
}

char findSeparator(const std::vector<std::string>& lines)
{
    const auto beginsWithColons = [](std::string_view line) {
        return line.find("::") < line.size() && isDigits(line.substr(0, line.find("::"))) &&
               line.find("::") < line.rfind("::") - 1;
    };
    if (2 * std::ranges::count_if(lines, beginsWithColons) > std::ssize(lines)) {
        return twoColons;
    }
    Fields fields;
    // Names may hold spaces and numbers may hold commas, so the rarer characters are tried first.
    for (const char separator : {'\t', ';', '|', ','}) {
        const auto parted = std::ranges::count_if(lines, [&](std::string_view line) {
            line = line.substr(0, std::min({line.find("{'"), line.find("{\""), line.find(" # ")}));
            splitFields(line, separator, fields);
            const bool beginsWithTuple = separator == ',' && line.starts_with('(');
            return fields.size() > 1 && !beginsWithTuple && !isRowOfItsOwn(fields.front());
        });
        if (parted == 0 || 2 * parted < std::ssize(lines)) {
            continue;
        }
        // Files of bare numbers often mix tabs and spaces, or align their columns with several.
        const auto isBare = [](std::string_view line) {
            return line.find_first_not_of("0123456789.eE+- \t") == std::string_view::npos;
        };
        return separator == '\t' && std::ranges::all_of(lines, isBare) ? blanks : separator;
    }
    return blanks;
}

bool isBlank(std::string_view line)
{
    return line.find_first_not_of(" \t\r,;|\"\x1a") == std::string_view::npos;
}

bool isComment(std::string_view line)
{
    const std::size_t first = line.find_first_not_of(" \t\"");
    return first != std::string_view::npos && (line[first] == '#' || line[first] == '%');
}

} // namespace gnnscope
