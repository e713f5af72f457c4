// Time encodings, and attention over sampled events. A team has a target, and each lane some columns of its rows. The
// softmax is kept running, so that an edge's row is never stored.
#include "engine/kernels/cuda/launch.cuh"

#include <cmath>
#include <numbers>

namespace gnnscope::cuda {
namespace {

__device__ float angleOf(const TimeEncoder& encoder, double age, std::int64_t column)
{
    constexpr double turn = 2 * std::numbers::pi;
    const double angle = (encoder.frequencies[column] * age) + encoder.phases[column];
    return static_cast<float>(angle - (turn * rint(angle * (1 / turn))));
}

__device__ float encoded(const TimeEncoder& encoder, double age, std::int64_t column)
{
    const float* known = encoder.tabled(age);
    return known != nullptr ? known[column] : cosf(angleOf(encoder, age, column));
}

__device__ bool isWithin(std::int64_t column, std::int64_t first, std::int64_t width)
{
    return column >= first && column < first + width;
}

__device__ float numberOf(const FoldedAttention& inputs, EdgeIndex edge, std::int64_t column)
{
    for (const FoldedAttention::Part& part : inputs.parts) {
        if (isWithin(column, part.column, part.width)) {
            return part.of(edge)[column - part.column];
        }
    }
    if (isWithin(column, inputs.timeColumn, inputs.encoder.width)) {
        return encoded(inputs.encoder, inputs.ages[edge], column - inputs.timeColumn);
    }
    return column == inputs.depth ? 1 : 0;
}

__device__ float dotWith(const Team& team, const FoldedAttention& inputs, EdgeIndex edge, const float* row)
{
    float sum = 0;
    for (int column = team.lane; column <= inputs.depth; column += team.size) {
        sum += numberOf(inputs, edge, column) * row[column];
    }
    return team.sum(sum);
}

__device__ float slopeAt(const FoldedAttention& inputs, float dot)
{
    return inputs.scale * (dot * inputs.scale > 0 ? 1 : inputs.slope);
}

__device__ void clear(const Team& team, float* row, std::int64_t width)
{
    for (int column = team.lane; column < width; column += team.size) {
        row[column] = 0;
    }
}

struct RunningSoftmax {
    float largest = -INFINITY;
    float sum = 0;

    /// The share of the new score among those so far.
    __device__ float add(float score)
    {
        const float before = largest;
        largest = fmaxf(largest, score);
        sum = (sum * expf(before - largest)) + expf(score - largest);
        return shareOf(score);
    }

    __device__ float shareOf(float score) const { return expf(score - largest) / sum; }
};

/// Only the lane that has a column touches what belongs to it. `first` overwrites.
__device__ void giveGradient(const FoldedAttention& inputs, const FoldedGradients& result, std::int64_t target,
                             EdgeIndex edge, int column, float gradient, bool first)
{
    for (std::size_t index = 0; index < FoldedAttention::mostParts; ++index) {
        if (const FoldedAttention::Part& part = inputs.parts[index];
            result.parts[index] != nullptr && isWithin(column, part.column, part.width)) {
            float& total = result.parts[index][(edge * part.width) + column - part.column];
            total = first ? gradient : total + gradient;
        }
    }
    if (isWithin(column, inputs.timeColumn, inputs.encoder.width)) {
        const float ofAngle = -gradient * sinf(angleOf(inputs.encoder, inputs.ages[edge], column - inputs.timeColumn));
        float* terms = result.encoder.row(target) + column - inputs.timeColumn;
        terms[0] += ofAngle * static_cast<float>(inputs.ages[edge]);
        terms[inputs.encoder.width] += ofAngle;
    }
}

__device__ void headBackward(const Team& team, const FoldedAttention& inputs, ConstMatrix gradient,
                             const FoldedGradients& result, std::int64_t target, int head)
{
    const std::int64_t row = (head * inputs.targets) + target;
    const float* query = inputs.queries.row(row);
    RunningSoftmax softmax;
    float mean = 0;
    for (EdgeIndex edge = inputs.offsets[target]; edge < inputs.offsets[target + 1]; ++edge) {
        const float dot = dotWith(team, inputs, edge, query);
        mean += softmax.add(dot * slopeAt(inputs, dot)) * (dotWith(team, inputs, edge, gradient.row(row)) - mean);
    }
    clear(team, result.queries.row(row), result.queries.columns);
    for (EdgeIndex edge = inputs.offsets[target]; edge < inputs.offsets[target + 1]; ++edge) {
        const float dot = dotWith(team, inputs, edge, query);
        const float share = softmax.shareOf(dot * slopeAt(inputs, dot));
        const float ofDot = share * (dotWith(team, inputs, edge, gradient.row(row)) - mean) * slopeAt(inputs, dot);
        for (int column = team.lane; column <= inputs.depth; column += team.size) {
            result.queries.row(row)[column] += ofDot * numberOf(inputs, edge, column);
            giveGradient(inputs, result, target, edge, column,
                         (share * gradient.row(row)[column]) + (ofDot * query[column]), head == 0);
        }
    }
}

} // namespace

void CudaGpu::encodeTimes(const double* ages, const TimeEncoder& encoder, Matrix output)
{
    forEachNumber(output.rows * output.columns, [=] __device__(std::int64_t place) {
        output.data[place] = encoded(encoder, ages[place / output.columns], place % output.columns);
    });
}

void CudaGpu::encodeTimesBackward(const double* ages, const TimeEncoder& encoder, ConstMatrix gradient, Matrix terms)
{
    forEachNumber(gradient.rows * gradient.columns, [=] __device__(std::int64_t place) {
        const std::int64_t row = place / gradient.columns;
        const std::int64_t column = place % gradient.columns;
        const float ofAngle = -gradient.data[place] * sinf(angleOf(encoder, ages[row], column));
        terms.row(row)[column] = ofAngle * static_cast<float>(ages[row]);
        terms.row(row)[gradient.columns + column] = ofAngle;
    });
}

void CudaGpu::attendFolded(const FoldedAttention& inputs, Matrix mixed)
{
    forEachRow(mixed.rows, mixed.columns, [=] __device__(const Team& team, std::int64_t row) {
        const std::int64_t target = row % inputs.targets;
        float* mean = mixed.row(row);
        clear(team, mean, mixed.columns);
        RunningSoftmax softmax;
        for (EdgeIndex edge = inputs.offsets[target]; edge < inputs.offsets[target + 1]; ++edge) {
            const float dot = dotWith(team, inputs, edge, inputs.queries.row(row));
            const float share = softmax.add(dot * slopeAt(inputs, dot));
            for (int column = team.lane; column <= inputs.depth; column += team.size) {
                mean[column] += share * (numberOf(inputs, edge, column) - mean[column]);
            }
        }
    });
}

void CudaGpu::attendFoldedBackward(const FoldedAttention& inputs, ConstMatrix gradient, const FoldedGradients& result)
{
    fillWithZeros(result.encoder);
    forEachRow(inputs.targets, gradient.columns, [=] __device__(const Team& team, std::int64_t target) {
        for (int head = 0; head < inputs.heads; ++head) {
            headBackward(team, inputs, gradient, result, target, head);
        }
    });
}

} // namespace gnnscope::cuda
