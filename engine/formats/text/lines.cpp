#include "engine/formats/text/lines.h"

#include <algorithm>
#include <cstring>
#include <format>

namespace gnnscope {
namespace {

constexpr std::string_view byteOrderMark = "\xef\xbb\xbf";

} // namespace

LineReader::LineReader(const Location& file) : m_input(file)
{
    if (m_input.isArchive()) {
        throw file.error("this is an archive, where a text file is needed. Name the file inside it, as in a folder");
    }
    refill();
}

std::optional<std::string_view> LineReader::next()
{
    std::size_t length = m_lineEnd != 0 ? rest().find(m_lineEnd) : std::string_view::npos;
    while (length == std::string_view::npos && !m_exhausted && rest().size() <= longestLine) {
        refill();
        length = m_lineEnd != 0 ? rest().find(m_lineEnd) : std::string_view::npos;
    }
    if (rest().empty()) {
        return std::nullopt;
    }
    std::string_view line = rest().substr(0, length);
    ++m_lineNumber;
    if (line.size() > longestLine) {
        throw error("the line is longer than the limit of 16 MiB");
    }
    m_endedMidLine = length == std::string_view::npos;
    m_position += line.size() + (m_endedMidLine ? 0 : 1);
    // Files that were joined have a mark in the middle too.
    if (line.starts_with(byteOrderMark)) {
        line.remove_prefix(byteOrderMark.size());
    }
    while (line.ends_with('\r')) {
        line.remove_suffix(1);
    }
    return line;
}

std::string_view LineReader::block()
{
    if (!m_exhausted && rest().size() < m_buffer.size() / 2) {
        refill();
    }
    return rest().substr(0, rest().rfind('\n') + 1);
}

void LineReader::skip(std::size_t bytes, std::int64_t lines)
{
    m_position += bytes;
    m_lineNumber += lines;
}

double LineReader::shareRead() const
{
    return static_cast<double>(m_input.packedBytes()) /
           static_cast<double>(std::max<std::uintmax_t>(1, file_size(file().path)));
}

InputError LineReader::errorAt(std::int64_t line, std::string_view cause) const
{
    const MadeTable* made = file().made.get();
    return file().error(made != nullptr ? std::format("{} {}: {}", made->rowName, line - made->headerRows, cause)
                                        : std::format("line {}: {}", line, cause));
}

void LineReader::refill()
{
    // Reads grow with the file, so that a look at its first lines is quick.
    constexpr std::int64_t smallestRead = 1 << 14;
    constexpr std::int64_t largestRead = 4 << 20;
    const std::size_t kept = rest().size();
    const std::size_t wanted = std::clamp(m_input.unpackedBytes(), smallestRead, largestRead);
    std::memmove(m_buffer.data(), rest().data(), kept);
    m_buffer.resize(std::max(m_buffer.size(), kept + wanted));
    const std::size_t count = m_input.read(std::span(m_buffer).subspan(kept, wanted));
    m_position = 0;
    m_end = kept + count;
    m_exhausted = count == 0;

    if (const std::size_t zero = rest().find('\0', kept); zero != std::string_view::npos) {
        throw errorAt(m_lineNumber + 1 + std::ranges::count(rest().substr(0, zero), '\n'),
                      "this is UTF-16 or binary data, not plain text. Save the file as UTF-8");
    }
    if (m_lineEnd == 0 && rest().find('\n') != std::string_view::npos) {
        m_lineEnd = '\n';
    } else if (m_lineEnd == 0 &&
               rest().substr(0, m_exhausted ? m_end : m_end - 1).find('\r') != std::string_view::npos) {
        m_lineEnd = '\r';
    }
    constexpr std::int64_t anyTextUpTo = 256 << 20;
    constexpr std::int64_t tightestPacking = 500;
    if (m_input.unpackedBytes() > std::max(anyTextUpTo, tightestPacking * m_input.packedBytes())) {
        throw file().error(std::format("its text unpacks to over {} times its size, which is the limit beyond 256 MiB",
                                       tightestPacking));
    }
}

} // namespace gnnscope
