#include "engine/formats/arrays/npy.h"

#include "engine/formats/arrays/pickle.h"
#include "engine/formats/bytes/input.h"
#include "support/text.h"

#include <cstring>
#include <format>

namespace gnnscope {
namespace {

/// What follows `key` in the header's Python dictionary, between the next `open` and `close`.
std::string_view entryOf(std::string_view header, std::string_view key, char open, char close)
{
    const std::size_t start = header.find(open, header.find(':', header.find(key)));
    return start == std::string_view::npos ? "" : header.substr(start + 1, header.find(close, start + 1) - start - 1);
}

std::string readHeader(Input& input)
{
    constexpr std::uint32_t longestHeader = 1 << 16;
    const std::string start = input.readUpTo(npyMagic.size() + 2);
    const std::string lengthBytes = input.readUpTo(start.ends_with(std::string{1, 0}) ? 2 : 4);
    std::uint32_t length = 0;
    std::memcpy(&length, lengthBytes.data(), lengthBytes.size());
    if (!start.starts_with(npyMagic) || length > longestHeader) {
        throw input.location().error("this is not a NumPy array");
    }
    std::string header = input.readUpTo(length);
    if (header.size() < length || header.find("shape") == std::string::npos) {
        throw input.location().error("cut short in its header");
    }
    return header;
}

} // namespace

NpyRows::NpyRows(const Location& file) : m_input(file)
{
    const std::string header = readHeader(m_input);
    const std::string_view code = entryOf(header, "descr", '\'', '\'');
    const std::optional<ElementType> type = ElementType::fromCode(code);
    if (!type) {
        throw file.error(std::format("it has the type {}, but must hold plain numbers", inQuotes(code)));
    }
    m_type = *type;
    m_layout = {.columnMajor = trimmed(entryOf(header, "fortran_order", ':', ',')) == "True"};
    for (const std::string_view part : split(entryOf(header, "shape", '(', ')'), ',')) {
        // Python 2 ends a long number with L.
        if (const std::string_view size = trimmed(part.substr(0, part.find('L'))); !size.empty()) {
            m_layout.shape.push_back(parseNumber<std::int64_t>(size).value_or(-1));
        }
    }
}

Array NpyRows::next(std::int64_t rows)
{
    const std::string name = m_input.location().text();
    Shape shape = m_layout.shape;
    shape.front() = rows;
    const std::size_t bytes = Array::elementsIn(shape, name) * m_type.bytes;
    return {name, m_type, {.shape = shape}, std::make_shared<const std::string>(m_input.readUpTo(bytes))};
}

Array NpyRows::all()
{
    const std::string name = m_input.location().text();
    // A zip file's checksum is compared only when a read reaches the end, so this asks for a byte more.
    const std::size_t bytes = (Array::elementsIn(m_layout.shape, name) * m_type.bytes) + 1;
    return {name, m_type, m_layout, std::make_shared<const std::string>(m_input.readUpTo(bytes))};
}

Array readNpy(const Location& file)
{
    return NpyRows(file).all();
}

bool holdsNone(const Location& file)
{
    constexpr std::size_t mostBytes = 512;
    constexpr std::size_t placeOfItems = 4;
    Input input(file);
    const std::string header = readHeader(input);
    if (entryOf(header, "descr", '\'', '\'') != "|O" || !entryOf(header, "shape", '(', ')').empty()) {
        return false;
    }
    const std::string bytes = input.readUpTo(mostBytes);
    if (bytes.size() == mostBytes) {
        return false;
    }
    const Pickle pickle(bytes, file.text(), Pickle::Unknown::LeftOpaque);
    const Pickled& state = pickle.require(pickle.root().state, Pickled::Kind::List, "an array");
    const auto& items = pickle.item(state, placeOfItems, Pickled::Kind::List, "an array").items;
    return items.size() == 1 && items.front()->kind == Pickled::Kind::None;
}

std::string readNpyWord(const Location& file)
{
    constexpr std::size_t longestWord = 64;
    Input input(file);
    readHeader(input);
    // Text is stored in one or four bytes a letter.
    std::string word = input.readUpTo(longestWord);
    std::erase(word, '\0');
    return word;
}

std::string npyHeader(std::string_view type, const Shape& shape)
{
    // Padded so that the data begins at byte 128.
    constexpr char headerBytes = 118;
    const std::string sizes = shapeText(shape);
    const std::string header = std::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", type,
                                           sizes.substr(1, sizes.size() - 2), shape.size() == 1 ? "," : "");
    return std::string(npyMagic) + std::string{1, 0, headerBytes, 0} + std::format("{:<{}}\n", header, headerBytes - 1);
}

std::string npyBytes(std::span<const float> values, int columns)
{
    std::string bytes = npyHeader("<f4", {std::ssize(values) / columns, columns});
    bytes.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
    return bytes;
}

} // namespace gnnscope
