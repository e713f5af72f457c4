// Bias, addition and ReLU as kernels of their own, with their gradients. Each is one pass over its rows.

#include "engine/kernels/cpu/pointwise.h"

#include "engine/kernels/cpu/probe.h"
#include "engine/kernels/cpu/tasks.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/cpu/pointwise.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/cpu/formats-inl.h"

#ifndef GNNSCOPE_POINTWISE_JOB
#define GNNSCOPE_POINTWISE_JOB
namespace gnnscope {
namespace {

struct PointwiseJob {
    ConstMatrix input;
    Epilogue epilogue;
    Matrix output;
};

struct EpilogueBackwardJob {
    ConstMatrix gradient;
    const float* reluOutput;
    float* masked;
    float* columnSums; ///< a padded row for each task, or null
};

struct SumJob {
    const float* partials;
    std::int64_t count;
    Matrix result;
};

} // namespace
} // namespace gnnscope
#endif

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE {
namespace {

template <class Probe>
void pointwiseLoops(const PointwiseJob job, const TaskRange& rows, Probe probe)
{
    const std::int64_t width = job.input.columns;
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        probe.touch(job.input.row(row), job.input.roomOfRow());
        storeInFormat(job.input.row(row), job.input.format, job.epilogue, job.output, row, 0, width, false, probe);
    }
}

template <class Probe>
void epilogueBackwardLoops(const EpilogueBackwardJob job, const TaskRange& rows, Probe probe)
{
    const std::int64_t width = job.gradient.columns;
    const NumberFormat format = job.gradient.format;
    const std::int64_t room = job.gradient.roomOfRow();
    float* sums = job.columnSums != nullptr ? job.columnSums + (rows.task * paddedToLine(width)) : nullptr;
    if (sums != nullptr) {
        std::fill_n(sums, paddedToLine(width), 0.0F);
    }
    LongSums longSums(sums, sums != nullptr ? width : 0);
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        const std::int64_t start = row * width;
        if (row % LongSums::rowsAtOnce == 0) {
            longSums.takeOver();
        }
        probe.touch(job.gradient.row(row), room);
        if (job.reluOutput != nullptr) {
            probe.touch(job.reluOutput + (row * room), room);
            probe.touch(job.masked + (row * room), room);
        }
        for (std::int64_t column = 0; column < width; column += lanes) {
            const std::int64_t left = width - column;
            Vector value = loadAs(format, job.gradient.data, start + column, left);
            if (job.reluOutput != nullptr) {
                value = hn::IfThenElseZero(
                    hn::Ne(loadAs(format, job.reluOutput, start + column, left), hn::Zero(floats)), value);
                storeAs(format, value, job.masked, start + column, left);
            }
            if (sums != nullptr) {
                hn::Store(hn::Add(hn::Load(floats, sums + column), value), floats, sums + column);
            }
        }
    }
    longSums.finish();
}

template <class Probe>
void sumLoops(const SumJob job, const TaskRange& rows, Probe probe)
{
    const std::int64_t width = job.result.columns;
    const std::int64_t stride = paddedToLine(width);
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        probe.touch(job.result.row(row), width);
        for (std::int64_t column = 0; column < width; column += lanes) {
            Vector total = hn::Zero(floats);
            for (std::int64_t part = 0; part < job.count; ++part) {
                const float* from = job.partials + (((part * job.result.rows) + row) * stride) + column;
                probe.touch(from, lanes);
                total = hn::Add(total, hn::Load(floats, from));
            }
            storeUpTo(total, job.result.row(row) + column, width - column);
        }
    }
}

GNNSCOPE_PROBED_ENTRY(pointwiseTask, pointwiseLoops, PointwiseJob)
GNNSCOPE_PROBED_ENTRY(epilogueBackwardTask, epilogueBackwardLoops, EpilogueBackwardJob)
GNNSCOPE_PROBED_ENTRY(sumTask, sumLoops, SumJob)

} // namespace
} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnnscope {

HWY_EXPORT(pointwiseTask);
HWY_EXPORT(epilogueBackwardTask);
HWY_EXPORT(sumTask);

void pointwise(const KernelContext& context, ConstMatrix input, const Epilogue& epilogue, Matrix output)
{
    runTasks(context, splitEvenly(context, input.rows, input.columns), GNNSCOPE_ENTRY_FOR(context, pointwiseTask),
             {input, epilogue, output});
}

void epilogueBackward(const KernelContext& context, ConstMatrix gradient, const float* reluOutput, float* masked,
                      float* biasGradient)
{
    constexpr int tasksPerThread = 8;
    thread_local Scratch scratch;
    const TaskBounds bounds = splitEvenly(context, gradient.rows, gradient.columns, tasksPerThread);
    const std::int64_t tasks = std::ssize(bounds) - 1;
    float* sums = biasGradient != nullptr ? scratch.reserve(tasks * paddedToLine(gradient.columns)) : nullptr;
    runTasks(context, bounds, GNNSCOPE_ENTRY_FOR(context, epilogueBackwardTask), {gradient, reluOutput, masked, sums});
    if (biasGradient != nullptr) {
        sumPartials(context, sums, tasks, {biasGradient, 1, gradient.columns});
    }
}

void sumPartials(const KernelContext& context, const float* partials, std::int64_t count, Matrix result)
{
    runTasks(context, splitEvenly(context, result.rows, count * result.columns), GNNSCOPE_ENTRY_FOR(context, sumTask),
             {partials, count, result});
}

Work pointwiseWork(std::int64_t rows, std::int64_t width, int operations, int matrices)
{
    const auto numbers = static_cast<double>(rows * width);
    return {.flops = numbers * operations, .leastBytes = numbers * matrices * sizeof(float)};
}

} // namespace gnnscope
#endif
