// Sums, products and functions of single numbers, and sums along heads or down columns. Each reads its operands once, a
// vector at a time, since memory and not arithmetic limits them.

#include "engine/kernels/cpu/elementwise.h"

#include "engine/kernels/cpu/pointwise.h"
#include "engine/kernels/cpu/probe.h"
#include "engine/kernels/cpu/tasks.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/cpu/elementwise.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/cpu/vectors-inl.h"

#include <hwy/contrib/math/math-inl.h>

#ifndef GNNSCOPE_ELEMENTWISE_JOB
#define GNNSCOPE_ELEMENTWISE_JOB
namespace gnnscope {
namespace {

struct CombineJob {
    Arithmetic arithmetic;
    ConstMatrix wide; ///< as wide as the output
    ConstMatrix other;
    Epilogue epilogue;
    Matrix output;
};

struct MapJob {
    Mapping mapping;
    ConstMatrix input;
    const float* gradient;
    Matrix output;
};

struct SumsJob {
    ConstMatrix input;
    ConstMatrix factor;
    float scale;
    Matrix output; ///< of column sums, a padded row for each task
};

struct MoveJob {
    ConstMatrix input;
    ColumnMove move;
    Epilogue epilogue;
    Matrix output;
};

const float* rowOrOnly(const ConstMatrix& operand, std::int64_t row)
{
    return operand.rows == 1 ? operand.data : operand.row(row);
}

} // namespace
} // namespace gnnscope
#endif

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE {
namespace {

template <class Probe>
void combineLoops(const CombineJob job, const TaskRange& rows, Probe probe)
{
    const std::int64_t width = job.output.columns;
    const bool perHead = job.other.columns < width;
    // Operands of the output's shape are one long row, which spares narrow rows their part-filled vectors.
    const bool flat = !perHead && job.wide.rows == job.other.rows && job.epilogue.bias == nullptr;
    const std::int64_t heads = perHead ? job.other.columns : 1;
    const std::int64_t each = flat ? (rows.end - rows.begin) * width : width / heads;
    for (std::int64_t row = rows.begin; row < (flat ? std::min(rows.begin + 1, rows.end) : rows.end); ++row) {
        const float* wide = rowOrOnly(job.wide, row);
        const float* other = rowOrOnly(job.other, row);
        probe.touch(wide, heads * each);
        probe.touch(other, perHead ? heads : each);
        touchResult(probe, job.epilogue, job.output.data, row * width, 0, heads * each);
        for (std::int64_t head = 0; head < heads; ++head) {
            const std::int64_t end = (head + 1) * each;
            for (std::int64_t column = head * each; column < end; column += lanes) {
                const Vector left = loadUpTo(wide + column, end - column);
                const Vector right = perHead ? hn::Set(floats, other[head]) : loadUpTo(other + column, end - column);
                const Vector result = job.arithmetic == Arithmetic::Add ? hn::Add(left, right) : hn::Mul(left, right);
                storeUpTo(applyEpilogue(job.epilogue, result, row * width, column, end - column),
                          job.output.row(row) + column, end - column);
            }
        }
    }
}

#include "engine/kernels/interface/mappings-inl.h"

template <class Probe>
void mapLoops(const MapJob job, const TaskRange& rows, Probe probe)
{
    const Vector scale = constant(static_cast<float>(job.mapping.scale));
    const Vector shift = constant(static_cast<float>(job.mapping.shift));
    const std::int64_t end = rows.end * job.input.columns;
    for (std::int64_t at = rows.begin * job.input.columns; at < end; at += lanes) {
        probe.touch(job.input.data + at, std::min(lanes, end - at));
        probe.touch(job.output.data + at, std::min(lanes, end - at));
        Vector slope = hn::Zero(floats);
        Vector result = mapNumber(job.mapping.kind, scale, shift, loadUpTo(job.input.data + at, end - at), slope);
        if (job.gradient != nullptr) {
            probe.touch(job.gradient + at, std::min(lanes, end - at));
            result = hn::Mul(slope, loadUpTo(job.gradient + at, end - at));
        }
        storeUpTo(result, job.output.data + at, end - at);
    }
}

template <class Probe>
void headSumsLoops(const SumsJob job, const TaskRange& rows, Probe probe)
{
    const std::int64_t heads = job.output.columns;
    const std::int64_t each = job.input.columns / heads;
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        const float* input = job.input.row(row);
        const float* factor = job.factor.data != nullptr ? rowOrOnly(job.factor, row) : nullptr;
        probe.touch(input, job.input.columns);
        probe.touch(job.output.row(row), heads);
        if (job.factor.rows > 1) {
            probe.touch(factor, job.input.columns);
        }
        for (std::int64_t head = 0; head < heads; ++head) {
            const std::int64_t end = (head + 1) * each;
            Vector sum = hn::Zero(floats);
            for (std::int64_t column = head * each; column < end; column += lanes) {
                const Vector value = loadUpTo(input + column, end - column);
                sum = factor != nullptr ? hn::MulAdd(value, loadUpTo(factor + column, end - column), sum)
                                        : hn::Add(value, sum);
            }
            job.output.row(row)[head] = job.scale * hn::ReduceSum(floats, sum);
        }
    }
}

template <class Probe>
void columnSumsLoops(const SumsJob job, const TaskRange& rows, Probe probe)
{
    constexpr std::int64_t blockRows = LongSums::rowsAtOnce;
    const std::int64_t width = job.input.columns;
    const bool perHead = job.factor.data != nullptr && job.factor.columns < width;
    const std::int64_t each = perHead ? width / job.factor.columns : width;
    float* sums = job.output.row(rows.task);
    std::fill_n(sums, job.output.columns, 0.0F);
    LongSums longSums(sums, width);
    for (std::int64_t first = rows.begin; first < rows.end; first += blockRows) {
        const std::int64_t count = std::min(blockRows, rows.end - first);
        probe.touch(job.input.row(first), count * width);
        if (job.factor.rows > 1) {
            probe.touch(job.factor.row(first), count * job.factor.columns);
        }
        for (std::int64_t column = 0, left = 0; column < width; column += left) {
            const std::int64_t head = column / each;
            left = std::min(lanes, ((head + 1) * each) - column);
            Vector sum = hn::Zero(floats);
            for (std::int64_t row = first; row < first + count; ++row) {
                Vector factor = hn::Set(floats, perHead ? rowOrOnly(job.factor, row)[head] : 1.0F);
                if (job.factor.data != nullptr && !perHead) {
                    factor = loadUpTo(rowOrOnly(job.factor, row) + column, left);
                }
                sum = hn::MulAdd(loadUpTo(job.input.row(row) + column, left), factor, sum);
            }
            storeUpTo(hn::Mul(sum, hn::Set(floats, job.scale)), sums + column, left);
        }
        longSums.takeOver();
    }
    longSums.finish();
}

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

GNNSCOPE_PROBED_ENTRY(combineTask, combineLoops, CombineJob)
GNNSCOPE_PROBED_ENTRY(mapTask, mapLoops, MapJob)
GNNSCOPE_PROBED_ENTRY(headSumsTask, headSumsLoops, SumsJob)
GNNSCOPE_PROBED_ENTRY(columnSumsTask, columnSumsLoops, SumsJob)
GNNSCOPE_PROBED_ENTRY(moveTask, moveLoops, MoveJob)

} // namespace
} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnnscope {

HWY_EXPORT(combineTask);
HWY_EXPORT(mapTask);
HWY_EXPORT(headSumsTask);
HWY_EXPORT(columnSumsTask);
HWY_EXPORT(moveTask);

void combine(const KernelContext& context, Arithmetic arithmetic, ConstMatrix left, ConstMatrix right,
             const Epilogue& epilogue, Matrix output)
{
    if (left.columns < output.columns) {
        std::swap(left, right);
    }
    runTasks(context, splitEvenly(context, output.rows, output.columns), GNNSCOPE_ENTRY_FOR(context, combineTask),
             {arithmetic, left, right, epilogue, output});
}

void mapNumbers(const KernelContext& context, const Mapping& mapping, ConstMatrix input, const float* gradient,
                Matrix output)
{
    runTasks(context, splitEvenly(context, input.rows, input.columns), GNNSCOPE_ENTRY_FOR(context, mapTask),
             {mapping, input, gradient, output});
}

void headSums(const KernelContext& context, ConstMatrix input, ConstMatrix factor, float scale, Matrix output)
{
    runTasks(context, splitEvenly(context, input.rows, input.columns), GNNSCOPE_ENTRY_FOR(context, headSumsTask),
             {input, factor, scale, output});
}

void columnSums(const KernelContext& context, ConstMatrix input, ConstMatrix factor, float scale, Matrix output)
{
    constexpr int tasksPerThread = 4;
    thread_local Scratch scratch;
    const TaskBounds bounds = splitEvenly(context, input.rows, input.columns, tasksPerThread);
    const std::int64_t tasks = std::ssize(bounds) - 1;
    const Matrix partials{scratch.reserve(tasks * paddedToLine(input.columns)), tasks, paddedToLine(input.columns)};
    runTasks(context, bounds, GNNSCOPE_ENTRY_FOR(context, columnSumsTask), {input, factor, scale, partials});
    sumPartials(context, partials.data, tasks, output);
}

void moveColumns(const KernelContext& context, ConstMatrix input, const ColumnMove& move, const Epilogue& epilogue,
                 Matrix output)
{
    runTasks(context, splitEvenly(context, input.rows, move.count * move.parts), GNNSCOPE_ENTRY_FOR(context, moveTask),
             {input, move, epilogue, output});
}

} // namespace gnnscope
#endif
