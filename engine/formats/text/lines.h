#pragma once

#include "engine/formats/bytes/input.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gnnscope {

inline constexpr std::size_t longestLine = 16 << 20;

/// The lines of a text file, whatever ends them, without a byte order mark.
class LineReader {
public:
    explicit LineReader(const Location& file);

    /// Valid until the next call.
    std::optional<std::string_view> next();

    /// The lines that next() would give, some megabytes of them, each ended by a line feed. Empty if there are none.
    std::string_view block();
    /// Passes over the start of a block.
    void skip(std::size_t bytes, std::int64_t lines);

    std::int64_t lineNumber() const { return m_lineNumber; }
    /// For messages about rows that come from elsewhere.
    void setLineNumber(std::int64_t line) { m_lineNumber = line; }
    /// Whether the latest line ended the file without a line end, as in a file that was cut short.
    bool endedMidLine() const { return m_endedMidLine; }
    /// Of the file on disk, from 0 to 1.
    double shareRead() const;
    const Location& file() const { return m_input.location(); }

    /// Names the file and the latest line.
    InputError error(std::string_view cause) const { return errorAt(m_lineNumber, cause); }
    InputError errorAt(std::int64_t line, std::string_view cause) const;

private:
    std::string_view rest() const { return {m_buffer.data() + m_position, m_end - m_position}; }
    void refill();

    Input m_input;
    std::string m_buffer;
    std::size_t m_position = 0;
    std::size_t m_end = 0;
    bool m_exhausted = false;
    char m_lineEnd = 0; ///< until the first is seen
    std::int64_t m_lineNumber = 0;
    bool m_endedMidLine = false;
};

} // namespace gnnscope
