// Copies some columns of each row, scaled. Folded attention parts its heads with this, and joins them again.

#include "engine/kernels/cpu/column_moves.h"

#include "engine/kernels/cpu/probe.h"
#include "engine/kernels/cpu/tasks.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/cpu/column_moves.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/cpu/vectors-inl.h"

#ifndef GNNSCOPE_COLUMN_MOVE_JOB
#define GNNSCOPE_COLUMN_MOVE_JOB
namespace gnnscope {
namespace {

struct MoveJob {
    ConstMatrix input;
    ColumnMove move;
    Matrix output;
};

} // namespace
} // namespace gnnscope
#endif

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE {
namespace {

template <class Probe>
void moveLoops(const MoveJob job, const TaskRange& rows, Probe probe)
{
    const ColumnMove& move = job.move;
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        const float* input = job.input.row(row) + move.from;
        float* output = job.output.row(row) + move.to;
        probe.touch(input, move.count);
        probe.touch(output, move.count);
        for (std::int64_t column = 0; column < move.count; column += lanes) {
            const std::int64_t left = move.count - column;
            storeUpTo(hn::Mul(loadUpTo(input + column, left), hn::Set(floats, move.scale)), output + column, left);
        }
    }
}

GNNSCOPE_PROBED_ENTRY(moveTask, moveLoops, MoveJob)

} // namespace
} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnnscope {

HWY_EXPORT(moveTask);

void moveColumns(const KernelContext& context, ConstMatrix input, const ColumnMove& move, Matrix output)
{
    runTasks(context, splitEvenly(context, input.rows, move.count), GNNSCOPE_ENTRY_FOR(context, moveTask),
             {input, move, output});
}

} // namespace gnnscope
#endif
