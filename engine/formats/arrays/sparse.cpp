#include "engine/formats/arrays/sparse.h"

#include "support/quantities.h"

#include <format>

namespace gnnscope {
namespace {

void requireSize(const SparseMatrix& matrix, const Array& entries)
{
    if (std::min(matrix.rows, matrix.columns) < 0 || std::max(matrix.rows, matrix.columns) > mostNodes ||
        entries.rows() > mostEdges) {
        throw InputError(std::format("{}: a matrix may have at most {} rows or columns, and {} entries", matrix.name,
                                     formatCount(mostNodes), formatCount(mostEdges)));
    }
    entries.requireRows(entries.rows(), "stored value");
}

void addValues(SparseMatrix& matrix, const Array* values)
{
    if (values != nullptr) {
        values->requireRows(matrix.entries.count(), "stored value");
        for (EdgeIndex entry = 0; entry < matrix.entries.count(); ++entry) {
            matrix.entries.weights.push_back(weightAt(*values, entry));
        }
    }
}

} // namespace

float weightAt(const Array& weights, std::int64_t row, std::int64_t column)
try {
    return weights.finiteAt(row, column);
} catch (const InputError& error) {
    throw InputError(std::string(error.what()) + ". If these are weights, --unweighted leaves them out");
}

SparseMatrix fromDense(SparseMatrix matrix, const Array& entries, bool withValues)
{
    matrix.rows = entries.rows();
    matrix.columns = entries.columns();
    for (NodeId row = 0; row < matrix.rows; ++row) {
        for (NodeId column = 0; column < matrix.columns; ++column) {
            if (entries.at(row, column) != 0) {
                matrix.entries.add(row, column);
                matrix.entries.weights.push_back(withValues ? weightAt(entries, row, column) : 1);
            }
        }
    }
    return matrix;
}

FloatTable SparseMatrix::table() const
{
    if (columns > widestRow) {
        throw InputError(std::format("{}: it has more columns than the limit of {}", name, formatCount(widestRow)));
    }
    requireMemory(std::format("{}: {} by {} features", name, formatCount(rows), formatCount(columns)),
                  static_cast<double>(rows * columns) * sizeof(float), "Keep fewer features");
    FloatTable table{.width = static_cast<int>(columns), .values = std::vector<float>(rows * columns)};
    for (EdgeIndex entry = 0; entry < entries.count(); ++entry) {
        table.values[(entries.sources[entry] * columns) + entries.targets[entry]] +=
            entries.weights.empty() ? 1 : entries.weights[entry];
    }
    return table;
}

SparseMatrix fromCompressed(SparseMatrix matrix, const Array& starts, const Array& indices, const Array* values,
                            bool byColumn)
{
    requireSize(matrix, indices);
    const std::int64_t lines = byColumn ? matrix.columns : matrix.rows;
    starts.requireRows(lines + 1, "boundary value");
    for (std::int64_t line = 0; line <= lines; ++line) {
        const std::int64_t start = starts.indexAt(line, 0, indices.rows() + 1);
        if (start < matrix.entries.count() || (line == 0 && start != 0) || (line == lines && start != indices.rows())) {
            throw starts.error(std::format("row {}: the values must rise from 0 to {}", line, indices.rows()));
        }
        for (std::int64_t entry = matrix.entries.count(); entry < start; ++entry) {
            matrix.entries.add(static_cast<NodeId>(line - 1),
                               static_cast<NodeId>(indices.indexAt(entry, 0, byColumn ? matrix.rows : matrix.columns)));
        }
    }
    if (byColumn) {
        matrix.entries.sources.swap(matrix.entries.targets);
    }
    addValues(matrix, values);
    return matrix;
}

SparseMatrix fromCoordinates(SparseMatrix matrix, const Array& rows, const Array& columns, const Array* values)
{
    requireSize(matrix, rows);
    columns.requireRows(rows.rows(), "stored value");
    for (std::int64_t entry = 0; entry < rows.rows(); ++entry) {
        matrix.entries.add(static_cast<NodeId>(rows.indexAt(entry, 0, matrix.rows)),
                           static_cast<NodeId>(columns.indexAt(entry, 0, matrix.columns)));
    }
    addValues(matrix, values);
    return matrix;
}

} // namespace gnnscope
