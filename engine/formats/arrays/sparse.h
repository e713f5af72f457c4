#pragma once

#include "engine/formats/arrays/array.h"

namespace gnnscope {

/// The stored entries of one of SciPy's matrices: a source is a row, and a target a column.
struct SparseMatrix {
    std::string name;
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    EdgeList entries;

    /// Repeated entries add up, as in SciPy.
    FloatTable table() const;
};

/// Throws, and names the flag that helps, if it is no finite float.
float weightAt(const Array& weights, std::int64_t row, std::int64_t column = 0);

/// The entries that are not 0.
SparseMatrix fromDense(SparseMatrix matrix, const Array& entries, bool withValues);

/// From CSR, or with `byColumn` from CSC. `matrix` gives the name and the shape. Without `values`, each is 1.
SparseMatrix fromCompressed(SparseMatrix matrix, const Array& starts, const Array& indices, const Array* values,
                            bool byColumn);

SparseMatrix fromCoordinates(SparseMatrix matrix, const Array& rows, const Array& columns, const Array* values);

} // namespace gnnscope
