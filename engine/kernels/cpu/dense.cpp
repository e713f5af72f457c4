#include "engine/kernels/cpu/dense.h"

#include "engine/kernels/cpu/pointwise.h"
#include "engine/kernels/cpu/probe.h"
#include "engine/kernels/cpu/tasks.h"

#include <algorithm>
#include <array>
#include <span>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/cpu/dense.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/cpu/vectors-inl.h"

#include <hwy/cache_control.h>

#ifndef GNNSCOPE_DENSE_JOB
#define GNNSCOPE_DENSE_JOB
namespace gnnscope {
namespace {

/// The right factor of a product, read with any strides so that it can be a transpose.
struct Factor {
    const float* data;
    std::int64_t depth;
    std::int64_t columns;
    std::int64_t depthStride;
    std::int64_t columnStride;
};

struct TransformJob {
    ConstMatrix input;
    Factor weights;
    Epilogue epilogue;
    Matrix output;
    bool prefetch = false;
};

struct WeightGradientJob {
    ConstMatrix input;
    ConstMatrix gradient;
    float* partials; ///< for each task, input.columns padded rows
    bool prefetch = false;
};

} // namespace
} // namespace gnnscope
#endif

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE {
namespace {

// A tile of the result stays in registers: 12 of 16, or 24 of AVX-512's 32.
constexpr int tileRows = 6;
constexpr int tileVectors = HWY_TARGET == HWY_AVX3 ? 4 : 2;
constexpr std::int64_t panelColumns = tileVectors * lanes;

/// Few enough rows of the input to stay in L1 while the panels go by.
constexpr std::int64_t blockRows = std::int64_t{4} * tileRows;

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

/// Copies a factor into panels of a tile's width, each of them contiguous and padded with zeros to whole vectors.
template <class Probe>
const float* pack(const Factor& factor, Probe probe)
{
    thread_local Scratch scratch;
    float* const packed = scratch.reserve(factor.depth * vectorsFor(factor.columns) * lanes);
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

/// tile[i] = the sum over the steps s of inputs[i][s * stride] times row s of the panel.
template <int vectors>
HWY_INLINE void multiplyTile(const TileInputs& inputs, std::int64_t stride, const float* panel, std::int64_t depth,
                             Tile<vectors>& tile)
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

/// The first panel of a block reads all of it, and would wait for memory while the others only compute. So the lines
/// of the next block, in two matrices, are asked for a few with each tile of the block before.
struct Lookahead {
    std::array<std::span<const float>, 2> left;
    std::size_t floatsPerTile = 0;

    HWY_INLINE void advance()
    {
        std::span<const float>& from = left[left[0].empty() ? 1 : 0];
        const std::size_t count = std::min(floatsPerTile, from.size());
        for (std::size_t at = 0; at < count; at += floatsPerLine) {
            hwy::Prefetch(&from[at]);
        }
        from = from.subspan(count);
    }
};

Lookahead lookAhead(ConstMatrix first, ConstMatrix second, std::int64_t row, std::int64_t rows, std::int64_t tiles)
{
    const auto rowsOf = [&](ConstMatrix matrix) { return std::span(matrix.row(row), rows * matrix.columns); };
    return {{rowsOf(first), rowsOf(second)},
            static_cast<std::size_t>(paddedToLine(rows * (first.columns + second.columns) / tiles))};
}

/// Some rows of the input against one panel. A short last tile repeats its last row, and stores only its own.
template <int vectors = tileVectors, class Probe>
HWY_NOINLINE void transformPanel(const TransformJob& job, std::int64_t begin, std::int64_t end, const float* panel,
                                 std::int64_t column, Lookahead& lookahead, Probe probe)
{
    const std::int64_t count = std::min(panelColumns, job.output.columns - column);
    if constexpr (vectors > 1) {
        if (vectorsFor(count) < vectors) {
            transformPanel<vectors - 1>(job, begin, end, panel, column, lookahead, probe);
            return;
        }
    }
    const std::int64_t depth = job.input.columns;
    const Epilogue epilogue = job.epilogue;
    const Matrix output = job.output;
    for (std::int64_t first = begin; first < end; first += tileRows) {
        lookahead.advance();
        TileInputs inputs;
        HWY_UNROLL(6)
        for (int row = 0; row < tileRows; ++row) {
            inputs[row] = job.input.row(std::min(first + row, end - 1));
            probe.touch(inputs[row], depth);
        }
        probe.touch(panel, depth * vectors * lanes);
        Tile<vectors> tile;
        multiplyTile<vectors>(inputs, 1, panel, depth, tile);
        HWY_UNROLL(6)
        for (int row = 0; row < tileRows; ++row) {
            if (first + row < end) {
                const std::int64_t rowStart = (first + row) * output.columns;
                HWY_UNROLL(4)
                for (int index = 0; index < vectors; ++index) {
                    const std::int64_t at = column + (index * lanes);
                    const std::int64_t left = index + 1 < vectors ? lanes : output.columns - at;
                    storeUpTo(applyEpilogue(epilogue, tile[row][index], rowStart, at, left),
                              output.data + rowStart + at, left);
                }
                touchResult(probe, epilogue, output.data, rowStart, column, count);
            }
        }
    }
}

template <class Probe>
void transformLoops(const TransformJob& job, const TaskRange& rows, Probe probe)
{
    const float* packed = pack(job.weights, probe);
    for (std::int64_t begin = rows.begin; begin < rows.end; begin += blockRows) {
        const std::int64_t end = std::min(begin + blockRows, rows.end);
        Lookahead lookahead = lookAhead(job.input, {job.output.data, job.output.rows, job.output.columns}, end,
                                        job.prefetch ? std::min(blockRows, rows.end - end) : 0,
                                        blockRows / tileRows * panelsOf(job.output.columns));
        for (std::int64_t column = 0; column < job.output.columns; column += panelColumns) {
            transformPanel(job, begin, end, packed + (column * job.input.columns), column, lookahead, probe);
        }
    }
}

/// Adds one panel of a block of nodes to the task's partial result. Here a tile's rows are columns of the input.
template <int vectors = tileVectors, class Probe>
HWY_NOINLINE void gradientPanel(ConstMatrix block, const float* panel, std::int64_t count, float* partial,
                                std::int64_t partialStride, Lookahead& lookahead, Probe probe)
{
    if constexpr (vectors > 1) {
        if (vectorsFor(count) < vectors) {
            gradientPanel<vectors - 1>(block, panel, count, partial, partialStride, lookahead, probe);
            return;
        }
    }
    for (std::int64_t first = 0; first < block.columns; first += tileRows) {
        lookahead.advance();
        const std::int64_t rows = std::min<std::int64_t>(tileRows, block.columns - first);
        TileInputs inputs;
        HWY_UNROLL(6)
        for (int row = 0; row < tileRows; ++row) {
            inputs[row] = block.data + first + std::min<std::int64_t>(row, rows - 1);
        }
        for (std::int64_t node = 0; node < block.rows; ++node) {
            probe.touch(block.row(node) + first, rows);
        }
        probe.touch(panel, block.rows * vectors * lanes);
        Tile<vectors> tile;
        multiplyTile<vectors>(inputs, block.columns, panel, block.rows, tile);
        HWY_UNROLL(6)
        for (int row = 0; row < tileRows; ++row) {
            if (row < rows) {
                float* sums = partial + ((first + row) * partialStride);
                probe.touch(sums, count);
                HWY_UNROLL(4)
                for (int index = 0; index < vectors; ++index) {
                    hn::Store(hn::Add(hn::Load(floats, sums + (index * lanes)), tile[row][index]), floats,
                              sums + (index * lanes));
                }
            }
        }
    }
}

template <class Probe>
void weightGradientLoops(const WeightGradientJob& job, const TaskRange& rows, Probe probe)
{
    constexpr std::int64_t blockNodes = 64;
    const std::int64_t width = job.gradient.columns;
    const std::int64_t stride = paddedToLine(width);
    float* partial = job.partials + (rows.task * job.input.columns * stride);
    std::fill_n(partial, job.input.columns * stride, 0.0F);
    for (std::int64_t begin = rows.begin; begin < rows.end; begin += blockNodes) {
        const ConstMatrix block{job.input.row(begin), std::min(blockNodes, rows.end - begin), job.input.columns};
        const float* packed = pack({job.gradient.row(begin), block.rows, width, width, 1}, probe);
        const std::int64_t next = begin + block.rows;
        Lookahead lookahead =
            lookAhead(job.input, job.gradient, next, job.prefetch ? std::min(blockNodes, rows.end - next) : 0,
                      (block.columns + tileRows - 1) / tileRows * panelsOf(width));
        for (std::int64_t column = 0; column < width; column += panelColumns) {
            gradientPanel(block, packed + (column * block.rows), std::min(panelColumns, width - column),
                          partial + column, stride, lookahead, probe);
        }
    }
}

GNNSCOPE_PROBED_ENTRY(transformTask, transformLoops, TransformJob)
GNNSCOPE_PROBED_ENTRY(weightGradientTask, weightGradientLoops, WeightGradientJob)

} // namespace
} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnnscope {

namespace {

HWY_EXPORT(transformTask);
HWY_EXPORT(weightGradientTask);

/// A multiply-add on registers costs about this fraction of reading a number.
constexpr std::int64_t productsPerRead = 8;

bool prefetches(const KernelContext& context, ConstMatrix input)
{
    // The processor follows long rows by itself.
    constexpr std::int64_t longRow = 512;
    return context.prefetchLines > 0 && input.columns <= longRow;
}

void run(const KernelContext& context, TransformJob job)
{
    job.prefetch = prefetches(context, job.input);
    // Each task packs the weights, so only long ones are cut further to even out the threads.
    constexpr std::int64_t rowsWorthPacking = 4096;
    const auto tasksPerThread =
        static_cast<int>(std::clamp<std::int64_t>(job.input.rows / context.threads / rowsWorthPacking, 1, 8));
    runTasks(context,
             splitEvenly(context, job.input.rows,
                         job.input.columns * paddedToLine(job.output.columns) / productsPerRead, tasksPerThread),
             GNNSCOPE_ENTRY_FOR(context, transformTask), job);
}

} // namespace

void transform(const KernelContext& context, ConstMatrix input, ConstMatrix weights, const Epilogue& epilogue,
               Matrix output)
{
    run(context, {input, {weights.data, weights.rows, weights.columns, weights.columns, 1}, epilogue, output});
}

void transformBackward(const KernelContext& context, ConstMatrix gradient, ConstMatrix weights, Matrix inputGradient)
{
    run(context, {gradient, {weights.data, weights.columns, weights.rows, 1, weights.columns}, {}, inputGradient});
}

void weightGradient(const KernelContext& context, ConstMatrix input, ConstMatrix gradient, Matrix result)
{
    thread_local Scratch scratch;
    const std::int64_t stride = paddedToLine(result.columns);
    const TaskBounds bounds = splitEvenly(context, input.rows, input.columns * stride / productsPerRead);
    const std::int64_t tasks = std::ssize(bounds) - 1;
    const WeightGradientJob job{input, gradient, scratch.reserve(tasks * result.rows * stride),
                                prefetches(context, input)};
    runTasks(context, bounds, GNNSCOPE_ENTRY_FOR(context, weightGradientTask), job);
    sumPartials(context, job.partials, tasks, result);
}

Work transformWork(std::int64_t nodes, std::int64_t inputWidth, std::int64_t outputWidth)
{
    return {.flops = static_cast<double>(2 * nodes * inputWidth * outputWidth),
            .leastBytes = static_cast<double>(((nodes * (inputWidth + outputWidth)) + (inputWidth * outputWidth)) *
                                              sizeof(float))};
}

} // namespace gnnscope
#endif
