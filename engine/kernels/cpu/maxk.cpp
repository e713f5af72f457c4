// Keeps the largest numbers of each row, and sums such rows in compressed form. Only the kept numbers and a byte for
// each one's column travel along an edge, which spares memory traffic.

#include "engine/kernels/cpu/maxk.h"

#include "engine/kernels/cpu/probe.h"
#include "engine/kernels/cpu/tasks.h"

#include <algorithm>
#include <array>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/cpu/maxk.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/cpu/vectors-inl.h"

#include <hwy/cache_control.h>

#ifndef GNNSCOPE_MAXK_JOB
#define GNNSCOPE_MAXK_JOB
namespace gnnscope {
namespace {

struct KeepJob {
    ConstMatrix input;
    std::int64_t keep;
    Matrix output;
};

struct KeptJob {
    Adjacency graph;
    KeptRows kept;
    ConstMatrix dense;
    Matrix output;
    bool prefetch;
};

constexpr std::size_t widestKept = 256;
constexpr EdgeIndex edgesAhead = 12;

} // namespace
} // namespace gnnscope
#endif

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE {
namespace {

HWY_INLINE std::int64_t countFrom(const float* row, std::int64_t width, float least)
{
    std::size_t count = 0;
    for (std::int64_t column = 0; column < width; column += lanes) {
        const auto enough = hn::Ge(loadUpTo(row + column, width - column), hn::Set(floats, least));
        count += hn::CountTrue(floats, hn::And(enough, hn::FirstN(floats, width - column)));
    }
    return static_cast<std::int64_t>(count);
}

/// Halves the range of values until it parts the largest from the rest, or only ties are left in it.
template <class Probe>
void keepLoops(const KeepJob job, const TaskRange& rows, Probe probe)
{
    const std::int64_t width = job.input.columns;
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        const float* input = job.input.row(row);
        float* output = job.output.row(row);
        probe.touch(input, width);
        probe.touch(output, width);
        Vector largest = hn::Zero(floats);
        for (std::int64_t column = 0; column < width; column += lanes) {
            largest = hn::Max(largest, hn::Abs(loadUpTo(input + column, width - column)));
        }
        float low = -hn::ReduceMax(floats, largest);
        float high = std::nextafter(-low, INFINITY);
        std::int64_t kept = 0;
        float middle = 0;
        while (kept < job.keep && middle > low && middle < high) {
            const std::int64_t count = countFrom(input, width, middle);
            (count > job.keep ? low : high) = middle;
            kept = count > job.keep ? kept : count;
            middle = (low / 2) + (high / 2);
        }
        for (std::int64_t column = 0; column < width; column += lanes) {
            const Vector value = loadUpTo(input + column, width - column);
            storeUpTo(hn::IfThenZeroElse(hn::Lt(value, hn::Set(floats, high)), value), output + column, width - column);
        }
        for (std::int64_t column = 0; column < width && kept < job.keep; ++column) {
            if (input[column] >= low && input[column] < high) {
                output[column] = input[column];
                ++kept;
            }
        }
    }
}

template <class Probe>
void compressLoops(const KeptJob job, const TaskRange& rows, Probe probe)
{
    const std::int64_t keep = job.kept.values.columns;
    std::array<std::uint8_t, widestKept + 1> places{};
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        const float* input = job.dense.row(row);
        probe.touch(input, job.dense.columns);
        probe.touch(job.kept.values.row(row), keep);
        probe.touch(job.kept.columns + (row * keep), keep, Traffic::Output);
        std::int64_t count = 0;
        for (std::int64_t column = 0; column < job.dense.columns; ++column) {
            places[count] = static_cast<std::uint8_t>(column);
            count += input[column] != 0 ? 1 : 0;
        }
        for (std::int64_t place = 0; place < keep; ++place) {
            job.kept.columns[(row * keep) + place] = place < count ? places[place] : 0;
            job.kept.values.row(row)[place] = place < count ? input[places[place]] : 0;
        }
    }
}

template <class Probe>
void touchRow(const Adjacency& graph, std::int64_t row, Probe probe)
{
    probe.touch(graph.offsets + row, 2);
    probe.touch(graph.sources + graph.offsets[row], graph.offsets[row + 1] - graph.offsets[row]);
    if (graph.weights != nullptr) {
        probe.touch(graph.weights + graph.offsets[row], graph.offsets[row + 1] - graph.offsets[row], Traffic::Indices);
    }
}

HWY_INLINE void prefetchRow(const float* row, std::int64_t count)
{
    for (std::int64_t column = 0; column < count; column += floatsPerLine) {
        hwy::Prefetch(row + column);
    }
}

template <class Probe>
void scatterLoops(const KeptJob job, const TaskRange& rows, Probe probe)
{
    const std::int64_t keep = job.kept.values.columns;
    const EdgeIndex lastEdge = job.graph.offsets[job.output.rows] - 1;
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        touchRow(job.graph, row, probe);
        std::array<float, widestKept> sums{};
        for (EdgeIndex edge = job.graph.offsets[row]; edge < job.graph.offsets[row + 1]; ++edge) {
            if (job.prefetch) {
                const NodeId ahead = job.graph.sources[std::min(edge + edgesAhead, lastEdge)];
                prefetchRow(job.kept.values.row(ahead), keep);
                hwy::Prefetch(job.kept.columns + (ahead * keep));
            }
            const float* values = job.kept.values.row(job.graph.sources[edge]);
            const std::uint8_t* columns = job.kept.columns + (job.graph.sources[edge] * keep);
            probe.follow(job.graph.sources[edge], row);
            probe.touch(values, keep);
            probe.touch(columns, keep, Traffic::Features);
            const float weight = job.graph.weights != nullptr ? job.graph.weights[edge] : 1;
            HWY_UNROLL(4)
            for (std::int64_t place = 0; place < keep; ++place) {
                sums[columns[place]] += weight * values[place];
            }
        }
        probe.touch(job.output.row(row), job.output.columns);
        std::copy_n(sums.begin(), job.output.columns, job.output.row(row));
    }
}

template <class Probe>
void pickLoops(const KeptJob job, const TaskRange& rows, Probe probe)
{
    const std::int64_t keep = job.kept.values.columns;
    const std::int64_t width = job.output.columns;
    const EdgeIndex lastEdge = job.graph.offsets[job.output.rows] - 1;
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        touchRow(job.graph, row, probe);
        const std::uint8_t* columns = job.kept.columns + (row * keep);
        std::array<float, widestKept> sums{};
        for (EdgeIndex edge = job.graph.offsets[row]; edge < job.graph.offsets[row + 1]; ++edge) {
            if (job.prefetch) {
                prefetchRow(job.dense.row(job.graph.sources[std::min(edge + edgesAhead, lastEdge)]), width);
            }
            const float* gradient = job.dense.row(job.graph.sources[edge]);
            const float weight = job.graph.weights != nullptr ? job.graph.weights[edge] : 1;
            probe.follow(job.graph.sources[edge], row);
            HWY_UNROLL(4)
            for (std::int64_t place = 0; place < keep; ++place) {
                probe.touch(gradient + columns[place], 1);
                sums[place] += weight * gradient[columns[place]];
            }
        }
        probe.touch(job.output.row(row), width);
        std::fill_n(job.output.row(row), width, 0.0F);
        for (std::int64_t place = 0; place < keep && job.kept.values.row(row)[place] != 0; ++place) {
            job.output.row(row)[columns[place]] = sums[place];
        }
    }
}

GNNSCOPE_PROBED_ENTRY(keepTask, keepLoops, KeepJob)
GNNSCOPE_PROBED_ENTRY(compressTask, compressLoops, KeptJob)
GNNSCOPE_PROBED_ENTRY(scatterTask, scatterLoops, KeptJob)
GNNSCOPE_PROBED_ENTRY(pickTask, pickLoops, KeptJob)

} // namespace
} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnnscope {

HWY_EXPORT(keepTask);
HWY_EXPORT(compressTask);
HWY_EXPORT(scatterTask);
HWY_EXPORT(pickTask);

void keepLargest(const KernelContext& context, ConstMatrix input, int keep, Matrix output)
{
    constexpr std::int64_t usualHalvings = 8;
    runTasks(context, splitEvenly(context, input.rows, input.columns * usualHalvings),
             GNNSCOPE_ENTRY_FOR(context, keepTask), {input, keep, output});
}

void compressRows(const KernelContext& context, ConstMatrix input, const KeptRows& kept)
{
    runTasks(context, splitEvenly(context, input.rows, input.columns), GNNSCOPE_ENTRY_FOR(context, compressTask),
             {{}, kept, input, {}, false});
}

void aggregateKept(const KernelContext& context, const Adjacency& graph, const KeptRows& input, Matrix output)
{
    runTasks(context, splitGraph(context, graph, output.rows, output.columns), GNNSCOPE_ENTRY_FOR(context, scatterTask),
             {graph, input, {}, output, context.prefetchLines > 0});
}

void aggregateKeptBackward(const KernelContext& context, const Adjacency& transposed, const KeptRows& input,
                           ConstMatrix gradient, Matrix result)
{
    runTasks(context, splitGraph(context, transposed, result.rows, result.columns),
             GNNSCOPE_ENTRY_FOR(context, pickTask), {transposed, input, gradient, result, context.prefetchLines > 0});
}

} // namespace gnnscope
#endif
