#pragma once

#include "engine/formats/text/fields.h"
#include "engine/formats/text/lines.h"
#include "engine/formats/text/numbers.h"

namespace gnnscope {

using Cells = std::vector<std::string>;

/// The rows of a text file that hold data, each split into fields. Blank lines and comments hold none.
class TextTable {
public:
    enum class BlankRows : std::uint8_t { Skipped, Kept };

    explicit TextTable(const Location& file, BlankRows blankRows = BlankRows::Skipped);

    char separator() const { return m_separator; }
    /// The first rows, for a look ahead.
    const std::vector<Cells>& sample() const { return m_sample; }
    /// Those above the first row, without their marks.
    const std::vector<std::string>& comments() const { return m_comments; }

    /// Null at the end. The fields are valid until the next call.
    const Fields* next();
    /// Comments below the first row that have as many fields as it, and so might be data.
    std::int64_t commentsLikeRows() const { return m_commentsLikeRows; }
    LineReader& lines() { return m_lines; }
    const LineReader& lines() const { return m_lines; }
    /// Names the file and the latest row's line.
    InputError error(std::string_view cause) const { return m_lines.error(cause); }

    /// The field with a decimal point, however the file spells numbers. Valid until the next call.
    std::string_view plainNumber(std::string_view field) { return m_style.plain(field, m_lines.lineNumber()); }
    bool usesDecimalCommas() const { return m_style.usesCommas(); }

    // These throw if the field is anything else. `what` names it in the message.
    float finiteNumber(std::string_view field, std::string_view what);
    std::int64_t wholeNumberIn(std::string_view field, std::int64_t least, std::int64_t most,
                               std::string_view what) const;
    void requireFields(const Fields& row, std::size_t count, std::string_view expected) const;

private:
    void takeSample(const Location& file);
    bool holdsData(std::string_view line) const;
    void splitRow(std::string_view line);

    LineReader m_lines;
    BlankRows m_blankRows;
    char m_separator = blanks;
    bool m_hasHashtags = false;
    std::vector<Cells> m_sample;
    std::vector<std::string> m_comments;
    std::int64_t m_commentsLikeRows = 0;
    bool m_begun = false;
    std::string m_joinedLines;
    Fields m_fields;
    NumberStyle m_style;
};

/// Whether it spells a number in any style, NaN included.
bool isNumber(std::string_view field);

/// Empty beyond the row's end.
template <class Row>
std::string_view cellAt(const Row& row, std::size_t column)
{
    return column < row.size() ? std::string_view(row[column]) : std::string_view();
}

/// A header's cell in lower case, without spaces and punctuation.
std::string columnKey(std::string_view cell);

} // namespace gnnscope
