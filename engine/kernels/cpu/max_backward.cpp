// The gradient of a maximum over neighbours, in two walks. The first counts the sources that tie for each maximum. The
// second, on the transposed graph, gives each its share, so no two threads write the same row.

#include "engine/kernels/cpu/max_backward.h"

#include "engine/kernels/cpu/probe.h"
#include "engine/kernels/cpu/tasks.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/cpu/max_backward.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/cpu/vectors-inl.h"

#ifndef GNNSCOPE_MAX_BACKWARD_JOB
#define GNNSCOPE_MAX_BACKWARD_JOB
namespace gnnscope {
namespace {

/// Sums, for each number of `own`, over the neighbours that hold the same number in `others`.
struct MatchJob {
    Adjacency graph;
    ConstMatrix own;
    ConstMatrix others;
    ConstMatrix values;
    bool divideByCount; ///< gives the row its own value over the count of matches, in place of the sum of their values
    Matrix output;
};

} // namespace
} // namespace gnnscope
#endif

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE {
namespace {

template <class Probe>
void matchLoops(const MatchJob& job, const TaskRange& rows, Probe probe)
{
    const std::int64_t width = job.own.columns;
    const Vector one = hn::Set(floats, 1.0F);
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        float* sums = job.output.row(row);
        std::fill_n(sums, width, 0.0F);
        probe.touch(job.graph.offsets + row, 2);
        probe.touch(job.own.row(row), width);
        probe.touch(sums, width);
        for (EdgeIndex edge = job.graph.offsets[row]; edge < job.graph.offsets[row + 1]; ++edge) {
            const NodeId neighbour = job.graph.sources[edge];
            probe.touch(job.graph.sources + edge, 1);
            probe.touch(job.others.row(neighbour), width);
            probe.touch(job.values.row(job.divideByCount ? row : neighbour), width);
            for (std::int64_t column = 0; column < width; column += lanes) {
                const std::int64_t left = width - column;
                const auto matches = hn::Eq(loadUpTo(job.own.row(row) + column, left),
                                            loadUpTo(job.others.row(neighbour) + column, left));
                const Vector value = job.divideByCount ? one : loadUpTo(job.values.row(neighbour) + column, left);
                storeUpTo(hn::Add(loadUpTo(sums + column, left), hn::IfThenElseZero(matches, value)), sums + column,
                          left);
            }
        }
        for (std::int64_t column = 0; job.divideByCount && column < width; column += lanes) {
            const std::int64_t left = width - column;
            storeUpTo(
                hn::Div(loadUpTo(job.values.row(row) + column, left), hn::Max(loadUpTo(sums + column, left), one)),
                sums + column, left);
        }
    }
}

GNNSCOPE_PROBED_ENTRY(matchTask, matchLoops, MatchJob)

} // namespace
} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnnscope {

HWY_EXPORT(matchTask);

void maxBackward(const KernelContext& context, const Adjacency& graph, const Adjacency& transposed, ConstMatrix input,
                 ConstMatrix maxima, ConstMatrix gradient, Matrix shares, Matrix inputGradient)
{
    const ConstMatrix shared{shares.data, shares.rows, shares.columns};
    for (const MatchJob& job : {MatchJob{graph, maxima, input, gradient, true, shares},
                                MatchJob{transposed, input, maxima, shared, false, inputGradient}}) {
        runTasks(context, splitGraph(context, job.graph, job.own.rows, input.columns),
                 GNNSCOPE_ENTRY_FOR(context, matchTask), job);
    }
}

Work maxBackwardWork(std::int64_t nodes, std::int64_t edges, std::int64_t width)
{
    return {.flops = static_cast<double>(((4 * edges) + nodes) * width),
            .leastBytes = static_cast<double>((4 * nodes * width * sizeof(float)) + ((nodes + 1) * sizeof(EdgeIndex)) +
                                              (edges * sizeof(NodeId)))};
}

} // namespace gnnscope
#endif
