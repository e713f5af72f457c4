// Losses and Adam. A loss gives its gradient in the same pass over the scores, and Adam updates a weight and both its
// moments at once, so that no array is read twice.

#include "engine/kernels/cpu/training.h"

#include "engine/kernels/cpu/probe.h"
#include "engine/kernels/cpu/tasks.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/cpu/training.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/cpu/vectors-inl.h"

#include <hwy/contrib/math/math-inl.h>

#ifndef GNNSCOPE_TRAINING_JOB
#define GNNSCOPE_TRAINING_JOB
namespace gnnscope {
namespace {

struct LossJob {
    ConstMatrix scores;
    const int* targets;
    float share; ///< of one row in the mean
    Matrix gradient;
    double* losses; ///< one for each task
    const float* rowWeights;
};

struct AdamJob {
    AdamState state;
    const float* gradient;
    float stepSize;
    float squareScale;
    double weightDecay;
};

struct TargetJob {
    TargetLoss kind;
    ConstMatrix scores;
    const float* targets;
    float share;
    Matrix gradient;
    double* losses;
    const float* rowWeights;
};

} // namespace
} // namespace gnnscope
#endif

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE {
namespace {

template <class Probe>
void lossLoops(const LossJob job, const TaskRange& rows, Probe probe)
{
    const std::int64_t classes = job.scores.columns;
    const Vector lowest = hn::Set(floats, -INFINITY);
    double loss = 0;
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        const float* scores = job.scores.row(row);
        float* gradient = job.gradient.row(row);
        probe.touch(job.targets + row, 1);
        probe.touch(gradient, classes);
        if (job.targets[row] < 0) {
            std::fill_n(gradient, classes, 0.0F);
            continue;
        }
        probe.touch(scores, classes);
        Vector largest = lowest;
        for (std::int64_t column = 0; column < classes; column += lanes) {
            largest = hn::Max(largest, hn::LoadNOr(lowest, floats, scores + column, classes - column));
        }
        largest = hn::MaxOfLanes(floats, largest);
        Vector sums = hn::Zero(floats);
        for (std::int64_t column = 0; column < classes; column += lanes) {
            // Powers below e^-50 count for nothing, and would turn into slow subnormal numbers further on.
            const std::int64_t left = classes - column;
            const Vector exponent = hn::Max(hn::Sub(loadUpTo(scores + column, left), largest), hn::Set(floats, -50.0F));
            const Vector power = hn::IfThenElseZero(hn::FirstN(floats, left), hn::Exp(floats, exponent));
            sums = hn::Add(sums, power);
            storeUpTo(power, gradient + column, left);
        }
        const float sum = hn::ReduceSum(floats, sums);
        const float weight = job.rowWeights != nullptr ? job.rowWeights[row] : 1;
        const Vector scale = hn::Set(floats, weight * job.share / sum);
        for (std::int64_t column = 0; column < classes; column += lanes) {
            storeUpTo(hn::Mul(loadUpTo(gradient + column, classes - column), scale), gradient + column,
                      classes - column);
        }
        gradient[job.targets[row]] -= weight * job.share;
        loss += weight * (std::log(sum) + (hn::GetLane(largest) - scores[job.targets[row]]));
    }
    job.losses[rows.task] = loss;
}

HWY_INLINE Vector constant(double value)
{
    return hn::Set(floats, static_cast<float>(value));
}

template <class Probe>
void targetLoops(const TargetJob job, const TaskRange& rows, Probe probe)
{
    const std::int64_t end = rows.end * job.scores.columns;
    double loss = 0;
    for (std::int64_t at = rows.begin * job.scores.columns, left = 0; at < end; at += left) {
        // With weights, a vector stays within its row.
        const bool weighted = job.rowWeights != nullptr;
        left = std::min(lanes, weighted ? job.scores.columns - (at % job.scores.columns) : end - at);
        const float weight = weighted ? job.rowWeights[at / job.scores.columns] : 1;
        for (const float* array :
             std::initializer_list<const float*>{job.scores.data, job.targets, job.gradient.data}) {
            probe.touch(array + at, left);
        }
        const Vector score = loadUpTo(job.scores.data + at, left);
        const Vector target = loadUpTo(job.targets + at, left);
        Vector slope = hn::Mul(constant(2), hn::Sub(score, target));
        Vector term = hn::Mul(constant(0.25), hn::Mul(slope, slope));
        if (job.kind == TargetLoss::Binary) {
            const Vector power = hn::Exp(floats, hn::Max(hn::Neg(hn::Abs(score)), constant(-50)));
            const Vector numerator = hn::IfThenElse(hn::Gt(score, hn::Zero(floats)), constant(1), power);
            slope = hn::Sub(hn::Div(numerator, hn::Add(constant(1), power)), target);
            term = hn::Add(hn::NegMulAdd(score, target, hn::ZeroIfNegative(score)), hn::Log1p(floats, power));
        }
        const auto known = hn::AndNot(hn::IsNaN(target), hn::FirstN(floats, left));
        loss += weight * hn::ReduceSum(floats, hn::IfThenElseZero(known, term));
        storeUpTo(hn::IfThenElseZero(known, hn::Mul(slope, constant(weight * job.share))), job.gradient.data + at,
                  left);
    }
    job.losses[rows.task] = loss;
}

template <class Probe>
void adamLoops(const AdamJob job, const TaskRange& range, Probe probe)
{
    const AdamState& state = job.state;
    for (const float* array :
         std::initializer_list<const float*>{state.values, state.mean, state.meanSquare, job.gradient}) {
        probe.touch(array + range.begin, range.end - range.begin);
    }
    for (std::int64_t at = range.begin; at < range.end; at += lanes) {
        const std::int64_t left = range.end - at;
        const Vector value = loadUpTo(state.values + at, left);
        const Vector slope = hn::MulAdd(value, constant(job.weightDecay), loadUpTo(job.gradient + at, left));
        const Vector mean = hn::MulAdd(loadUpTo(state.mean + at, left), constant(AdamSettings::meanDecay),
                                       hn::Mul(slope, constant(1 - AdamSettings::meanDecay)));
        const Vector square = hn::MulAdd(loadUpTo(state.meanSquare + at, left), constant(AdamSettings::squareDecay),
                                         hn::Mul(hn::Mul(slope, slope), constant(1 - AdamSettings::squareDecay)));
        const Vector spread = hn::MulAdd(hn::Sqrt(square), constant(job.squareScale), constant(AdamSettings::epsilon));
        storeUpTo(mean, state.mean + at, left);
        storeUpTo(square, state.meanSquare + at, left);
        storeUpTo(hn::NegMulAdd(hn::Div(mean, spread), constant(job.stepSize), value), state.values + at, left);
    }
}

GNNSCOPE_PROBED_ENTRY(lossTask, lossLoops, LossJob)
GNNSCOPE_PROBED_ENTRY(targetTask, targetLoops, TargetJob)
GNNSCOPE_PROBED_ENTRY(adamTask, adamLoops, AdamJob)

} // namespace
} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnnscope {

HWY_EXPORT(lossTask);
HWY_EXPORT(targetTask);
HWY_EXPORT(adamTask);

double crossEntropy(const KernelContext& context, ConstMatrix scores, const int* targets, std::int64_t targetCount,
                    Matrix gradient, const float* rowWeights)
{
    constexpr std::int64_t costOfLogarithm = 64;
    const TaskBounds bounds = splitEvenly(context, scores.rows, scores.columns + costOfLogarithm, 4);
    std::vector<double> losses(bounds.size() - 1);
    const double share = 1 / static_cast<double>(std::max<std::int64_t>(targetCount, 1));
    runTasks(context, bounds, GNNSCOPE_ENTRY_FOR(context, lossTask),
             {scores, targets, static_cast<float>(share), gradient, losses.data(), rowWeights});
    return std::accumulate(losses.begin(), losses.end(), 0.0) * share;
}

double targetLoss(const KernelContext& context, TargetLoss kind, ConstMatrix scores, const float* targets,
                  std::int64_t targetCount, Matrix gradient, const float* rowWeights)
{
    constexpr std::int64_t costOfLogarithm = 8;
    const TaskBounds bounds = splitEvenly(context, scores.rows, scores.columns * costOfLogarithm);
    std::vector<double> losses(bounds.size() - 1);
    const double share = 1 / static_cast<double>(std::max<std::int64_t>(targetCount, 1));
    runTasks(context, bounds, GNNSCOPE_ENTRY_FOR(context, targetTask),
             {kind, scores, targets, static_cast<float>(share), gradient, losses.data(), rowWeights});
    return std::accumulate(losses.begin(), losses.end(), 0.0) * share;
}

Work crossEntropyWork(std::int64_t nodes, std::int64_t targetCount, std::int64_t classes)
{
    // A comparison, a difference, a power, a sum and a product for each score.
    return {.flops = static_cast<double>(5 * targetCount * classes),
            .leastBytes =
                static_cast<double>(((targetCount + nodes) * classes * sizeof(float)) + (nodes * sizeof(int)))};
}

void adamStep(const KernelContext& context, const AdamSettings& settings, const AdamState& state, const float* gradient,
              std::int64_t step)
{
    constexpr std::int64_t arrays = 4;
    const double meanBias = 1 - std::pow(AdamSettings::meanDecay, step);
    const double squareBias = 1 - std::pow(AdamSettings::squareDecay, step);
    runTasks(context, splitEvenly(context, state.count, arrays), GNNSCOPE_ENTRY_FOR(context, adamTask),
             {state, gradient, static_cast<float>(settings.learningRate / meanBias),
              static_cast<float>(1 / std::sqrt(squareBias)), settings.weightDecay});
}

Work adamWork(std::int64_t parameters)
{
    // Four arrays are read and three of them written.
    return {.flops = static_cast<double>(15 * parameters),
            .leastBytes = static_cast<double>(7 * parameters * sizeof(float))};
}

} // namespace gnnscope
#endif
