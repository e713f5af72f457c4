#include "engine/formats/text/table.h"

#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <format>

namespace gnnscope {
namespace {

constexpr std::size_t sampledLines = 64;

bool isHashtag(std::string_view field)
{
    return field.size() > 1 && field[0] == '#' && field[1] != ' ' && field[1] != '#';
}

} // namespace

TextTable::TextTable(const Location& file, BlankRows blankRows) : m_lines(file), m_blankRows(blankRows)
{
    takeSample(file);
}

void TextTable::takeSample(const Location& file)
{
    constexpr std::size_t mostComments = 1000;
    LineReader reader(file);
    std::vector<std::string> lines;
    std::vector<std::string> uncommented;
    std::size_t bytes = 0;
    for (auto line = reader.next(); line && uncommented.size() < sampledLines && bytes < longestLine;
         line = reader.next()) {
        if (!isBlank(*line) && (!isComment(*line) || lines.size() < mostComments)) {
            bytes += lines.emplace_back(*line).size();
            if (!isComment(*line) || file.made) {
                uncommented.emplace_back(*line);
            }
        }
    }
    m_separator = file.made ? '\t' : findSeparator(uncommented.empty() ? lines : uncommented);
    // Where a name begins with #, a line that does is a row like any other.
    m_hasHashtags = std::ranges::any_of(lines, [&](const std::string& line) {
        splitFields(line, m_separator, m_fields);
        return m_fields.size() > 1 && isHashtag(m_fields[1]) && (!isComment(line) || isHashtag(m_fields[0]));
    });
    std::string row;
    for (const std::string& line : lines) {
        if (row.empty() && !holdsData(line)) {
            if (m_sample.empty()) {
                m_comments.emplace_back(trimmed(line.substr(std::min(line.find_first_not_of("#%\" \t"), line.size()))));
            }
        } else if (row += line; splitFields(row, m_separator, m_fields)) {
            splitRow(row);
            m_sample.emplace_back(m_fields.begin(), m_fields.end());
            row.clear();
        }
    }
}

bool TextTable::holdsData(std::string_view line) const
{
    return !isBlank(line) && (!isComment(line) || m_lines.file().made ||
                              (m_hasHashtags && isHashtag(line.substr(line[0] == '"' ? 1 : 0))));
}

void TextTable::splitRow(std::string_view line)
{
    if (!splitFields(line, m_separator, m_fields)) {
        // A quoted cell may hold line breaks.
        const std::int64_t first = m_lines.lineNumber();
        m_joinedLines = line;
        for (bool open = true; open;) {
            const std::optional<std::string_view> more = m_lines.next();
            if (!more || m_joinedLines.size() > longestLine) {
                throw m_lines.errorAt(first, "a quote is never closed");
            }
            m_joinedLines.append("\n").append(*more);
            open = std::ranges::count(*more, '"') % 2 == 0;
        }
        if (!splitFields(m_joinedLines, m_separator, m_fields)) {
            throw m_lines.errorAt(first, "a quote is never closed");
        }
    } else if (m_separator == '\t' && m_fields.size() == 1 && wholeNumber(split(m_fields[0], ' ').front())) {
        splitFields(line, blanks, m_fields);
    }
}

const Fields* TextTable::next()
{
    while (const std::optional<std::string_view> line = m_lines.next()) {
        if (m_blankRows == BlankRows::Kept && isBlank(*line)) {
            m_fields.clear();
            return &m_fields;
        }
        if (holdsData(*line)) {
            m_begun = true;
            splitRow(*line);
            return &m_fields;
        }
        if (m_begun && !m_sample.empty() && isHashtag(*line) && splitFields(*line, m_separator, m_fields)) {
            m_commentsLikeRows += m_fields.size() == m_sample.back().size() ? 1 : 0;
        }
    }
    if (const std::optional<NumberStyle::Doubt> doubt = m_style.doubt(m_separator)) {
        throw m_lines.errorAt(doubt->line, std::format("in {} the mark may be decimal or part thousands. Save the "
                                                       "numbers with a decimal point and no other mark",
                                                       inQuotes(doubt->text)));
    }
    return nullptr;
}

float TextTable::finiteNumber(std::string_view field, std::string_view what)
{
    if (const std::optional<float> value = narrowed(parseNumber<double>(plainNumber(field)))) {
        return *value;
    }
    if (const std::string word = lowercase(field); word == "true" || word == "false") {
        return word == "true" ? 1 : 0;
    }
    if (field.empty()) {
        throw error(std::format("the {} is missing", what));
    }
    const bool tooLarge = std::isfinite(parseNumber<double>(plainNumber(field)).value_or(NAN));
    throw error(std::format("the {} {} is {}{}", what, inQuotes(field),
                            tooLarge ? "too large for 32 bits" : "not a finite number",
                            what == "weight" ? ". --unweighted leaves the weights out" : ""));
}

std::int64_t TextTable::wholeNumberIn(std::string_view field, std::int64_t least, std::int64_t most,
                                      std::string_view what) const
{
    const std::optional<std::int64_t> value = wholeNumber(field);
    if (!value || *value < least || *value > most) {
        throw error(std::format("the {} {} is out of range: it must be a whole number from {} to {}", what,
                                inQuotes(field), least, most));
    }
    return *value;
}

void TextTable::requireFields(const Fields& row, std::size_t count, std::string_view expected) const
{
    if (row.size() != count) {
        throw error(std::format("expected {}, but found {}{}", expected, formatCount(std::ssize(row), "field"),
                                m_lines.endedMidLine() && row.size() < count ? ". The file may be cut short" : ""));
    }
}

bool isNumber(std::string_view field)
{
    return parseNumber<double>(NumberStyle().plain(field, 0)).has_value();
}

std::string columnKey(std::string_view cell)
{
    // A unit may follow the name, as in "time (s)".
    std::string key = lowercase(cell.substr(0, cell.find_first_of("([")));
    std::erase_if(key, [](unsigned char letter) { return letter < 128 && std::isalnum(letter) == 0; });
    return key;
}

} // namespace gnnscope
