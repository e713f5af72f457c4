#pragma once

#include "engine/formats/archive_reader.h"

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace gnnscope {

/// A NumPy array of numbers or booleans with at most two dimensions, in either byte order and either memory order.
class NpyArray {
public:
    /// Reads the archive's current entry. Errors begin with `name`.
    NpyArray(ArchiveReader& entry, const std::string& name);

    int dimensions() const { return m_dimensions; }
    std::int64_t rows() const { return m_rows; }
    std::int64_t columns() const { return m_columns; } ///< 1 for a vector
    double at(std::int64_t row, std::int64_t column = 0) const;

private:
    void readHeader(ArchiveReader& entry, const std::string& name);

    int m_dimensions = 0;
    std::int64_t m_rows = 1;
    std::int64_t m_columns = 1;
    bool m_columnMajor = false;
    bool m_bigEndian = false;
    std::size_t m_itemBytes = 0;
    double (*m_decode)(const char* bytes) = nullptr;
    std::string m_bytes;
};

/// The bytes of a `.npy` file that holds this float32 matrix.
std::string npyBytes(std::span<const float> values, int columns);

} // namespace gnnscope
