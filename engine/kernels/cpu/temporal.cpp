// Time encodings, and attention over sampled events with the gather and the encoding fused into it.
//
// A target has few edges, so their rows are put together in a scratch block that stays in L1, and are read from there
// for the scores and again for the sum. Nothing with a row for each edge goes to memory, but for gradients of sources.
#include "engine/kernels/cpu/temporal.h"

#include "engine/kernels/cpu/probe.h"
#include "engine/kernels/cpu/tasks.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/cpu/temporal.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/cpu/vectors-inl.h"

#include <hwy/contrib/math/math-inl.h>

#ifndef GNNSCOPE_TEMPORAL_JOB
#define GNNSCOPE_TEMPORAL_JOB
namespace gnnscope {
namespace {

/// An encoder's angles in whole turns, where reducing one is only taking its fraction.
struct Turns {
    explicit Turns(const TimeEncoder& encoder)
        : width(encoder.width), perAge(paddedToLine(width)), atZero(paddedToLine(width))
    {
        for (std::int64_t column = 0; column < width; ++column) {
            perAge[column] = encoder.frequencies[column] / (2 * std::numbers::pi);
            atZero[column] = encoder.phases[column] / (2 * std::numbers::pi);
        }
    }

    std::int64_t width;
    std::vector<double> perAge;
    std::vector<double> atZero;
};

struct EncodeJob {
    const double* ages;
    TimeEncoder encoder;
    const Turns* turns;
    ConstMatrix gradient; ///< without data in the forward pass
    Matrix output;
};

struct FoldedJob {
    FoldedAttention inputs;
    const Turns* turns;
    Matrix mixed;
    ConstMatrix gradient; ///< likewise
    FoldedGradients result;
};

} // namespace
} // namespace gnnscope
#endif

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE {
namespace {

/// The cosine of the angles from that column on, `ahead` turns later.
HWY_INLINE Vector cosineAt(const Turns& turns, std::int64_t column, double age, double ahead = 0)
{
    constexpr hn::ScalableTag<double> doubles;
    const auto fractionAt = [&](std::int64_t at) HWY_ATTR {
        const auto start = hn::Add(hn::LoadU(doubles, &turns.atZero[at]), hn::Set(doubles, ahead));
        const auto angle = hn::MulAdd(hn::LoadU(doubles, &turns.perAge[at]), hn::Set(doubles, age), start);
        return hn::DemoteTo(hn::Rebind<float, decltype(doubles)>(), hn::Sub(angle, hn::Round(angle)));
    };
#if HWY_TARGET == HWY_SCALAR
    const Vector fraction = fractionAt(column);
#else
    const Vector fraction = hn::Combine(floats, fractionAt(column + (lanes / 2)), fractionAt(column));
#endif
    // The sine of a quarter turn less, by its series, which is within 6e-8 up to a right angle.
    constexpr float pi = std::numbers::pi_v<float>;
    const Vector angle = hn::NegMulAdd(hn::Abs(fraction), hn::Set(floats, 2 * pi), hn::Set(floats, pi / 2));
    const Vector square = hn::Mul(angle, angle);
    Vector sum = hn::Set(floats, -1 / 39916800.0F);
    HWY_UNROLL(5)
    for (const float term : {1 / 362880.0F, -1 / 5040.0F, 1 / 120.0F, -1 / 6.0F, 1.0F}) {
        sum = hn::MulAdd(sum, square, hn::Set(floats, term));
    }
    return hn::Mul(sum, angle);
}

HWY_INLINE void copyNumbers(const float* from, std::int64_t count, float* to)
{
    for (std::int64_t column = 0; column < count; column += lanes) {
        storeUpTo(loadUpTo(from + column, count - column), to + column, count - column);
    }
}

template <class Probe>
HWY_INLINE void encode(const TimeEncoder& encoder, const Turns& turns, double age, float* to, Probe probe)
{
    if (const float* known = encoder.tabled(age)) {
        probe.touch(known, encoder.width);
        copyNumbers(known, encoder.width, to);
        return;
    }
    for (std::int64_t column = 0; column < encoder.width; column += lanes) {
        storeUpTo(cosineAt(turns, column, age), to + column, encoder.width - column);
    }
}

/// Adds what one row's gradient gives the frequencies and the phases.
HWY_INLINE void addEncoderTerms(const Turns& turns, double age, const float* gradient, float* terms)
{
    for (std::int64_t column = 0; column < turns.width; column += lanes) {
        const std::int64_t left = turns.width - column;
        // The slope of a cosine is the cosine a quarter turn on.
        const Vector ofAngle = hn::Mul(cosineAt(turns, column, age, 0.25), loadUpTo(gradient + column, left));
        float* ofPhase = terms + turns.width + column;
        storeUpTo(hn::MulAdd(ofAngle, hn::Set(floats, static_cast<float>(age)), loadUpTo(terms + column, left)),
                  terms + column, left);
        storeUpTo(hn::Add(ofAngle, loadUpTo(ofPhase, left)), ofPhase, left);
    }
}

template <class Probe>
void encodeLoops(const EncodeJob job, const TaskRange& rows, Probe probe)
{
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        float* output = job.output.row(row);
        probe.touch(output, job.output.columns);
        if (job.gradient.data == nullptr) {
            encode(job.encoder, *job.turns, job.ages[row], output, probe);
        } else {
            probe.touch(job.gradient.row(row), job.gradient.columns);
            std::fill_n(output, job.output.columns, 0.0F);
            addEncoderTerms(*job.turns, job.ages[row], job.gradient.row(row), output);
        }
    }
}

template <class Probe>
HWY_INLINE void assemble(const FoldedJob& job, EdgeIndex first, Matrix rows, Probe probe)
{
    const FoldedAttention& inputs = job.inputs;
    for (const FoldedAttention::Part& part : inputs.parts) {
        for (std::int64_t edge = 0; part.width > 0 && edge < rows.rows; ++edge) {
            probe.touch(part.of(first + edge), part.width);
            copyNumbers(part.of(first + edge), part.width, rows.row(edge) + part.column);
        }
    }
    for (std::int64_t edge = 0; inputs.encoder.width > 0 && edge < rows.rows; ++edge) {
        encode(inputs.encoder, *job.turns, inputs.ages[first + edge], rows.row(edge) + inputs.timeColumn, probe);
    }
}

/// Four rows at a time, so that the sums do not wait for each other. The scratch block has rows to spare for that.
HWY_INLINE void dotEach(Matrix rows, const float* with, float* dots)
{
    for (std::int64_t first = 0; first < rows.rows; first += 4) {
        std::array<Vector, 4> sums{hn::Zero(floats), hn::Zero(floats), hn::Zero(floats), hn::Zero(floats)};
        for (std::int64_t column = 0; column < rows.columns; column += lanes) {
            const Vector factor = hn::LoadU(floats, with + column);
            HWY_UNROLL(4)
            for (int row = 0; row < 4; ++row) {
                sums[row] = hn::MulAdd(hn::Load(floats, rows.row(first + row) + column), factor, sums[row]);
            }
        }
        HWY_UNROLL(4)
        for (int row = 0; row < 4; ++row) {
            dots[first + row] = hn::ReduceSum(floats, sums[row]);
        }
    }
}

template <int vectors = 4>
HWY_INLINE void sumWeighted(Matrix rows, const float* weights, float* result, std::int64_t column = 0)
{
    for (; column + (vectors * lanes) <= rows.columns; column += vectors * lanes) {
        std::array<Vector, vectors> sums;
        HWY_UNROLL(4)
        for (Vector& sum : sums) {
            sum = hn::Zero(floats);
        }
        for (std::int64_t row = 0; row < rows.rows; ++row) {
            HWY_UNROLL(4)
            for (int index = 0; index < vectors; ++index) {
                sums[index] = hn::MulAdd(hn::Load(floats, rows.row(row) + column + (index * lanes)),
                                         hn::Set(floats, weights[row]), sums[index]);
            }
        }
        HWY_UNROLL(4)
        for (int index = 0; index < vectors; ++index) {
            hn::StoreU(sums[index], floats, result + column + (index * lanes));
        }
    }
    if constexpr (vectors > 1) {
        sumWeighted<vectors / 2>(rows, weights, result, column);
    }
}

/// Turns dot products into their shares, and leaves the slope of each one's score in its place.
HWY_INLINE void takeSoftmax(const FoldedAttention& inputs, std::int64_t count, float* dots, float* shares)
{
    const Vector lowest = hn::Set(floats, -INFINITY);
    Vector largest = lowest;
    for (std::int64_t edge = 0; edge < count; edge += lanes) {
        const Vector dot = hn::Load(floats, dots + edge);
        const Vector slope =
            hn::IfThenElse(hn::Gt(hn::Mul(dot, hn::Set(floats, inputs.scale)), hn::Zero(floats)),
                           hn::Set(floats, inputs.scale), hn::Set(floats, inputs.scale * inputs.slope));
        const Vector score = hn::IfThenElse(hn::FirstN(floats, count - edge), hn::Mul(dot, slope), lowest);
        hn::Store(slope, floats, dots + edge);
        hn::Store(score, floats, shares + edge);
        largest = hn::Max(largest, score);
    }
    largest = hn::MaxOfLanes(floats, largest);
    Vector sum = hn::Zero(floats);
    for (std::int64_t edge = 0; edge < count; edge += lanes) {
        // Powers below e^-40 count for nothing, and their products would be slow subnormal numbers.
        const Vector exponent = hn::Max(hn::Sub(hn::Load(floats, shares + edge), largest), hn::Set(floats, -40.0F));
        const Vector power = hn::IfThenElseZero(hn::FirstN(floats, count - edge), hn::Exp(floats, exponent));
        hn::Store(power, floats, shares + edge);
        sum = hn::Add(sum, power);
    }
    sum = hn::SumOfLanes(floats, sum);
    for (std::int64_t edge = 0; edge < count; edge += lanes) {
        hn::Store(hn::Div(hn::Load(floats, shares + edge), sum), floats, shares + edge);
    }
}

/// One task's room for one target at a time.
struct TargetRoom {
    explicit TargetRoom(const FoldedAttention& inputs) : room(paddedToLine(inputs.mostEdges))
    {
        thread_local Scratch scratch;
        const std::int64_t columns = inputs.queries.columns;
        const std::int64_t count = (room * columns) + (((2 * inputs.heads) + 1) * room);
        rows = {scratch.reserve(count), 0, columns};
        std::fill_n(rows.data, count, 0.0F);
        for (std::int64_t row = 0; row < room; ++row) {
            rows.row(row)[inputs.depth] = 1;
        }
    }

    float* slopes() const { return rows.row(room); }
    float* shares(int head) const { return slopes() + (((2 * head) + 1) * room); }
    float* ofDots(int head) const { return shares(head) + room; }

    std::int64_t room;
    Matrix rows;
};

/// Each edge's row reached the result through its share, and through its score.
template <class Probe>
HWY_INLINE void giveEdgesGradients(const FoldedJob& job, std::int64_t target, const TargetRoom& own, Probe probe)
{
    const FoldedAttention& inputs = job.inputs;
    float* terms = job.result.encoder.row(target);
    std::fill_n(terms, job.result.encoder.columns, 0.0F);
    for (std::int64_t edge = 0; edge < own.rows.rows; ++edge) {
        for (std::int64_t column = 0; column < inputs.depth; column += lanes) {
            Vector sum = hn::Zero(floats);
            for (int head = 0; head < inputs.heads; ++head) {
                const std::int64_t row = (head * inputs.targets) + target;
                sum = hn::MulAdd(hn::LoadU(floats, job.gradient.row(row) + column),
                                 hn::Set(floats, own.shares(head)[edge]), sum);
                sum = hn::MulAdd(hn::LoadU(floats, inputs.queries.row(row) + column),
                                 hn::Set(floats, own.ofDots(head)[edge]), sum);
            }
            hn::Store(sum, floats, own.rows.row(edge) + column);
        }
    }
    for (std::int64_t edge = 0; edge < own.rows.rows; ++edge) {
        const EdgeIndex number = inputs.offsets[target] + edge;
        float* ofRow = own.rows.row(edge);
        for (std::size_t index = 0; index < FoldedAttention::mostParts; ++index) {
            if (const FoldedAttention::Part& part = inputs.parts[index]; job.result.parts[index] != nullptr) {
                probe.touch(job.result.parts[index] + (number * part.width), part.width);
                copyNumbers(ofRow + part.column, part.width, job.result.parts[index] + (number * part.width));
            }
        }
        if (inputs.encoder.width > 0) {
            addEncoderTerms(*job.turns, inputs.ages[number], ofRow + inputs.timeColumn, terms);
        }
        // The gradient took the row's place, and the next target needs its end again.
        std::fill(ofRow + inputs.depth, ofRow + own.rows.columns, 0.0F);
        ofRow[inputs.depth] = 1;
    }
}

template <class Probe>
void foldedLoops(const FoldedJob& job, const TaskRange& targets, Probe probe)
{
    const FoldedAttention& inputs = job.inputs;
    TargetRoom own(inputs);
    for (std::int64_t target = targets.begin; target < targets.end; ++target) {
        const std::int64_t count = own.rows.rows = inputs.offsets[target + 1] - inputs.offsets[target];
        assemble(job, inputs.offsets[target], own.rows, probe);
        for (int head = 0; head < inputs.heads; ++head) {
            const std::int64_t row = (head * inputs.targets) + target;
            float* shares = own.shares(head);
            probe.touch(inputs.queries.row(row), inputs.queries.columns);
            dotEach(own.rows, inputs.queries.row(row), own.slopes());
            takeSoftmax(inputs, count, own.slopes(), shares);
            if (job.gradient.data == nullptr) {
                probe.touch(job.mixed.row(row), job.mixed.columns);
                sumWeighted(own.rows, shares, job.mixed.row(row));
                continue;
            }
            float* ofDots = own.ofDots(head);
            probe.touch(job.gradient.row(row), job.gradient.columns);
            probe.touch(job.result.queries.row(row), job.gradient.columns);
            dotEach(own.rows, job.gradient.row(row), ofDots);
            const float mean = std::transform_reduce(shares, shares + count, ofDots, 0.0F);
            for (std::int64_t edge = 0; edge < count; ++edge) {
                ofDots[edge] = shares[edge] * (ofDots[edge] - mean) * own.slopes()[edge];
            }
            sumWeighted(own.rows, ofDots, job.result.queries.row(row));
        }
        if (job.gradient.data != nullptr) {
            giveEdgesGradients(job, target, own, probe);
        }
    }
}

GNNSCOPE_PROBED_ENTRY(encodeTask, encodeLoops, EncodeJob)
GNNSCOPE_PROBED_ENTRY(foldedTask, foldedLoops, FoldedJob)

} // namespace
} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnnscope {
namespace {

HWY_EXPORT(encodeTask);
HWY_EXPORT(foldedTask);

void run(const KernelContext& context, FoldedJob job)
{
    const Turns turns(job.inputs.encoder);
    job.turns = &turns;
    runTasks(context,
             splitGraph(context, {.offsets = job.inputs.offsets}, job.inputs.targets, job.inputs.queries.columns),
             GNNSCOPE_ENTRY_FOR(context, foldedTask), job);
}

} // namespace

void encodeTimes(const KernelContext& context, const double* ages, const TimeEncoder& encoder, Matrix output)
{
    encodeTimesBackward(context, ages, encoder, {}, output);
}

void encodeTimesBackward(const KernelContext& context, const double* ages, const TimeEncoder& encoder,
                         ConstMatrix gradient, Matrix terms)
{
    const Turns turns(encoder);
    runTasks(context, splitEvenly(context, terms.rows, 2 * terms.columns), GNNSCOPE_ENTRY_FOR(context, encodeTask),
             {ages, encoder, &turns, gradient, terms});
}

void attendFolded(const KernelContext& context, const FoldedAttention& inputs, Matrix mixed)
{
    run(context, {.inputs = inputs, .mixed = mixed});
}

void attendFoldedBackward(const KernelContext& context, const FoldedAttention& inputs, ConstMatrix gradient,
                          const FoldedGradients& result)
{
    run(context, {.inputs = inputs, .gradient = gradient, .result = result});
}

} // namespace gnnscope
#endif
