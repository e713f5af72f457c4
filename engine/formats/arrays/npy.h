#pragma once

#include "engine/formats/arrays/array.h"
#include "engine/formats/bytes/input.h"
#include "engine/formats/bytes/location.h"

#include <span>
#include <string>

namespace gnnscope {

inline constexpr std::string_view npyMagic = "\x93NUMPY";

/// A `.npy` file of numbers or booleans, in either byte order and either memory order.
Array readNpy(const Location& file);

/// The same, some rows at a time, for a file that may not fit in memory.
class NpyRows {
public:
    explicit NpyRows(const Location& file);

    const Shape& shape() const { return m_layout.shape; }
    bool isRowMajor() const { return !m_layout.columnMajor; }
    /// Only of a row-major file.
    Array next(std::int64_t rows);
    Array all();

private:
    Input m_input;
    ElementType m_type;
    Array::Layout m_layout;
};

/// Whether it is what `numpy.savez` writes for an argument that is None.
bool holdsNone(const Location& file);

/// The letters of a `.npy` file that holds one short text.
std::string readNpyWord(const Location& file);

/// What comes before the numbers of a `.npy` file in row-major order. `type` is a code such as `<f4`.
std::string npyHeader(std::string_view type, const Shape& shape);

/// The bytes of a `.npy` file that holds this float32 matrix.
std::string npyBytes(std::span<const float> values, int columns);

} // namespace gnnscope
