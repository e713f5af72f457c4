#include "engine/formats/npy.h"

#include "engine/graph/dataset.h"
#include "support/errors.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <format>
#include <map>

namespace gnnscope {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";

template <class Stored>
double decode(const char* bytes)
{
    Stored value{};
    std::memcpy(&value, bytes, sizeof(value));
    return static_cast<double>(value);
}

double decodeHalf(const char* bytes)
{
    const auto bits = static_cast<int>(decode<std::uint16_t>(bytes));
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    const double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
    return exponent == 31 ? NAN : std::copysign(size, 0x7fff - bits);
}

/// What follows `key` in the header's Python dictionary, between the next `open` and `close`.
std::string_view entryOf(std::string_view header, std::string_view key, char open, char close)
{
    const std::size_t start = header.find(open, header.find(':', header.find(key)));
    return start == std::string_view::npos ? "" : header.substr(start + 1, header.find(close, start + 1) - start - 1);
}

/// Grows with what really arrives, so that a false size in a header costs nothing.
std::string readExactly(ArchiveReader& entry, std::size_t count, const std::string& name)
{
    constexpr std::size_t blockBytes = 16 << 20;
    std::string bytes;
    while (bytes.size() < count) {
        const std::size_t held = bytes.size();
        bytes.resize(std::min(count, held + blockBytes));
        if (entry.read(std::span(bytes).subspan(held)) != bytes.size() - held) {
            throw InputError(name + " is cut short");
        }
    }
    return bytes;
}

} // namespace

NpyArray::NpyArray(ArchiveReader& entry, const std::string& name)
{
    readHeader(entry, name);
    requireMemory(name, 3.0 * static_cast<double>(m_rows) * static_cast<double>(m_columns) *
                            static_cast<double>(m_itemBytes));
    m_bytes = readExactly(entry, m_rows * m_columns * m_itemBytes, name);
    // The archive's checksum is compared only when a read reaches the end.
    std::array<char, 1> beyond{};
    entry.read(beyond);
}

void NpyArray::readHeader(ArchiveReader& entry, const std::string& name)
{
    constexpr double longestHeader = 1 << 16;
    const std::string start = readExactly(entry, magic.size() + 2, name);
    const bool firstVersion = start[magic.size()] == 1;
    const std::string lengthBytes = readExactly(entry, firstVersion ? 2 : 4, name);
    const double length = (firstVersion ? decode<std::uint16_t> : decode<std::uint32_t>)(lengthBytes.data());
    if (!start.starts_with(magic) || length > longestHeader) {
        throw InputError(name + " is not a NumPy array");
    }
    const std::string header = readExactly(entry, static_cast<std::size_t>(length), name);

    static const std::map<std::string_view, double (*)(const char*)> decoders{
        {"b1", decode<std::uint8_t>},  {"u1", decode<std::uint8_t>},
        {"u2", decode<std::uint16_t>}, {"u4", decode<std::uint32_t>},
        {"u8", decode<std::uint64_t>}, {"i1", decode<std::int8_t>},
        {"i2", decode<std::int16_t>},  {"i4", decode<std::int32_t>},
        {"i8", decode<std::int64_t>},  {"f2", decodeHalf},
        {"f4", decode<float>},         {"f8", decode<double>}};
    const std::string_view type = entryOf(header, "descr", '\'', '\'');
    const auto decoder = type.empty() ? decoders.end() : decoders.find(type.substr(1));
    if (decoder == decoders.end()) {
        throw InputError(std::format("{} has the type {}, but must hold plain numbers", name, inQuotes(type)));
    }
    m_decode = decoder->second;
    m_itemBytes = type.back() - '0';
    m_bigEndian = type.front() == '>';
    m_columnMajor = trimmed(entryOf(header, "fortran_order", ':', ',')) == "True";

    for (const std::string_view part : split(entryOf(header, "shape", '(', ')'), ',')) {
        if (trimmed(part).empty()) {
            continue;
        }
        const std::int64_t size = parseNumber<std::int64_t>(trimmed(part)).value_or(-1);
        if (size < 0 || ++m_dimensions > 2) {
            throw InputError(name + " must be a vector or a matrix");
        }
        (m_dimensions == 1 ? m_rows : m_columns) = size;
    }
}

double NpyArray::at(std::int64_t row, std::int64_t column) const
{
    const char* item = &m_bytes[(m_columnMajor ? (column * m_rows) + row : (row * m_columns) + column) * m_itemBytes];
    if (!m_bigEndian) {
        return m_decode(item);
    }
    std::array<char, sizeof(double)> swapped{};
    std::reverse_copy(item, item + m_itemBytes, swapped.begin());
    return m_decode(swapped.data());
}

std::string npyBytes(std::span<const float> values, int columns)
{
    // Padded so that the data begins at byte 128.
    constexpr char headerBytes = 118;
    const std::string header = std::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}), }}",
                                           values.size() / columns, columns);
    std::string bytes =
        std::string(magic) + std::string{1, 0, headerBytes, 0} + std::format("{:<{}}\n", header, headerBytes - 1);
    bytes.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
    return bytes;
}

} // namespace gnnscope
