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
    NumberFormat format = NumberFormat::Float32;
    /// For the bfloat16 instruction, which takes two steps at once: each 32 bits of a panel hold two rows' numbers.
    bool paired = false;

    constexpr std::int64_t steps() const { return paired ? (depth + 1) / 2 : depth; }
};

inline Factor factorOf(ConstMatrix matrix, bool paired = false)
{
    return {matrix.data, matrix.rows, matrix.columns, matrix.columns, 1, matrix.format, paired};
}

/// A product uses the bfloat16 instruction if the processor has it and one of its two tall matrices is in that format.
inline bool multipliesPairs(const KernelContext& context, NumberFormat first, NumberFormat second)
{
    return context.instructions.multipliesBfloat16 &&
           (first == NumberFormat::Bfloat16 || second == NumberFormat::Bfloat16);
}

/// All but the right factor.
struct Product {
    ConstMatrix input;
    Epilogue epilogue;
    Matrix output;
    bool paired = false; ///< as the right factor is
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

#include "engine/kernels/cpu/formats-inl.h"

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
    return factor.steps() * vectorsFor(factor.columns) * lanes;
}

/// Of one row of the factor, or zeros below its last.
HWY_INLINE Vector loadFactor(const Factor& factor, std::int64_t row, std::int64_t column)
{
    if (row >= factor.depth) {
        return hn::Zero(floats);
    }
    const std::int64_t place = (row * factor.depthStride) + (column * factor.columnStride);
    if (factor.columnStride == 1) {
        return loadAs(factor.format, factor.data, place, factor.columns - column);
    }
    std::array<float, lanes> numbers{};
    for (std::int64_t lane = 0; lane < std::min(lanes, factor.columns - column); ++lane) {
        numbers[lane] = factor.data[place + (lane * factor.columnStride)];
    }
    return hn::LoadU(floats, numbers.data());
}

/// What one step of a product multiplies by.
HWY_INLINE Vector loadStep(const Factor& factor, std::int64_t step, std::int64_t column)
{
#if HWY_TARGET == HWY_AVX3
    if (factor.paired) {
        const Vector lower = loadFactor(factor, 2 * step, column);
        const Vector upper = loadFactor(factor, (2 * step) + 1, column);
        const auto rounded = [&](Vector value) {
            return factor.format == NumberFormat::Bfloat16 ? value : hn::PromoteTo(floats, hn::DemoteTo(halves, value));
        };
        const hn::RebindToUnsigned<Floats> bits;
        return hn::Or(rounded(upper), hn::BitCast(floats, hn::ShiftRight<16>(hn::BitCast(bits, rounded(lower)))));
    }
#endif
    return loadFactor(factor, step, column);
}

/// The usual case of pack(), without a choice for each vector. The weights' gradient packs every row that it reads.
HWY_INLINE float* copyWholePanel(const Factor& factor, std::int64_t first, float* next)
{
    for (std::int64_t step = 0; step < factor.depth; ++step) {
        const float* row = factor.data + (step * factor.depthStride) + first;
        HWY_UNROLL(4)
        for (int index = 0; index < tileVectors; ++index, next += lanes) {
            hn::Store(hn::LoadU(floats, row + (index * lanes)), floats, next);
        }
    }
    return next;
}

/// Copies a factor into panels of a tile's width, each of them contiguous and padded with zeros to whole vectors.
template <class Probe>
const float* pack(const Factor factor, float* packed, Probe probe)
{
    float* next = packed;
    const bool isPlain = !factor.paired && factor.format == NumberFormat::Float32 && factor.columnStride == 1;
    for (std::int64_t first = 0; first < factor.columns; first += panelColumns) {
        const std::int64_t end = std::min(first + panelColumns, factor.columns);
        if (isPlain && end - first == panelColumns) {
            next = copyWholePanel(factor, first, next);
            continue;
        }
        for (std::int64_t step = 0; step < factor.steps(); ++step) {
            for (std::int64_t column = first; column < end; column += lanes, next += lanes) {
                hn::Store(loadStep(factor, step, column), floats, next);
            }
        }
    }
    probe.touch(factor.data, roomOf(factor.depth * factor.columns, factor.format));
    probe.touch(packed, next - packed);
    return packed;
}

inline constexpr bool hasPairedProduct = HWY_TARGET == HWY_AVX3;

template <bool paired>
HWY_INLINE Vector addProduct(Vector left, Vector right, Vector sum)
{
#if HWY_TARGET == HWY_AVX3
    if constexpr (paired) {
        // Written out, since a Highway target for this one instruction would compile every kernel once more.
        asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(left.raw), "v"(right.raw));
        return sum;
    }
#endif
    return hn::MulAdd(left, right, sum);
}

// A product has time to spare for memory. An `Ahead` uses it to ask for what comes next, in beforeTile() or
// beforeStep().

/// tile[i] = the sum over the steps s of inputs[i][s * stride] times row s of the panel, for the first `height` rows.
template <int vectors, bool paired = false, int height = tileRows, class Ahead>
HWY_INLINE void multiplyTile(const TileInputs& inputs, std::int64_t stride, const float* panel, std::int64_t depth,
                             Ahead& ahead, Tile<vectors>& tile)
{
    HWY_UNROLL(6)
    for (int row = 0; row < height; ++row) {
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
        for (int row = 0; row < height; ++row) {
            const Vector left = hn::Set(floats, inputs[row][step * stride]);
            HWY_UNROLL(4)
            for (int index = 0; index < vectors; ++index) {
                tile[row][index] = addProduct<paired>(left, right[index], tile[row][index]);
            }
        }
    }
}

template <int vectors, class Probe>
HWY_INLINE void storeTile(const Tile<vectors>& tile, const Product& product, std::int64_t first, std::int64_t rows,
                          std::int64_t column, Probe probe)
{
    const Epilogue epilogue = product.epilogue;
    const Matrix output = product.output;
    const bool streams = product.streamOutput;
    const auto columnOf = [column](std::int64_t index) { return column + (index * lanes); };
    const std::int64_t lastCount = output.columns - columnOf(vectors - 1);
    HWY_UNROLL(6)
    for (int row = 0; row < tileRows; ++row) {
        if (row < rows) {
            const std::int64_t rowStart = (first + row) * output.columns;
            storeThroughEpilogue(tile[row], epilogue, output.data, rowStart, columnOf, lastCount, streams);
            touchResult(probe, epilogue, output.data, rowStart, column,
                        std::min(panelColumns, output.columns - column));
        }
    }
}

/// Not inlined, so that the builds for all widths share one copy.
template <class Probe>
HWY_NOINLINE void storeRowsInFormat(const float* sums, const Product& product, std::int64_t first, std::int64_t rows,
                                    std::int64_t column, Probe probe)
{
    for (std::int64_t row = 0; row < rows; ++row) {
        storeInFormat(sums + (row * panelColumns), NumberFormat::Float32, product.epilogue, product.output, first + row,
                      column, std::min(panelColumns, product.output.columns - column), product.streamOutput, probe);
    }
}

/// By way of memory, which keeps the choices of format out of the unrolled code.
template <int vectors, class Probe>
HWY_INLINE void storeTileInFormat(const Tile<vectors>& tile, const Product& product, std::int64_t first,
                                  std::int64_t rows, std::int64_t column, Probe probe)
{
    alignas(64) std::array<float, tileRows * panelColumns> sums;
    HWY_UNROLL(6)
    for (int row = 0; row < tileRows; ++row) {
        HWY_UNROLL(4)
        for (int index = 0; index < vectors; ++index) {
            hn::Store(tile[row][index], floats, &sums[(row * panelColumns) + (index * lanes)]);
        }
    }
    storeRowsInFormat(sums.data(), product, first, rows, column, probe);
}

/// `left`, the input's rows from `begin` on, against one panel. A short last tile repeats its last row, and stores only
/// its own.
template <bool paired, int vectors = tileVectors, class Ahead, class Probe>
HWY_NOINLINE void transformPanel(const Product& product, const ConstMatrix left, std::int64_t begin, const float* panel,
                                 std::int64_t column, Ahead& shared, Probe probe)
{
    if constexpr (vectors > 1) {
        if (vectorsFor(product.output.columns - column) < vectors) {
            transformPanel<paired, vectors - 1>(product, left, begin, panel, column, shared, probe);
            return;
        }
    }
    const std::int64_t steps = left.roomOfRow();
    const bool mixed = paired || mixesFormats(product.epilogue, product.output);
    Ahead ahead = shared; // a copy can stay in registers
    for (std::int64_t first = 0; first < left.rows; first += tileRows) {
        ahead.beforeTile();
        TileInputs inputs;
        HWY_UNROLL(6)
        for (int row = 0; row < tileRows; ++row) {
            inputs[row] = left.data + (std::min(first + row, left.rows - 1) * steps);
            probe.touch(inputs[row], steps);
        }
        probe.touch(panel, steps * vectors * lanes);
        Tile<vectors> tile;
        multiplyTile<vectors, paired>(inputs, 1, panel, steps, ahead, tile);
        const std::int64_t rows = std::min<std::int64_t>(tileRows, left.rows - first);
        if (mixed) {
            storeTileInFormat<vectors>(tile, product, begin + first, rows, column, probe);
        } else {
            storeTile<vectors>(tile, product, begin + first, rows, column, probe);
        }
    }
    shared = ahead;
}

/// The rows themselves, or else a copy in that format, which lasts until the thread's next one.
template <class Probe>
ConstMatrix rowsInFormat(ConstMatrix rows, NumberFormat format, Probe probe)
{
    if (rows.format == format) {
        return rows;
    }
    thread_local Scratch scratch;
    // An odd last number gets a zero to pair with.
    const std::int64_t columns = format == NumberFormat::Bfloat16 ? rows.columns + (rows.columns % 2) : rows.columns;
    const Matrix copy{scratch.reserve(rows.rows * columns), rows.rows, columns, format};
    for (std::int64_t row = 0; row < rows.rows; ++row) {
        probe.touch(rows.row(row), rows.roomOfRow());
        copy.row(row)[copy.roomOfRow() - 1] = 0;
        storeInFormat(rows.row(row), rows.format, {}, copy, row, 0, rows.columns, false, probe);
    }
    return {copy.data, copy.rows, copy.columns, format};
}

template <class Ahead, class Probe>
void transformBlock(const Product& product, std::int64_t begin, std::int64_t end, const float* packed, Ahead& ahead,
                    Probe probe)
{
    const ConstMatrix left = rowsInFormat(product.input.someRows(begin, end - begin),
                                          product.paired ? NumberFormat::Bfloat16 : NumberFormat::Float32, probe);
    for (std::int64_t column = 0; column < product.output.columns; column += panelColumns) {
        const float* panel = packed + (column * left.roomOfRow());
        if (product.paired) {
            transformPanel<hasPairedProduct>(product, left, begin, panel, column, ahead, probe);
        } else {
            transformPanel<false>(product, left, begin, panel, column, ahead, probe);
        }
    }
}

} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
