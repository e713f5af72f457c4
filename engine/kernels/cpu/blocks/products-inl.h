// A block's product with a matrix of weights, and the gradient of those weights. Both keep a tile of the result in
// registers, as dense.cpp does, but take their rows wherever they lie. Highway includes this for each instruction set.

#if defined(GNNSCOPE_BLOCK_PRODUCTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef GNNSCOPE_BLOCK_PRODUCTS_INL_H
#undef GNNSCOPE_BLOCK_PRODUCTS_INL_H
#else
#define GNNSCOPE_BLOCK_PRODUCTS_INL_H
#endif

#include "engine/kernels/cpu/blocks/instructions.h"
#include "engine/kernels/cpu/dense_tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE::blocks {

struct NothingAhead {
    void beforeStep() {}
};

template <int vectors>
HWY_INLINE void addRowsTo(Tile<vectors>& tile, const RowView& addend, std::int64_t first, std::int64_t last,
                          std::int64_t column, std::int64_t inLast)
{
    HWY_UNROLL(6)
    for (int row = 0; row < tileRows; ++row) {
        const float* numbers = addend.row(std::min(first + row, last)) + column;
        HWY_UNROLL(4)
        for (int index = 0; index < vectors; ++index) {
            tile[row][index] =
                hn::Add(tile[row][index], loadUpTo(numbers + (index * lanes), index + 1 < vectors ? lanes : inLast));
        }
    }
}

/// A short last tile repeats its last row.
template <int vectors = tileVectors>
HWY_NOINLINE void multiplyPanel(const BlockCall& call, std::int64_t column)
{
    const std::int64_t count = std::min(panelColumns, call.out.width - column);
    if constexpr (vectors > 1) {
        if (vectorsFor(count) < vectors) {
            multiplyPanel<vectors - 1>(call, column);
            return;
        }
    }
    const RowView input = call.in[0];
    const Matrix output{call.out.base + column, call.rows, call.out.width};
    const float* panel = call.packed + (column * input.width);
    const std::int64_t inLast = count - ((vectors - 1) * lanes);
    const std::int64_t last = call.rows - 1;
    const bool relu = call.formula->relu;
    NothingAhead ahead;
    for (std::int64_t first = 0; first <= last; first += tileRows) {
        for (const RowView& rows : call.in) {
            for (std::int64_t row = first; rows.ahead > 0 && column == 0 && row < std::min(first + tileRows, call.rows);
                 ++row) {
                askAhead(rows, row);
            }
        }
        TileInputs inputs;
        HWY_UNROLL(6)
        for (int row = 0; row < tileRows; ++row) {
            inputs[row] = input.row(std::min(first + row, last));
        }
        Tile<vectors> tile;
        multiplyTile<vectors>(inputs, 1, panel, input.width, ahead, tile);
        for (int addend = 2; addend < 4 && call.in[addend].base != nullptr; ++addend) {
            addRowsTo<vectors>(tile, call.in[addend], first, last, column, inLast);
        }
        HWY_UNROLL(6)
        for (int row = 0; row < tileRows; ++row) {
            float* result = output.row(std::min(first + row, last));
            HWY_UNROLL(4)
            for (int index = 0; index < vectors; ++index) {
                storeUpTo(relu ? hn::ZeroIfNegative(tile[row][index]) : tile[row][index], result + (index * lanes),
                          index + 1 < vectors ? lanes : inLast);
            }
        }
    }
}

/// Adds `height` rows of the weights' gradient from `top` on, of which the first `done` are there already.
template <int height, int vectors, bool whole>
HWY_NOINLINE void addOuterTile(const BlockCall& call, std::int64_t top, std::int64_t done, std::int64_t column)
{
    const RowView left = call.in[0];
    const RowView right = call.in[1];
    const std::int64_t rows = call.rows;
    const std::int64_t inLast = whole ? lanes : right.width - column - ((vectors - 1) * lanes);
    std::array<std::array<Vector, vectors>, height> tile;
    HWY_UNROLL(6)
    for (int line = 0; line < height; ++line) {
        HWY_UNROLL(4)
        for (int index = 0; index < vectors; ++index) {
            tile[line][index] = hn::Zero(floats);
        }
    }
    for (std::int64_t row = 0; row < rows; ++row) {
        const float* factors = left.row(row) + top;
        const float* numbers = right.row(row) + column;
        std::array<Vector, vectors> gradient;
        HWY_UNROLL(4)
        for (int index = 0; index < vectors; ++index) {
            gradient[index] = loadUpTo(numbers + (index * lanes), index + 1 < vectors ? lanes : inLast);
        }
        HWY_UNROLL(6)
        for (int line = 0; line < height; ++line) {
            const Vector factor = hn::Set(floats, factors[line]);
            HWY_UNROLL(4)
            for (int index = 0; index < vectors; ++index) {
                tile[line][index] = hn::MulAdd(factor, gradient[index], tile[line][index]);
            }
        }
    }
    HWY_UNROLL(6)
    for (int line = 0; line < height; ++line) {
        float* sums = call.out.base + ((top + line) * right.width) + column;
        HWY_UNROLL(4)
        for (int index = 0; index < vectors; ++index) {
            const std::int64_t count = index + 1 < vectors ? lanes : inLast;
            if (line >= done) {
                storeUpTo(hn::Add(loadUpTo(sums + (index * lanes), count), tile[line][index]), sums + (index * lanes),
                          count);
            }
        }
    }
}

template <int vectors, bool whole>
void addOuterPanel(const BlockCall& call, std::int64_t column)
{
    constexpr int shortRows = 4;
    const std::int64_t depth = call.in[0].width;
    for (std::int64_t top = 0; top < depth;) {
        const std::int64_t left = depth - top;
        if (left >= tileRows && left != std::int64_t{2} * shortRows) {
            addOuterTile<tileRows, vectors, whole>(call, top, 0, column);
            top += tileRows;
        } else if (depth >= shortRows) {
            // The last tile is moved back to end with the matrix.
            const std::int64_t start = std::min(top, depth - shortRows);
            addOuterTile<shortRows, vectors, whole>(call, start, top - start, column);
            top = start + shortRows;
        } else {
            addOuterTile<1, vectors, whole>(call, top++, 0, column);
        }
    }
}

template <int vectors = tileVectors>
void addOuterSum(const BlockCall& call, std::int64_t column = 0)
{
    for (; column + (vectors * lanes) <= call.out.width; column += vectors * lanes) {
        addOuterPanel<vectors, true>(call, column);
    }
    if constexpr (vectors > 1) {
        addOuterSum<vectors / 2>(call, column);
    } else if (column < call.out.width) {
        addOuterPanel<1, false>(call, column);
    }
}

} // namespace gnnscope::HWY_NAMESPACE::blocks
HWY_AFTER_NAMESPACE();

#endif
