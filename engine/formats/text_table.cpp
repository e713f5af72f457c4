#include "engine/formats/text_table.h"

#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace gnnscope {
namespace {

constexpr std::size_t longestLine = 16 << 20;

/// Empty fields at the end of a row, which spreadsheets pad with, are dropped.
void splitFields(std::string_view line, char separator, Fields& fields)
{
    const auto isSeparator = [separator](char letter) {
        return letter == separator || (separator == ' ' && letter == '\t');
    };
    fields.clear();
    while (!line.empty()) {
        const std::string_view start = trimmed(line);
        const std::size_t closingQuote = start.starts_with('"') ? start.find('"', 1) : std::string_view::npos;
        const auto* from = closingQuote == std::string_view::npos ? line.begin() : start.begin() + closingQuote;
        const auto* end = std::find_if(from, line.end(), isSeparator);
        std::string_view field = trimmed({line.begin(), end});
        if (field.size() >= 2 && field.front() == '"' && field.back() == '"') {
            field = trimmed(field.substr(1, field.size() - 2));
        }
        // Runs of blanks align columns. A tab that begins a line does leave a field empty, as above pandas' index.
        if (!field.empty() || (separator != ' ' && (separator != '\t' || fields.empty()))) {
            fields.push_back(field);
        }
        line = {end == line.end() ? end : end + 1, line.end()};
    }
    while (!fields.empty() && fields.back().empty()) {
        fields.pop_back();
    }
}

/// Files of numbers often mix tabs and spaces.
void splitRow(std::string_view line, char separator, Fields& fields)
{
    splitFields(line, separator, fields);
    if (separator == '\t' && fields.size() == 1) {
        splitFields(line, ' ', fields);
    }
}

} // namespace

LineReader::LineReader(const std::filesystem::path& path)
    : m_name(path.string()), m_file(path, ArchiveReader::Kind::SingleFile), m_exhausted(!m_file.nextEntry())
{
    constexpr std::string_view byteOrderMark = "\xef\xbb\xbf";
    if (!m_exhausted) {
        refill();
    }
    m_position = m_buffer.starts_with(byteOrderMark) ? byteOrderMark.size() : 0;
    if (lowercase(m_buffer.substr(m_position, 14)) == "%%matrixmarket") {
        throw errorAt(1, "this is a Matrix Market file, which is not supported. Save its entries as an edge list");
    }
}

std::optional<std::string_view> LineReader::next()
{
    while (const std::optional<std::string_view> line = nextOfAnyKind()) {
        if (line->find('\0') != std::string_view::npos) {
            throw errorAt(m_lineNumber, "this is UTF-16 or binary data, not plain text. Save the file as UTF-8");
        }
        const std::size_t first = line->find_first_not_of(" \t,;|\"");
        if (first != std::string_view::npos && (*line)[first] != '#' && (*line)[first] != '%') {
            return line;
        }
    }
    return std::nullopt;
}

InputError LineReader::errorAt(std::int64_t line, std::string_view cause) const
{
    return InputError(std::format("{}: line {}: {}", m_name, line, cause));
}

std::optional<std::string_view> LineReader::nextOfAnyKind()
{
    for (;;) {
        const std::string_view rest = std::string_view(m_buffer).substr(m_position);
        const auto length = static_cast<std::size_t>(
            std::ranges::find_if(rest, [](char letter) { return letter == '\n' || letter == '\r'; }) - rest.begin());
        if (length > longestLine) {
            throw errorAt(m_lineNumber + 1, "the line is longer than the limit of 16 MiB");
        }
        // One byte beyond the line's end is needed to tell CR from CR LF.
        if (length + 1 >= rest.size() && !m_exhausted) {
            refill();
            continue;
        }
        if (rest.empty()) {
            return std::nullopt;
        }
        m_position += std::min(rest.size(), length + (rest.substr(length).starts_with("\r\n") ? 2 : 1));
        ++m_lineNumber;
        return rest.substr(0, length);
    }
}

void LineReader::refill()
{
    constexpr std::size_t blockBytes = 1 << 20;
    m_buffer.erase(0, m_position);
    m_position = 0;
    const std::size_t kept = m_buffer.size();
    m_buffer.resize(kept + blockBytes);
    const std::size_t count = m_file.read(std::span(m_buffer).subspan(kept));
    m_buffer.resize(kept + count);
    m_exhausted = count == 0;
}

TextTable::TextTable(const std::filesystem::path& path) : m_lines(path)
{
    constexpr std::size_t sampledLines = 32;
    while (m_firstLines.size() < sampledLines) {
        const std::optional<std::string_view> line = m_lines.next();
        if (!line) {
            break;
        }
        m_firstLines.push_back({.number = m_lines.lineNumber(), .text = std::string(*line)});
    }
    // Names may hold spaces and numbers may hold commas, so the rarer characters are tried first.
    for (const char separator : {'\t', ';', '|', ','}) {
        const auto parted = std::ranges::count_if(m_firstLines, [&](const HeldLine& line) {
            splitFields(line.text, separator, m_fields);
            const auto isPairOfNumbers = [](std::string_view field) {
                const Fields words = split(field, ' ');
                return words.size() > 1 && wholeNumber(words.front()) && wholeNumber(words.back());
            };
            return m_fields.size() > 1 && !isPairOfNumbers(m_fields.front());
        });
        if (parted > 0 && 2 * parted >= std::ssize(m_firstLines)) {
            m_separator = separator;
            break;
        }
    }
}

std::vector<Fields> TextTable::sample() const
{
    std::vector<Fields> rows;
    for (const HeldLine& line : m_firstLines) {
        splitRow(line.text, m_separator, rows.emplace_back());
    }
    return rows;
}

const Fields* TextTable::next()
{
    std::optional<std::string_view> line;
    if (m_nextHeld < m_firstLines.size()) {
        m_lineNumber = m_firstLines[m_nextHeld].number;
        line = m_firstLines[m_nextHeld++].text;
    } else {
        line = m_lines.next();
        m_lineNumber = m_lines.lineNumber();
    }
    if (!line) {
        return nullptr;
    }
    splitRow(*line, m_separator, m_fields);
    return &m_fields;
}

std::optional<float> TextTable::number(std::string_view field) const
{
    std::optional<double> value = parseNumber<double>(field);
    if (!value && m_separator != ',') {
        std::string withPoint(field);
        std::ranges::replace(withPoint, ',', '.');
        value = parseNumber<double>(withPoint);
    }
    const bool fits = value && std::abs(*value) <= std::numeric_limits<float>::max();
    return fits ? std::optional(static_cast<float>(*value)) : std::nullopt;
}

std::optional<std::int64_t> wholeNumber(std::string_view field)
{
    if (const auto exact = parseNumber<std::int64_t>(field)) {
        return exact;
    }
    // Without a point, a field such as 12e4 is more likely a name or a hash.
    const auto value = field.find('.') != std::string_view::npos ? parseNumber<double>(field) : std::nullopt;
    const bool whole = value && std::abs(*value) < 0x1p53 && *value == std::floor(*value);
    return whole ? std::optional(static_cast<std::int64_t>(*value)) : std::nullopt;
}

} // namespace gnnscope
