// A dense product, a tile at a time. Highway includes this once for each instruction set.
#ifndef GNNSCOPE_DENSE_OPERANDS
#define GNNSCOPE_DENSE_OPERANDS

#include "engine/kernels/cpu/tasks.h"

#include <algorithm>
#include <array>

namespace gnnscope {

/// A multiply-add on registers costs about this fraction of reading a number.
inline constexpr std::int64_t productsPerRead = 8;

/// The right factor of a product, read with any strides so that it can be a transpose.
struct Factor {
    const float* data;
    std::int64_t depth;
    std::int64_t columns;
    std::int64_t depthStride;
    std::int64_t columnStride;
};

inline Factor factorOf(ConstMatrix matrix)
{
    return {matrix.data, matrix.rows, matrix.columns, matrix.columns, 1};
}

/// All but the right factor.
struct Product {
    ConstMatrix input;
    Epilogue epilogue;
    Matrix output;
    bool streamOutput = false;
};

} // namespace gnnscope
#endif

#if defined(GNNSCOPE_DENSE_TILES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef GNNSCOPE_DENSE_TILES_INL_H
#undef GNNSCOPE_DENSE_TILES_INL_H
#else
#define GNNSCOPE_DENSE_TILES_INL_H
#endif

#include "engine/kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE {

// A tile of the result stays in registers: 12 of 16, or 24 of AVX-512's 32.
inline constexpr int tileRows = 6;
inline constexpr int tileVectors = HWY_TARGET == HWY_AVX3 ? 4 : 2;
inline constexpr std::int64_t panelColumns = tileVectors * lanes;

template <int vectors>
using Tile = std::array<std::array<Vector, vectors>, tileRows>;
using TileInputs = std::array<const float*, tileRows>;

constexpr std::int64_t vectorsFor(std::int64_t columns)
{
    return (columns + lanes - 1) / lanes;
}

constexpr std::int64_t panelsOf(std::int64_t columns)
{
    return (columns + panelColumns - 1) / panelColumns;
}

constexpr std::int64_t packedSize(const Factor& factor)
{
    return factor.depth * vectorsFor(factor.columns) * lanes;
}

/// Copies a factor into panels of a tile's width, each of them contiguous and padded with zeros to whole vectors.
template <class Probe>
const float* pack(const Factor& factor, float* packed, Probe probe)
{
    float* next = packed;
    for (std::int64_t first = 0; first < factor.columns; first += panelColumns) {
        const std::int64_t count = std::min(panelColumns, factor.columns - first);
        for (std::int64_t step = 0; step < factor.depth; ++step) {
            const float* from = factor.data + (step * factor.depthStride) + (first * factor.columnStride);
            for (std::int64_t column = 0; column < count; column += lanes, next += lanes) {
                if (factor.columnStride == 1) {
                    hn::Store(loadUpTo(from + column, count - column), floats, next);
                    continue;
                }
                for (std::int64_t lane = 0; lane < lanes; ++lane) {
                    next[lane] = column + lane < count ? from[(column + lane) * factor.columnStride] : 0;
                }
            }
        }
    }
    probe.touch(factor.data, factor.depth * factor.columns);
    probe.touch(packed, next - packed);
    return packed;
}

// A product has time to spare for memory. An `Ahead` uses it to ask for what comes next, in beforeTile() or
// beforeStep().

/// tile[i] = the sum over the steps s of inputs[i][s * stride] times row s of the panel.
template <int vectors, class Ahead>
HWY_INLINE void multiplyTile(const TileInputs& inputs, std::int64_t stride, const float* panel, std::int64_t depth,
                             Ahead& ahead, Tile<vectors>& tile)
{
    HWY_UNROLL(6)
    for (int row = 0; row < tileRows; ++row) {
        HWY_UNROLL(4)
        for (int index = 0; index < vectors; ++index) {
            tile[row][index] = hn::Zero(floats);
        }
    }
    HWY_UNROLL(2)
    for (std::int64_t step = 0; step < depth; ++step, panel += vectors * lanes) {
        ahead.beforeStep();
        std::array<Vector, vectors> right;
        HWY_UNROLL(4)
        for (int index = 0; index < vectors; ++index) {
            right[index] = hn::Load(floats, panel + (index * lanes));
        }
        HWY_UNROLL(6)
        for (int row = 0; row < tileRows; ++row) {
            const Vector left = hn::Set(floats, inputs[row][step * stride]);
            HWY_UNROLL(4)
            for (int index = 0; index < vectors; ++index) {
                tile[row][index] = hn::MulAdd(left, right[index], tile[row][index]);
            }
        }
    }
}

/// Some rows of the input against one panel. A short last tile repeats its last row, and stores only its own.
template <int vectors = tileVectors, class Ahead, class Probe>
HWY_NOINLINE void transformPanel(const Product& product, std::int64_t begin, std::int64_t end, const float* panel,
                                 std::int64_t column, Ahead& shared, Probe probe)
{
    const std::int64_t count = std::min(panelColumns, product.output.columns - column);
    if constexpr (vectors > 1) {
        if (vectorsFor(count) < vectors) {
            transformPanel<vectors - 1>(product, begin, end, panel, column, shared, probe);
            return;
        }
    }
    const std::int64_t depth = product.input.columns;
    const Epilogue epilogue = product.epilogue;
    const Matrix output = product.output;
    const bool streams = product.streamOutput;
    Ahead ahead = shared; // a copy can stay in registers
    for (std::int64_t first = begin; first < end; first += tileRows) {
        ahead.beforeTile();
        TileInputs inputs;
        HWY_UNROLL(6)
        for (int row = 0; row < tileRows; ++row) {
            inputs[row] = product.input.row(std::min(first + row, end - 1));
            probe.touch(inputs[row], depth);
        }
        probe.touch(panel, depth * vectors * lanes);
        Tile<vectors> tile;
        multiplyTile<vectors>(inputs, 1, panel, depth, ahead, tile);
        HWY_UNROLL(6)
        for (int row = 0; row < tileRows; ++row) {
            if (first + row < end) {
                const std::int64_t rowStart = (first + row) * output.columns;
                HWY_UNROLL(4)
                for (int index = 0; index < vectors; ++index) {
                    const std::int64_t at = column + (index * lanes);
                    const std::int64_t left = index + 1 < vectors ? lanes : output.columns - at;
                    storeOrStream(applyEpilogue(epilogue, tile[row][index], rowStart, at, left),
                                  output.data + rowStart + at, left, streams);
                }
                touchResult(probe, epilogue, output.data, rowStart, column, count);
            }
        }
    }
    shared = ahead;
}

template <class Ahead, class Probe>
void transformBlock(const Product& product, std::int64_t begin, std::int64_t end, const float* packed, Ahead& ahead,
                    Probe probe)
{
    for (std::int64_t column = 0; column < product.output.columns; column += panelColumns) {
        transformPanel(product, begin, end, packed + (column * product.input.columns), column, ahead, probe);
    }
}

} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
