// Copies of rows: gathered for a batch, or laid out in blocks of columns. They cost a pass over the data, and let a
// later kernel read fewer cache lines.

#include "engine/kernels/cpu/row_moves.h"

#include "engine/kernels/cpu/probe.h"
#include "engine/kernels/cpu/tasks.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/cpu/row_moves.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/cpu/formats-inl.h"

#include <hwy/cache_control.h>

#ifndef GNNSCOPE_ROW_MOVES_JOB
#define GNNSCOPE_ROW_MOVES_JOB
namespace gnnscope {
namespace {

struct CopyJob {
    const float* input;
    std::span<const NodeId> from;
    Matrix output;
    std::span<const NodeId> to;
    std::int64_t rowsAhead;
};

struct PackJob {
    ConstMatrix input;
    std::int64_t blockColumns;
    bool bfloat16;
    void* packed;
};

} // namespace
} // namespace gnnscope
#endif

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE {
namespace {

template <class Probe>
void copyLoops(const CopyJob job, const TaskRange& rows, Probe probe)
{
    const std::int64_t width = job.output.columns;
    probe.touch(job.from.data() + rows.begin, rows.end - rows.begin);
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        const float* ahead = job.input + (job.from[std::min(row + job.rowsAhead, rows.end - 1)] * width);
        for (std::int64_t column = 0; job.rowsAhead > 0 && column < width; column += floatsPerLine) {
            hwy::Prefetch(ahead + column);
        }
        const float* source = job.input + (job.from[row] * width);
        float* target = job.output.row(job.to.empty() ? row : job.to[row]);
        probe.touch(source, width);
        probe.touch(target, width);
        for (std::int64_t column = 0; column < width; column += lanes) {
            storeUpTo(loadUpTo(source + column, width - column), target + column, width - column);
        }
    }
}

template <class Item, class Probe>
void packAs(const PackJob job, const TaskRange& rows, Probe probe)
{
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        probe.touch(job.input.row(row), job.input.columns);
        for (std::int64_t first = 0; first < job.input.columns; first += job.blockColumns) {
            const std::int64_t count = std::min(job.blockColumns, job.input.columns - first);
            Item* target = static_cast<Item*>(job.packed) + (first * job.input.rows) + (row * count);
            probe.touch(target, count, Traffic::Output);
            for (std::int64_t column = 0; column < count; column += lanes) {
                storeUpTo(loadUpTo(job.input.row(row) + first + column, count - column), target + column,
                          count - column);
            }
        }
    }
}

template <class Probe>
void packLoops(const PackJob& job, const TaskRange& rows, Probe probe)
{
    job.bfloat16 ? packAs<hwy::bfloat16_t>(job, rows, probe) : packAs<float>(job, rows, probe);
}

GNNSCOPE_PROBED_ENTRY(copyTask, copyLoops, CopyJob)
GNNSCOPE_PROBED_ENTRY(packTask, packLoops, PackJob)

} // namespace
} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnnscope {

HWY_EXPORT(copyTask);
HWY_EXPORT(packTask);

void copyRows(const KernelContext& context, const float* input, std::span<const NodeId> from, Matrix output,
              std::span<const NodeId> to)
{
    const std::int64_t rowLines = paddedToLine(output.columns) / floatsPerLine;
    runTasks(context, splitEvenly(context, std::ssize(from), output.columns, 2), GNNSCOPE_ENTRY_FOR(context, copyTask),
             {input, from, output, to, (context.prefetchLines + rowLines - 1) / rowLines});
}

void packBlocks(const KernelContext& context, ConstMatrix input, std::int64_t blockColumns, bool bfloat16, void* packed)
{
    runTasks(context, splitEvenly(context, input.rows, input.columns), GNNSCOPE_ENTRY_FOR(context, packTask),
             {input, blockColumns, bfloat16, packed});
}

} // namespace gnnscope
#endif
