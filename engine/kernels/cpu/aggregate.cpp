// Each target's weighted sum, or maximum, of its sources' rows. plainSum() in plain_loops.h is the same, untuned.
//
// The rows of sources lie anywhere in memory, so the time goes to waiting for them. Hence eight vectors of the result
// stay in registers while the neighbours go by, the rows of later edges are asked for ahead, and a large result is
// written past the cache.

#include "engine/kernels/cpu/aggregate.h"

#include "engine/kernels/cpu/probe.h"
#include "engine/kernels/cpu/tasks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/cpu/aggregate.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/cpu/formats-inl.h"

#include <hwy/cache_control.h>

#ifndef GNNSCOPE_AGGREGATE_JOB
#define GNNSCOPE_AGGREGATE_JOB
namespace gnnscope {
namespace {

/// A block of this many vectors of a row's result stays in registers while its neighbours go by.
constexpr int blockVectors = 8;

enum class Combine : std::uint8_t { Sum, WeightedSum, RoundedSum, Max };

struct AggregateJob {
    Combine combine;
    EdgeTile tile;
    ColumnBlock block;
    Epilogue epilogue;
    Matrix output;
    std::int64_t edgesAhead = 0; ///< 0 for no prefetch
    bool streamOutput = false;
    std::int64_t firstRow = 0; ///< that the output and the addend hold

    /// Reads 32 bits whatever the width, and keeps those of the id, so that one build of the loops serves all widths.
    std::int64_t sourceAt(EdgeIndex edge) const
    {
        static_assert(std::endian::native == std::endian::little);
        std::uint32_t bits = 0;
        std::memcpy(&bits, static_cast<const char*>(tile.sources) + (edge * tile.indexBytes), sizeof bits);
        return bits & (tile.indexBytes == 2 ? 0xffffU : ~0U);
    }
};

/// Some consecutive edges of one row.
struct Segment {
    std::int64_t target;
    EdgeIndex begin;
    EdgeIndex end;
    bool first;
    bool last;
};

} // namespace
} // namespace gnnscope
#endif

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE {
namespace {

/// A wide row takes several blocks. They take turns after this many edges, so that the parts of a neighbour's row are
/// read close together in time. Summing a hub in pieces also keeps its rounding error small.
constexpr EdgeIndex segmentEdges = 256;

template <Combine combine>
HWY_INLINE Vector merge(Vector held, Vector arriving)
{
    return combine == Combine::Max ? hn::Max(held, arriving) : hn::Add(held, arriving);
}

template <int vectors, class Item>
HWY_INLINE void prefetchBlock(const Item* block, std::int64_t count, bool alignedToLines)
{
    constexpr std::int64_t itemsPerLine = floatsPerLine * sizeof(float) / sizeof(Item);
    HWY_UNROLL(8)
    for (std::int64_t offset = 0; offset < vectors * lanes; offset += itemsPerLine) {
        hwy::Prefetch(block + offset);
    }
    if (!alignedToLines) {
        hwy::Prefetch(block + count - 1);
    }
}

/// Otherwise a row is collected in memory first: for bfloat16, and where the output is its own addend, since a vector
/// that was moved back would add to some columns twice.
HWY_INLINE bool storesFromRegisters(const AggregateJob& job)
{
    return !mixesFormats(job.epilogue, job.output) &&
           (job.epilogue.addend != job.output.data || job.block.count % lanes == 0);
}

/// One block of columns over one segment. `narrow` rows are shorter than a vector. In other rows the last vector is
/// moved back to end with the row, which repeats a few columns and needs no mask. The simulated build has only blocks
/// of `blockVectors`, and moves back every vector that would pass the row's end.
template <Combine combine, int vectors, bool narrow, class Probe>
HWY_INLINE void aggregateBlock(const AggregateJob& job, const Segment& segment, std::int64_t column, EdgeIndex lastEdge,
                               float* partial, Probe probe)
{
    using Item = std::conditional_t<combine == Combine::RoundedSum, hwy::bfloat16_t, float>;
    const std::int64_t stride = job.block.stride;
    const std::int64_t count = std::min(vectors * lanes, job.block.count - column);
    const std::int64_t lastOffset = narrow ? 0 : count - lanes;
    const std::int64_t loaded = narrow ? count : lanes;
    const auto offsetOf = [lastOffset](int index) {
        if constexpr (isSimulated<Probe>) {
            return std::min(index * lanes, lastOffset);
        }
        return index + 1 < vectors ? index * lanes : lastOffset;
    };
    const Item* input = static_cast<const Item*>(job.block.input) + (job.tile.firstSource * stride) + column;
    const bool weighted =
        combine == Combine::WeightedSum || (combine == Combine::RoundedSum && job.tile.weights != nullptr);

    std::array<Vector, vectors> held;
    const bool startsLowest = combine == Combine::Max && segment.begin < segment.end;
    HWY_UNROLL(8)
    for (int index = 0; index < vectors; ++index) {
        held[index] = hn::Set(floats, startsLowest ? -INFINITY : 0.0F);
    }
    for (EdgeIndex edge = segment.begin; edge < segment.end; ++edge) {
        if (!isSimulated<Probe> && job.edgesAhead > 0) {
            prefetchBlock<vectors>(input + (job.sourceAt(std::min(edge + job.edgesAhead, lastEdge)) * stride), count,
                                   stride * sizeof(Item) % 64 == 0);
        }
        const Item* source = input + (job.sourceAt(edge) * stride);
        probe.follow(job.tile.firstSource + job.sourceAt(edge), segment.target);
        probe.touch(source, count);
        const Vector weight = hn::Set(floats, weighted ? job.tile.weights[edge] : 1.0F);
        HWY_UNROLL(8)
        for (int index = 0; index < vectors; ++index) {
            const Vector value = loadUpTo(source + offsetOf(index), loaded);
            held[index] = combine == Combine::Sum || combine == Combine::Max ? merge<combine>(held[index], value)
                                                                             : hn::MulAdd(weight, value, held[index]);
        }
    }

    if (!segment.first) {
        HWY_UNROLL(8)
        for (int index = 0; index < vectors; ++index) {
            held[index] = merge<combine>(hn::Load(floats, partial + column + (index * lanes)), held[index]);
        }
    }
    if (segment.last && storesFromRegisters(job)) {
        const std::int64_t rowStart = (segment.target - job.firstRow) * job.output.columns;
        const std::int64_t first = job.block.first + column;
        const auto columnOf = [&](std::size_t index) { return first + offsetOf(static_cast<int>(index)); };
        storeThroughEpilogue(held, combine == Combine::Max ? Epilogue() : job.epilogue, job.output.data, rowStart,
                             columnOf, loaded, job.streamOutput);
        touchResult(probe, job.epilogue, job.output.data, rowStart, first, count);
        return;
    }
    // Until the row ends, a vector that was moved back keeps a place of its own, or its first lanes would count twice.
    HWY_UNROLL(8)
    for (int index = 0; index < vectors; ++index) {
        hn::StoreU(held[index], floats, partial + column + (segment.last ? offsetOf(index) : index * lanes));
    }
}

template <class Probe>
HWY_NOINLINE void storeFromMemory(const AggregateJob& job, std::int64_t target, const float* totals, Probe probe)
{
    storeInFormat(totals, NumberFormat::Float32, job.epilogue, job.output, target - job.firstRow, job.block.first,
                  job.block.count, job.streamOutput, probe);
}

/// The whole blocks before `endColumn`. Not inlined, so that the builds for all widths share one copy.
template <Combine combine, class Probe>
HWY_NOINLINE void aggregateWholeBlocks(const AggregateJob& job, const Segment segment, std::int64_t endColumn,
                                       EdgeIndex lastEdge, float* partial, Probe probe)
{
    for (std::int64_t column = 0; column < endColumn; column += blockVectors * lanes) {
        aggregateBlock<combine, blockVectors, false>(job, segment, column, lastEdge, partial, probe);
    }
}

template <Combine combine, int tailVectors, bool narrow, class Probe>
HWY_NOINLINE void aggregateRows(const AggregateJob& shared, const TaskRange& rows, Probe probe)
{
    thread_local Scratch scratch;
    // No store can change a copy whose address stays here, so its members may stay in registers.
    const AggregateJob job = shared;
    const EdgeTile& tile = job.tile;
    float* partial = scratch.reserve(job.block.count + (blockVectors * lanes));
    const std::int64_t tailColumn = (job.block.count - 1) / (blockVectors * lanes) * (blockVectors * lanes);
    const EdgeIndex lastEdge = tile.offsets[tile.rows] - 1;
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        probe.touch(tile.offsets + row, 2);
        if (tile.targets != nullptr) {
            probe.touch(tile.targets + row, 1);
        }
        const EdgeIndex rowEnd = tile.offsets[row + 1];
        const std::int64_t target = tile.targets != nullptr ? tile.targets[row] : row;
        for (Segment segment{target, tile.offsets[row], 0, true, false}; !segment.last;
             segment.begin = segment.end, segment.first = false) {
            segment.end = std::min(segment.begin + segmentEdges, rowEnd);
            segment.last = segment.end == rowEnd;
            probe.touch(static_cast<const char*>(tile.sources) + (segment.begin * tile.indexBytes),
                        (segment.end - segment.begin) * tile.indexBytes);
            if (tile.weights != nullptr) {
                probe.touch(tile.weights + segment.begin, segment.end - segment.begin, Traffic::Indices);
            }
            if (!narrow && tailColumn > 0) {
                aggregateWholeBlocks<combine>(shared, segment, tailColumn, lastEdge, partial, probe);
            }
            aggregateBlock<combine, tailVectors, narrow>(job, segment, tailColumn, lastEdge, partial, probe);
        }
        if (!storesFromRegisters(job)) {
            storeFromMemory(shared, target, partial, probe);
        }
    }
    if (job.streamOutput) {
        hwy::FlushStream();
    }
}

/// Finds the build of the loops whose last block has just the vectors that the width leaves.
template <Combine combine, int tailVectors = blockVectors, class Probe>
void aggregateAnyWidth(const AggregateJob& job, const TaskRange& rows, Probe probe)
{
    const std::int64_t width = job.block.count;
    if constexpr (tailVectors == 0) {
        aggregateRows<combine, 1, true>(job, rows, probe);
    } else if constexpr (isSimulated<Probe>) {
        // It reports the same accesses for any number of vectors, and the simulator takes nearly all of its time.
        width >= lanes ? aggregateRows<combine, blockVectors, false>(job, rows, probe)
                       : aggregateRows<combine, 1, true>(job, rows, probe);
    } else if (width >= lanes && (width - 1) / lanes % blockVectors + 1 == tailVectors) {
        aggregateRows<combine, tailVectors, false>(job, rows, probe);
    } else {
        aggregateAnyWidth<combine, tailVectors - 1>(job, rows, probe);
    }
}

template <class Probe>
void aggregateLoops(const AggregateJob& job, const TaskRange& rows, Probe probe)
{
    switch (job.combine) {
    case Combine::Sum:
        aggregateAnyWidth<Combine::Sum>(job, rows, probe);
        break;
    case Combine::WeightedSum:
        aggregateAnyWidth<Combine::WeightedSum>(job, rows, probe);
        break;
    case Combine::RoundedSum:
        aggregateAnyWidth<Combine::RoundedSum>(job, rows, probe);
        break;
    case Combine::Max:
        aggregateAnyWidth<Combine::Max>(job, rows, probe);
        break;
    }
}

GNNSCOPE_PROBED_ENTRY(aggregateTask, aggregateLoops, AggregateJob)

} // namespace
} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnnscope {
namespace {

HWY_EXPORT(aggregateTask);

/// What memory can have under way is a number of lines, so narrow rows are asked for further ahead.
std::int64_t edgesAheadFor(const KernelContext& context, const ColumnBlock& block)
{
    const std::int64_t blockFloats = std::min(block.count, blockVectors * context.instructions.lanes);
    const std::int64_t blockLines = paddedToLine(block.bfloat16 ? (blockFloats + 1) / 2 : blockFloats) / floatsPerLine;
    return (context.prefetchLines + blockLines - 1) / blockLines;
}

void run(const KernelContext& context, AggregateJob job)
{
    const ColumnBlock& block = job.block;
    if (job.tile.targets != nullptr) {
        job.epilogue = {.addend = job.output.data};
    } else {
        job.streamOutput = isWorthStreaming(job.output) && (block.first | block.count) % floatsPerLine == 0;
    }
    job.edgesAhead = edgesAheadFor(context, block);
    runTasks(context, splitGraph(context, {.offsets = job.tile.offsets}, job.tile.rows, block.count),
             GNNSCOPE_ENTRY_FOR(context, aggregateTask), job);
}

ColumnBlock allOf(ConstMatrix input)
{
    return {.input = input.data, .stride = input.columns, .bfloat16 = input.inBfloat16(), .count = input.columns};
}

Combine sumFor(const float* weights, const ColumnBlock& block)
{
    if (block.bfloat16) {
        return Combine::RoundedSum;
    }
    return weights != nullptr ? Combine::WeightedSum : Combine::Sum;
}

} // namespace

void aggregateTile(const KernelContext& context, const EdgeTile& tile, const ColumnBlock& block,
                   const Epilogue& epilogue, Matrix output)
{
    run(context, {sumFor(tile.weights, block), tile, block, epilogue, output});
}

void aggregateSum(const KernelContext& context, const Adjacency& graph, ConstMatrix input, const Epilogue& epilogue,
                  Matrix output)
{
    aggregateTile(context,
                  {.offsets = graph.offsets, .sources = graph.sources, .weights = graph.weights, .rows = output.rows},
                  allOf(input), epilogue, output);
}

void aggregateSomeRows(const KernelContext& context, const Adjacency& graph, ConstMatrix input,
                       const Epilogue& epilogue, const TaskRange& rows, Matrix output)
{
    GNNSCOPE_ENTRY_FOR(context, aggregateTask)(
        {.combine = sumFor(graph.weights, allOf(input)),
         .tile = {.offsets = graph.offsets, .sources = graph.sources, .weights = graph.weights, .rows = input.rows},
         .block = allOf(input),
         .epilogue = epilogue,
         .output = output,
         .edgesAhead = edgesAheadFor(context, allOf(input)),
         .firstRow = rows.begin},
        rows);
}

void aggregateMax(const KernelContext& context, const Adjacency& graph, ConstMatrix input, Matrix output)
{
    run(context, {Combine::Max,
                  {.offsets = graph.offsets, .sources = graph.sources, .rows = output.rows},
                  allOf(input),
                  {},
                  output});
}

Work aggregateWork(std::int64_t nodes, std::int64_t edges, std::int64_t width, bool weighted)
{
    const std::size_t edgeBytes = sizeof(NodeId) + (weighted ? sizeof(float) : 0);
    return {.flops = static_cast<double>(edges * width * (weighted ? 2 : 1)),
            .leastBytes = static_cast<double>((2 * nodes * width * sizeof(float)) + ((nodes + 1) * sizeof(EdgeIndex)) +
                                              (edges * edgeBytes))};
}

} // namespace gnnscope
#endif
