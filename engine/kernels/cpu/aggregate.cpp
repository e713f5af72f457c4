#include "engine/kernels/cpu/aggregate.h"

#include "engine/kernels/cpu/probe.h"
#include "engine/kernels/cpu/tasks.h"

#include <algorithm>
#include <array>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/cpu/aggregate.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/cpu/vectors-inl.h"

#include <hwy/cache_control.h>

#ifndef GNNSCOPE_AGGREGATE_JOB
#define GNNSCOPE_AGGREGATE_JOB
namespace gnnscope {
namespace {

/// A block of this many vectors of a row's result stays in registers while its neighbours go by.
constexpr int blockVectors = 8;

enum class Combine : std::uint8_t { Sum, WeightedSum, Max };

struct AggregateJob {
    Combine combine;
    Adjacency graph;
    ConstMatrix input;
    Epilogue epilogue;
    Matrix output;
    std::int64_t edgesAhead = 0; ///< 0 for no prefetch
    bool streamOutput = false;
};

/// Some consecutive edges of one row.
struct Segment {
    std::int64_t row;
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

template <int vectors>
HWY_INLINE void prefetchBlock(const float* block)
{

    HWY_UNROLL(8)
    for (std::int64_t offset = 0; offset < vectors * lanes; offset += floatsPerLine) {
        hwy::Prefetch(block + offset);
    }
}

/// One block of columns over one segment. `narrow` rows are shorter than a vector. In other rows the last vector is
/// moved back to end with the row, which repeats a few columns and needs no mask.
template <Combine combine, int vectors, bool narrow, class Probe>
HWY_INLINE void aggregateBlock(const AggregateJob& job, const Segment& segment, std::int64_t column, EdgeIndex lastEdge,
                               float* partial, Probe probe)
{
    const std::int64_t width = job.input.columns;
    const std::int64_t count = std::min(vectors * lanes, width - column);
    const std::int64_t lastOffset = narrow ? 0 : count - lanes;
    const std::int64_t loaded = narrow ? width : lanes;
    const float* input = job.input.data + column;

    std::array<Vector, vectors> held;
    const bool startsLowest = combine == Combine::Max && segment.begin < segment.end;
    HWY_UNROLL(8)
    for (int index = 0; index < vectors; ++index) {
        held[index] = hn::Set(floats, startsLowest ? -INFINITY : 0.0F);
    }
    for (EdgeIndex edge = segment.begin; edge < segment.end; ++edge) {
        if (job.edgesAhead > 0) {
            const float* ahead = input + (job.graph.sources[std::min(edge + job.edgesAhead, lastEdge)] * width);
            prefetchBlock<vectors>(ahead);
            if (width % floatsPerLine != 0) {
                hwy::Prefetch(ahead + count - 1);
            }
        }
        const float* source = input + (job.graph.sources[edge] * width);
        probe.touch(source, count);
        const Vector weight = hn::Set(floats, combine == Combine::WeightedSum ? job.graph.weights[edge] : 1.0F);
        HWY_UNROLL(8)
        for (int index = 0; index < vectors; ++index) {
            const Vector value = loadUpTo(source + (index + 1 < vectors ? index * lanes : lastOffset), loaded);
            held[index] = combine == Combine::WeightedSum ? hn::MulAdd(weight, value, held[index])
                                                          : merge<combine>(held[index], value);
        }
    }

    const std::int64_t rowStart = segment.row * width;
    HWY_UNROLL(8)
    for (int index = 0; index < vectors; ++index) {
        float* saved = partial + column + (index * lanes);
        const Vector total = segment.first ? held[index] : merge<combine>(hn::Load(floats, saved), held[index]);
        if (!segment.last) {
            hn::Store(total, floats, saved);
            continue;
        }
        const std::int64_t at = column + (index + 1 < vectors ? index * lanes : lastOffset);
        const Vector result = applyEpilogue(job.epilogue, total, rowStart, at, loaded);
        if (job.streamOutput && lanes > 1) {
            hn::Stream(result, floats, job.output.data + rowStart + at);
        } else {
            storeUpTo(result, job.output.data + rowStart + at, loaded);
        }
    }
    if (segment.last) {
        touchResult(probe, job.epilogue, job.output.data, rowStart, column, count);
    }
}

template <Combine combine, int tailVectors, bool narrow, class Probe>
HWY_NOINLINE void aggregateRows(const AggregateJob job, const TaskRange& rows, Probe probe)
{
    thread_local Scratch scratch;
    float* partial = scratch.reserve(job.input.columns + lanes);
    const std::int64_t tailColumn = (job.input.columns - 1) / (blockVectors * lanes) * (blockVectors * lanes);
    const EdgeIndex lastEdge = job.graph.offsets[job.output.rows] - 1;
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        probe.touch(job.graph.offsets + row, 2);
        const EdgeIndex rowEnd = job.graph.offsets[row + 1];
        for (Segment segment{.row = row, .begin = job.graph.offsets[row], .end = 0, .first = true, .last = false};
             !segment.last; segment.begin = segment.end, segment.first = false) {
            segment.end = std::min(segment.begin + segmentEdges, rowEnd);
            segment.last = segment.end == rowEnd;
            probe.touch(job.graph.sources + segment.begin, segment.end - segment.begin);
            if (combine == Combine::WeightedSum) {
                probe.touch(job.graph.weights + segment.begin, segment.end - segment.begin);
            }
            for (std::int64_t column = 0; !narrow && column < tailColumn; column += blockVectors * lanes) {
                aggregateBlock<combine, blockVectors, false>(job, segment, column, lastEdge, partial, probe);
            }
            aggregateBlock<combine, tailVectors, narrow>(job, segment, tailColumn, lastEdge, partial, probe);
        }
    }
    hwy::FlushStream();
}

/// Finds the build of the loops whose last block has just the vectors that the width leaves.
template <Combine combine, int tailVectors = blockVectors, class Probe>
void aggregateAnyWidth(const AggregateJob& job, const TaskRange& rows, Probe probe)
{
    const std::int64_t width = job.input.columns;
    if constexpr (tailVectors == 0) {
        aggregateRows<combine, 1, true>(job, rows, probe);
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

void run(const KernelContext& context, AggregateJob job)
{
    // An output too large to stay in cache is written around it, which spares reading each line first and leaves the
    // cache to the input. That works on whole lines only.
    constexpr std::int64_t largeOutput = 4 << 20;
    const Matrix& output = job.output;
    job.streamOutput = output.rows * output.columns >= largeOutput && output.columns == paddedToLine(output.columns) &&
                       reinterpret_cast<std::uintptr_t>(output.data) % 64 == 0;
    // What memory can have under way is a number of lines, so narrow rows are asked for further ahead.
    const std::int64_t blockLines =
        paddedToLine(std::min(output.columns, blockVectors * context.instructions.lanes)) / floatsPerLine;
    job.edgesAhead = (context.prefetchLines + blockLines - 1) / blockLines;
    runTasks(context, splitGraph(context, job.graph, output.rows, output.columns),
             GNNSCOPE_ENTRY_FOR(context, aggregateTask), job);
}

} // namespace

void aggregateSum(const KernelContext& context, const Adjacency& graph, ConstMatrix input, const Epilogue& epilogue,
                  Matrix output)
{
    run(context, {graph.weights != nullptr ? Combine::WeightedSum : Combine::Sum, graph, input, epilogue, output});
}

void aggregateMax(const KernelContext& context, const Adjacency& graph, ConstMatrix input, Matrix output)
{
    run(context, {Combine::Max, graph, input, {}, output});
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
