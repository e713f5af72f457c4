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
    Matrix partials; ///< a panel's rows for each, padded to whole cache lines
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

GroupRows rowsOfGroup(const TilesJob& job, std::int64_t group)
{
    GroupRows rows{};
    for (int slot = 0; slot < groupColumns; ++slot) {
        const NodeId source = job.tiles.sources[(group * groupColumns) + slot];
        rows[slot] = source != Tiles::padding ? job.input.row(source) : nullptr;
    }
    return rows;
}

template <class Probe>
void addGroup(const TilesJob& job, std::int64_t group, Matrix sums, Probe probe)
{
    const TileArrays& tiles = job.tiles;
    const GroupRows rows = rowsOfGroup(job, group);
    probe.touch(tiles.sources + (group * groupColumns), groupColumns);
    probe.touch(tiles.masks + (group * stripsInPanel), stripsInPanel, Traffic::Indices);
    for (int slot = 0; slot < groupColumns && rows[slot] != nullptr; ++slot) {
        // A row is read for a whole panel, and so for no one target.
        probe.follow(tiles.sources[(group * groupColumns) + slot], -1);
        probe.touch(rows[slot], job.input.columns);
    }
    for (std::int64_t strip = 0; strip < stripsInPanel; ++strip) {
        const std::int64_t tile = (group * stripsInPanel) + strip;
        if (!tiles.skipsZeros || !tiles.masks[tile].empty()) {
            DenseTile dense;
            const float* weights = tiles.weights + tiles.weightStarts[tile];
            probe.touch(weights, expand(tiles.masks[tile], weights, dense) - weights, Traffic::Indices);
            multiplyTile(dense, rows, job.input.columns, {sums.row(strip * stripRows), stripRows, sums.columns});
        }
    }
}

template <class Probe>
void storePanel(const TilesJob& job, std::int64_t panel, Matrix sums, Probe probe)
{
    const std::int64_t width = job.output.columns;
    const NodeId* targets = job.tiles.targets + (panel * panelRows);
    for (int row = 0; row < panelRows && targets[row] != Tiles::padding; ++row) {
        const std::int64_t rowStart = targets[row] * width;
        touchResult(probe, job.epilogue, job.output.data, rowStart, 0, width);
        for (std::int64_t column = 0; column < width; column += lanes) {
            storeUpTo(
                applyEpilogue(job.epilogue, hn::Load(floats, sums.row(row) + column), rowStart, column, width - column),
                job.output.data + rowStart + column, width - column);
        }
    }
}

template <class Probe>
void sumPart(const TilesJob& job, const PanelPart& part, Probe probe)
{
    thread_local Scratch scratch;
    const bool isWhole = part.partial == PanelPart::whole;
    const std::int64_t padded = job.partials.columns;
    const Matrix sums{isWhole ? scratch.reserve(panelRows * padded)
                              : job.partials.row(std::int64_t{part.partial} * panelRows),
                      panelRows, padded};
    std::fill_n(sums.data, sums.rows * sums.columns, 0.0F);
    for (std::int64_t group = part.firstGroup; group < part.endGroup; ++group) {
        const bool looksAhead = job.prefetch && group + 1 < part.endGroup;
        for (const float* next : looksAhead ? rowsOfGroup(job, group + 1) : GroupRows()) {
            for (std::int64_t column = 0; next != nullptr && column < job.input.columns; column += floatsPerLine) {
                hwy::Prefetch(next + column);
            }
        }
        addGroup(job, group, sums, probe);
    }
    if (isWhole) {
        storePanel(job, part.panel, sums, probe);
    }
}

template <class Probe>
void mergeLoops(const TilesJob& job, const TaskRange& panels, Probe probe)
{
    for (const SplitPanel& split :
         std::span(job.tiles.splitPanels + panels.begin, job.tiles.splitPanels + panels.end)) {
        const Matrix sums = job.partials.someRows(std::int64_t{split.firstPartial} * panelRows, panelRows);
        for (std::int64_t partial = split.firstPartial + 1; partial < split.endPartial; ++partial) {
            const float* more = job.partials.row(partial * panelRows);
            for (std::int64_t place = 0; place < sums.rows * sums.columns; place += lanes) {
                hn::Store(hn::Add(hn::Load(floats, sums.data + place), hn::Load(floats, more + place)), floats,
                          sums.data + place);
            }
        }
        storePanel(job, split.panel, sums, probe);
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
GNNSCOPE_PROBED_ENTRY(mergeTask, mergeLoops, TilesJob)

} // namespace
} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnnscope {

HWY_EXPORT(tilesTask);
HWY_EXPORT(mergeTask);

void aggregateTiles(const KernelContext& context, const TileArrays& tiles, ConstMatrix input, const Epilogue& epilogue,
                    Matrix output)
{
    const std::int64_t costOfBlock =
        output.rows * output.columns * groupColumns / std::max<std::int64_t>(tiles.blocks, 1);
    thread_local Scratch scratch;
    const std::int64_t partialRows = tiles.partialCount * panelRows;
    const std::int64_t padded = paddedToLine(output.columns);
    const TilesJob job{tiles,
                       input,
                       epilogue,
                       output,
                       context.prefetchLines > 0,
                       {scratch.reserve(partialRows * padded), partialRows, padded}};
    runTasks(context, splitEvenly(context, tiles.blocks, costOfBlock), GNNSCOPE_ENTRY_FOR(context, tilesTask), job);
    if (tiles.splitCount > 0) {
        runTasks(context, splitEvenly(context, tiles.splitCount, panelRows * padded),
                 GNNSCOPE_ENTRY_FOR(context, mergeTask), job);
    }
}

} // namespace gnnscope
#endif
