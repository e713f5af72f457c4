// A weighted sum in the tiles that tensor cores take. It multiplies their zeros too, so that a machine without a GPU
// can show what the format costs and check how it is built.

#include "engine/kernels/cpu/tiles.h"

#include "engine/kernels/cpu/probe.h"
#include "engine/kernels/cpu/tasks.h"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/cpu/tiles.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/cpu/vectors-inl.h"

#include <hwy/cache_control.h>

#ifndef GNNSCOPE_TILES_JOB
#define GNNSCOPE_TILES_JOB
namespace gnnscope {
namespace {

struct TilesJob {
    TileArrays tiles;
    ConstMatrix input;
    Epilogue epilogue;
    Matrix output;
    bool prefetch;
};

using DenseTile = std::array<std::array<float, groupColumns>, stripRows>;
using GroupRows = std::array<const float*, groupColumns>;

/// Returns the end of its weights.
const float* expand(const TileMask& mask, const float* weights, DenseTile& dense)
{
    dense = {};
    for (int word = 0; word < 4; ++word) {
        for (std::uint32_t bits = mask.words[word]; bits != 0; bits &= bits - 1) {
            const int cell = (32 * word) + std::countr_zero(bits);
            dense[TileMask::rowOf(cell)][TileMask::columnOf(cell)] = *weights++;
        }
    }
    return weights;
}

} // namespace
} // namespace gnnscope
#endif

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE {
namespace {

HWY_INLINE void multiplyTile(const DenseTile& dense, const GroupRows& rows, std::int64_t count, Matrix sums)
{
    for (std::int64_t column = 0; column < count; column += lanes) {
        std::array<Vector, groupColumns> inputs;
        HWY_UNROLL(8)
        for (int slot = 0; slot < groupColumns; ++slot) {
            inputs[slot] = rows[slot] != nullptr ? loadUpTo(rows[slot] + column, count - column) : hn::Zero(floats);
        }
        for (int row = 0; row < stripRows; ++row) {
            Vector sum = hn::Load(floats, sums.row(row) + column);
            HWY_UNROLL(8)
            for (int slot = 0; slot < groupColumns; ++slot) {
                sum = hn::MulAdd(hn::Set(floats, dense[row][slot]), inputs[slot], sum);
            }
            hn::Store(sum, floats, sums.row(row) + column);
        }
    }
}

GroupRows rowsOfGroup(const TilesJob& job, const PanelPart& part, std::int64_t group)
{
    GroupRows rows{};
    for (int slot = 0; slot < groupColumns; ++slot) {
        const NodeId source = job.tiles.sources[(group * groupColumns) + slot];
        rows[slot] = source != Tiles::padding ? job.input.row(source) + part.firstColumn : nullptr;
    }
    return rows;
}

template <class Probe>
void addGroup(const TilesJob& job, const PanelPart& part, std::int64_t group, Matrix sums, Probe probe)
{
    const TileArrays& tiles = job.tiles;
    const GroupRows rows = rowsOfGroup(job, part, group);
    probe.touch(tiles.sources + (group * groupColumns), groupColumns);
    probe.touch(tiles.masks + (group * stripsInPanel), stripsInPanel, Traffic::Indices);
    for (int slot = 0; slot < groupColumns && rows[slot] != nullptr; ++slot) {
        // A row is read for a whole panel, and so for no one target.
        probe.follow(tiles.sources[(group * groupColumns) + slot], -1);
        probe.touch(rows[slot], part.columns);
    }
    for (std::int64_t strip = 0; strip < stripsInPanel; ++strip) {
        const std::int64_t tile = (group * stripsInPanel) + strip;
        if (!tiles.skipsZeros || !tiles.masks[tile].empty()) {
            DenseTile dense;
            const float* weights = tiles.weights + tiles.weightStarts[tile];
            probe.touch(weights, expand(tiles.masks[tile], weights, dense) - weights, Traffic::Indices);
            multiplyTile(dense, rows, part.columns, {sums.row(strip * stripRows), stripRows, sums.columns});
        }
    }
}

template <class Probe>
void sumPart(const TilesJob& job, const PanelPart& part, Probe probe)
{
    thread_local Scratch scratch;
    const Matrix sums{scratch.reserve(panelRows * paddedToLine(part.columns)), panelRows, paddedToLine(part.columns)};
    std::fill_n(sums.data, sums.rows * sums.columns, 0.0F);
    const std::int64_t end = job.tiles.groupStarts[part.panel + 1];
    for (std::int64_t group = job.tiles.groupStarts[part.panel]; group < end; ++group) {
        for (const float* next : job.prefetch&& group + 1 < end ? rowsOfGroup(job, part, group + 1) : GroupRows()) {
            for (std::int64_t column = 0; next != nullptr && column < part.columns; column += floatsPerLine) {
                hwy::Prefetch(next + column);
            }
        }
        addGroup(job, part, group, sums, probe);
    }
    const NodeId* targets = job.tiles.targets + (std::int64_t{part.panel} * panelRows);
    for (int row = 0; row < panelRows && targets[row] != Tiles::padding; ++row) {
        const std::int64_t rowStart = targets[row] * job.output.columns;
        touchResult(probe, job.epilogue, job.output.data, rowStart, part.firstColumn, part.columns);
        for (std::int64_t column = 0; column < part.columns; column += lanes) {
            const std::int64_t at = part.firstColumn + column;
            const std::int64_t left = part.columns - column;
            storeUpTo(applyEpilogue(job.epilogue, hn::Load(floats, sums.row(row) + column), rowStart, at, left),
                      job.output.data + rowStart + at, left);
        }
    }
}

template <class Probe>
void tilesLoops(const TilesJob& job, const TaskRange& blocks, Probe probe)
{
    for (int part = job.tiles.blockStarts[blocks.begin]; part < job.tiles.blockStarts[blocks.end]; ++part) {
        sumPart(job, job.tiles.parts[part], probe);
    }
}

GNNSCOPE_PROBED_ENTRY(tilesTask, tilesLoops, TilesJob)

} // namespace
} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnnscope {

HWY_EXPORT(tilesTask);

void aggregateTiles(const KernelContext& context, const TileArrays& tiles, ConstMatrix input, const Epilogue& epilogue,
                    Matrix output)
{
    const std::int64_t costOfBlock =
        output.rows * output.columns * groupColumns / std::max<std::int64_t>(tiles.blocks, 1);
    runTasks(context, splitEvenly(context, tiles.blocks, costOfBlock), GNNSCOPE_ENTRY_FOR(context, tilesTask),
             {tiles, input, epilogue, output, context.prefetchLines > 0});
}

} // namespace gnnscope
#endif
