#pragma once

#include "engine/graph/dataset.h"
#include "support/errors.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace gnnscope {

struct ElementType {
    double (*decode)(const char* bytes) = nullptr;
    int bytes = 0;
    bool bigEndian = false;
    std::string code; ///< without the byte order

    /// From NumPy's code, such as `<f4`, or `<bf2` for bfloat16. Nothing for text, objects and the like.
    static std::optional<ElementType> fromCode(std::string_view code);
};

using Shape = std::vector<std::int64_t>;

/// "[3, 4]"
std::string shapeText(const Shape& shape);

/// Numbers as NumPy or PyTorch stores them. Its faults are InputErrors that begin with its name.
class Array {
public:
    /// In elements. Without strides, the array is packed in the given order.
    struct Layout {
        Shape shape;
        bool columnMajor = false;
        Shape strides;
        std::int64_t offset = 0;
    };

    /// Throws unless every element lies within the bytes.
    Array(std::string name, ElementType type, Layout layout, std::shared_ptr<const std::string> bytes);

    /// Throws if the shape is negative or too large to count.
    static std::int64_t elementsIn(const Shape& shape, const std::string& name);

    const Shape& shape() const { return m_layout.shape; }
    std::int64_t size() const { return rows() * columns(); }
    std::int64_t rows() const { return shape().empty() ? 1 : shape().front(); }
    /// All dimensions but the first, as one.
    std::int64_t columns() const { return m_columns; }

    bool holdsIntegers() const { return m_type.code.find('f') == std::string::npos; }

    double at(std::int64_t row, std::int64_t column = 0) const;
    /// Keeps all the digits of a 64-bit integer. Throws at a number that is not finite.
    Time exactAt(std::int64_t row, std::int64_t column = 0) const;
    float finiteAt(std::int64_t row, std::int64_t column = 0) const;
    /// A whole number from 0 and below `limit`.
    std::int64_t indexAt(std::int64_t row, std::int64_t column, std::int64_t limit) const;

    /// Throws at a number that is not finite.
    FloatTable table() const;

    /// The same numbers, packed row by row in a type that NumPy has.
    Attribute packed(std::string name) const;
    /// Rows and columns change places. It must have two dimensions.
    Array transposed() const;

    /// The rows of all the parts, which must be alike in all else. A single number counts as a row.
    static Array stacked(std::string name, std::span<const Array> parts);
    template <class Number>
    static Array of(std::string name, const std::vector<Number>& numbers)
    {
        static_assert(std::is_same_v<Number, std::int64_t> || std::is_same_v<Number, double>);
        return of({std::move(name),
                   std::is_integral_v<Number> ? "<i8" : "<f8",
                   {std::ssize(numbers)},
                   std::make_shared<const std::string>(reinterpret_cast<const char*>(numbers.data()),
                                                       numbers.size() * sizeof(Number))});
    }
    static Array of(const Attribute& attribute, bool columnMajor = false);

    /// Throws unless it has that many rows, one for each `item`.
    void requireRows(std::int64_t count, std::string_view item) const;
    InputError error(std::string_view cause) const;

private:
    const char* bytesAt(std::int64_t row, std::int64_t column) const;
    bool isPacked() const;
    std::string placeOf(std::int64_t row, std::int64_t column) const;

    std::string m_name;
    ElementType m_type;
    Layout m_layout;
    std::int64_t m_columns = 1;
    std::shared_ptr<const std::string> m_bytes;
};

} // namespace gnnscope
