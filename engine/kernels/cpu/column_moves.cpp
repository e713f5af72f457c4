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
    Epilogue epilogue;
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
        const std::int64_t rowStart = row * job.output.columns;
        probe.touch(input, move.count * move.parts);
        touchResult(probe, job.epilogue, job.output.data, rowStart, move.to, move.count);
        for (std::int64_t column = 0; column < move.count; column += lanes) {
            const std::int64_t left = move.count - column;
            Vector sum = hn::Zero(floats);
            for (std::int64_t part = 0; part < move.parts; ++part) {
                sum = hn::Add(sum, loadUpTo(input + (part * move.count) + column, left));
            }
            storeUpTo(applyEpilogue(job.epilogue, hn::Mul(sum, hn::Set(floats, move.scale)), rowStart, move.to + column,
                                    left),
                      job.output.data + rowStart + move.to + column, left);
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

void moveColumns(const KernelContext& context, ConstMatrix input, const ColumnMove& move, const Epilogue& epilogue,
                 Matrix output)
{
    runTasks(context, splitEvenly(context, input.rows, move.count * move.parts), GNNSCOPE_ENTRY_FOR(context, moveTask),
             {input, move, epilogue, output});
}

} // namespace gnnscope
#endif
