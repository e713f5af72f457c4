#include "engine/formats/arrays/array.h"

#include "engine/formats/text/numbers.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <format>
#include <map>
#include <utility>

namespace gnnscope {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class Stored>
double decodeAs(const char* bytes)
{
    Stored value{};
    std::memcpy(&value, bytes, sizeof(value));
    return static_cast<double>(value);
}

double decodeHalf(const char* bytes)
{
    const auto bits = static_cast<int>(decodeAs<std::uint16_t>(bytes));
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    const double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
    return exponent == 31 ? NAN : std::copysign(size, 0x7fff - bits);
}

double decodeBfloat(const char* bytes)
{
    return std::bit_cast<float>(static_cast<std::uint32_t>(decodeAs<std::uint16_t>(bytes)) << 16);
}

Shape packedStrides(const Shape& shape, bool columnMajor)
{
    Shape strides(shape.size());
    std::int64_t step = 1;
    for (std::size_t index = 0; index < shape.size(); ++index) {
        const std::size_t dimension = columnMajor ? index : shape.size() - 1 - index;
        strides[dimension] = std::exchange(step, step * shape[dimension]);
    }
    return strides;
}

} // namespace

std::optional<ElementType> ElementType::fromCode(std::string_view code)
{
    static const std::map<std::string_view, double (*)(const char*)> decoders{
        {"b1", decodeAs<std::uint8_t>},  {"u1", decodeAs<std::uint8_t>},
        {"u2", decodeAs<std::uint16_t>}, {"u4", decodeAs<std::uint32_t>},
        {"u8", decodeAs<std::uint64_t>}, {"i1", decodeAs<std::int8_t>},
        {"i2", decodeAs<std::int16_t>},  {"i4", decodeAs<std::int32_t>},
        {"i8", decodeAs<std::int64_t>},  {"f2", decodeHalf},
        {"bf2", decodeBfloat},           {"f4", decodeAs<float>},
        {"f8", decodeAs<double>}};
    const auto found = code.empty() ? decoders.end() : decoders.find(code.substr(1));
    if (found == decoders.end()) {
        return std::nullopt;
    }
    return ElementType{.decode = found->second,
                       .bytes = code.back() - '0',
                       .bigEndian = code.front() == '>',
                       .code = std::string(found->first)};
}

std::string shapeText(const Shape& shape)
{
    std::vector<std::string> sizes;
    std::ranges::transform(shape, std::back_inserter(sizes), [](std::int64_t size) { return std::to_string(size); });
    return "[" + joined(sizes, ", ") + "]";
}

std::int64_t Array::elementsIn(const Shape& shape, const std::string& name)
{
    constexpr double mostElements = 0x1p50;
    constexpr std::size_t mostDimensions = 8;
    double bound = 1;
    for (const std::int64_t size : shape) {
        bound *= size < 0 ? HUGE_VAL : std::max(1.0, static_cast<double>(size));
    }
    if (bound > mostElements || shape.size() > mostDimensions) {
        throw InputError(std::format("{}: the shape {} is impossible", name, inQuotes(shapeText(shape))));
    }
    return std::ranges::count(shape, 0) > 0 ? 0 : static_cast<std::int64_t>(bound);
}

Array::Array(std::string name, ElementType type, Layout layout, std::shared_ptr<const std::string> bytes)
    : m_name(std::move(name)), m_type(std::move(type)), m_layout(std::move(layout)), m_bytes(std::move(bytes))
{
    const std::int64_t count = elementsIn(shape(), m_name);
    m_columns = shape().empty() ? 1 : elementsIn({shape().begin() + 1, shape().end()}, m_name);
    if (m_layout.strides.empty()) {
        m_layout.strides = packedStrides(shape(), m_layout.columnMajor);
    }
    if (m_layout.strides.size() != shape().size() || m_layout.offset < 0 ||
        std::ranges::any_of(m_layout.strides, [](std::int64_t stride) { return stride < 0; })) {
        throw error("its layout is damaged");
    }
    auto reach = static_cast<double>(m_layout.offset) + 1;
    for (std::size_t dimension = 0; dimension < shape().size(); ++dimension) {
        reach += static_cast<double>(shape()[dimension] - 1) * static_cast<double>(m_layout.strides[dimension]);
    }
    // A view may repeat its elements, but not so often that a few bytes could claim all memory.
    constexpr std::int64_t mostRepeated = 1 << 24;
    const std::int64_t held = std::ssize(*m_bytes) / m_type.bytes;
    if (count > 0 && (reach > static_cast<double>(held) || count > held + mostRepeated)) {
        throw error(std::format("cut short: its shape is {}, but it holds {}", shapeText(shape()),
                                formatCount(held, "number")));
    }
}

const char* Array::bytesAt(std::int64_t row, std::int64_t column) const
{
    std::int64_t position = m_layout.offset + (shape().empty() ? 0 : row * m_layout.strides.front());
    for (std::size_t dimension = shape().size(); dimension > 2; --dimension) {
        position += (column % shape()[dimension - 1]) * m_layout.strides[dimension - 1];
        column /= shape()[dimension - 1];
    }
    position += shape().size() > 1 ? column * m_layout.strides[1] : 0;
    return m_bytes->data() + (position * m_type.bytes);
}

bool Array::isPacked() const
{
    return m_layout.offset == 0 && !m_type.bigEndian && m_layout.strides == packedStrides(shape(), false);
}

double Array::at(std::int64_t row, std::int64_t column) const
{
    const char* item = bytesAt(row, column);
    if (!m_type.bigEndian) {
        return m_type.decode(item);
    }
    std::array<char, sizeof(double)> swapped{};
    std::reverse_copy(item, item + m_type.bytes, swapped.begin());
    return m_type.decode(swapped.data());
}

Time Array::exactAt(std::int64_t row, std::int64_t column) const
{
    const double value = at(row, column);
    if (!(std::abs(value) < 0x1p63)) {
        throw error(std::format("{}: {} is not a finite number of 64 bits", placeOf(row, column), value));
    }
    Time exact{static_cast<std::int64_t>(value), value - std::trunc(value)};
    if (m_type.bytes == sizeof exact.whole && holdsIntegers() && !m_type.bigEndian) {
        std::memcpy(&exact.whole, bytesAt(row, column), sizeof exact.whole);
    }
    return exact;
}

float Array::finiteAt(std::int64_t row, std::int64_t column) const
{
    if (const std::optional<float> value = narrowed(at(row, column))) {
        return *value;
    }
    throw error(std::format("{}: {} is not a finite 32-bit number", placeOf(row, column), at(row, column)));
}

std::int64_t Array::indexAt(std::int64_t row, std::int64_t column, std::int64_t limit) const
{
    const double value = at(row, column);
    if (value < 0 || value >= static_cast<double>(limit) || value != std::floor(value)) {
        throw error(std::format("{}: {} is out of range: it must be a whole number from 0 to {}", placeOf(row, column),
                                value, limit - 1));
    }
    return static_cast<std::int64_t>(value);
}

FloatTable Array::table() const
{
    if (columns() > widestRow) {
        throw error(std::format("it has more columns than the limit of {}", formatCount(widestRow)));
    }
    requireMemory(m_name, static_cast<double>(size()) * sizeof(float));
    FloatTable table{.width = static_cast<int>(columns())};
    if (m_type.code == "f4" && isPacked()) {
        const auto* numbers = reinterpret_cast<const float*>(m_bytes->data());
        if (std::all_of(numbers, numbers + size(), [](float number) { return std::isfinite(number); })) {
            table.values.assign(numbers, numbers + size());
            return table;
        }
    }
    table.values.reserve(size());
    for (std::int64_t row = 0; row < rows() && columns() > 0; ++row) {
        for (std::int64_t column = 0; column < columns(); ++column) {
            table.values.push_back(finiteAt(row, column));
        }
    }
    return table;
}

Attribute Array::packed(std::string name) const
{
    const bool widens = m_type.code == "bf2";
    Attribute attribute{std::move(name), "<" + (widens ? "f4" : m_type.code), shape(), m_bytes};
    if (isPacked() && !widens) {
        return attribute;
    }
    requireMemory(m_name, 2.0 * static_cast<double>(size()) * m_type.bytes);
    std::string bytes;
    for (std::int64_t index = 0; index < size(); ++index) {
        // A bfloat16 is the upper half of a float.
        bytes.append(widens ? 2 : 0, '\0').append(bytesAt(index / columns(), index % columns()), m_type.bytes);
        std::reverse(bytes.end() - (m_type.bigEndian ? m_type.bytes : 0), bytes.end());
    }
    attribute.bytes = std::make_shared<const std::string>(std::move(bytes));
    return attribute;
}

Array Array::transposed() const
{
    if (shape().size() != 2) {
        throw error(std::format("its shape is {}, but it needs two dimensions", shapeText(shape())));
    }
    Layout layout = m_layout;
    std::ranges::reverse(layout.shape);
    std::ranges::reverse(layout.strides);
    return {m_name, m_type, layout, m_bytes};
}

Array Array::stacked(std::string name, std::span<const Array> parts)
{
    // PyTorch gives an empty tensor any type and shape.
    const Array& model = *std::ranges::max_element(parts, {}, &Array::size);
    Attribute whole = model.packed(std::move(name));
    whole.shape.resize(std::max<std::size_t>(whole.shape.size(), 1));
    whole.shape.front() = 0;
    const int itemBytes = whole.type.back() - '0';
    double elements = 0;
    std::ranges::for_each(parts, [&](const Array& part) { elements += static_cast<double>(part.size()); });
    requireMemory(whole.name, elements * itemBytes);
    std::string bytes;
    bytes.reserve(static_cast<std::size_t>(elements) * itemBytes);
    for (const Array& part : parts) {
        if (part.size() > 0 && (part.columns() != model.columns() || part.m_type.code != model.m_type.code)) {
            throw part.error(std::format("it is {} of type {} in one graph, and {} of type {} in another",
                                         shapeText(part.shape()), part.m_type.code, shapeText(model.shape()),
                                         model.m_type.code));
        }
        bytes.append(*part.packed("").bytes, 0, part.size() * itemBytes);
        whole.shape.front() += part.size() > 0 ? part.rows() : 0;
    }
    whole.bytes = std::make_shared<const std::string>(std::move(bytes));
    return of(whole);
}

Array Array::of(const Attribute& attribute, bool columnMajor)
{
    const std::optional<ElementType> type = ElementType::fromCode(attribute.type);
    if (!type) {
        throw InputError(attribute.name + ": it must hold plain numbers");
    }
    return {attribute.name, *type, {.shape = attribute.shape, .columnMajor = columnMajor}, attribute.bytes};
}

void Array::requireRows(std::int64_t count, std::string_view item) const
{
    if (rows() != count || (columns() == 0 && count > 0)) {
        throw error(std::format("its shape is {}, but it needs a row for each of {}", shapeText(shape()),
                                formatCount(count, item)));
    }
}

InputError Array::error(std::string_view cause) const
{
    return InputError(std::format("{}: {}", m_name, cause));
}

std::string Array::placeOf(std::int64_t row, std::int64_t column) const
{
    return shape().size() > 1 ? std::format("row {}, column {}", row, column) : std::format("row {}", row);
}

} // namespace gnnscope
