#pragma once

#include "engine/formats/archive_reader.h"
#include "support/errors.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gnnscope {

/// The lines of a text file that hold data, whatever ends them. Blank lines and those that begin with # or % do not.
class LineReader {
public:
    explicit LineReader(const std::filesystem::path& path);

    /// Valid until the next call.
    std::optional<std::string_view> next();
    std::int64_t lineNumber() const { return m_lineNumber; }
    InputError errorAt(std::int64_t line, std::string_view cause) const;

private:
    std::optional<std::string_view> nextOfAnyKind();
    void refill();

    std::string m_name;
    ArchiveReader m_file;
    bool m_exhausted;
    std::string m_buffer;
    std::size_t m_position = 0;
    std::int64_t m_lineNumber = 0;
};

using Fields = std::vector<std::string_view>;

/// Rows of fields, parted by tabs, semicolons, commas, bars or spaces: whichever parts most of the first lines.
class TextTable {
public:
    explicit TextTable(const std::filesystem::path& path);

    /// The first rows, for a look ahead. Valid until the first call of next().
    std::vector<Fields> sample() const;

    /// Null at the end. The fields are valid until the next call.
    const Fields* next();
    /// Names the file and the line of the latest row.
    InputError error(std::string_view cause) const { return m_lines.errorAt(m_lineNumber, cause); }

    /// A finite number, with a decimal comma if commas do not part the fields.
    std::optional<float> number(std::string_view field) const;

private:
    struct HeldLine {
        std::int64_t number;
        std::string text;
    };

    LineReader m_lines;
    std::vector<HeldLine> m_firstLines;
    std::size_t m_nextHeld = 0;
    std::int64_t m_lineNumber = 0;
    char m_separator = ' ';
    Fields m_fields;
};

/// The whole number that a field spells, also as 7.0 or 7.0e+00, which is how NumPy saves one.
std::optional<std::int64_t> wholeNumber(std::string_view field);

} // namespace gnnscope
