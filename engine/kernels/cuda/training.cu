// Losses with their gradients, and Adam.
#include "engine/kernels/cuda/launch.cuh"

#include <cmath>

namespace gnnscope::cuda {
namespace {

float shareOfOne(std::int64_t count)
{
    return 1 / static_cast<float>(std::max<std::int64_t>(count, 1));
}

/// Returns the row's loss in every lane. `share` scales the gradient.
__device__ float crossEntropyOfRow(const Team& team, const float* scores, int classes, int target, float share,
                                   float* gradient)
{
    float largest = -INFINITY;
    for (int column = team.lane; column < classes; column += team.size) {
        largest = fmaxf(largest, scores[column]);
    }
    largest = team.largest(largest);
    float powers = 0;
    for (int column = team.lane; column < classes; column += team.size) {
        powers += expf(scores[column] - largest);
    }
    powers = team.sum(powers);
    for (int column = team.lane; column < classes; column += team.size) {
        const float likelihood = expf(scores[column] - largest) / powers;
        gradient[column] = target < 0 ? 0 : share * (likelihood - (column == target ? 1.0F : 0.0F));
    }
    return target < 0 ? 0 : logf(powers) + (largest - scores[target]);
}

/// Replaces the score by the loss's slope there.
__device__ float targetLossOf(TargetLoss kind, float target, float& score)
{
    if (kind == TargetLoss::Squared) {
        const float apart = score - target;
        score = 2 * apart;
        return apart * apart;
    }
    const float power = expf(-fabsf(score));
    const float loss = fmaxf(score, 0) - (score * target) + log1pf(power);
    score = ((score > 0 ? 1 : power) / (1 + power)) - target;
    return loss;
}

} // namespace

double CudaGpu::crossEntropy(ConstMatrix scores, const int* targets, std::int64_t targetCount, Matrix gradient,
                             const float* rowWeights)
{
    const float share = shareOfOne(targetCount);
    auto* losses = m_ofRows.reserve<float>(scores.rows + 1);
    forEachRow(scores.rows, scores.columns, [=] __device__(const Team& team, std::int64_t row) {
        const float weight = rowWeights != nullptr ? rowWeights[row] : 1;
        const float loss = crossEntropyOfRow(team, scores.row(row), static_cast<int>(scores.columns), targets[row],
                                             weight * share, gradient.row(row));
        if (team.lane == 0) {
            losses[row] = weight * loss;
        }
    });
    return share * total(losses, scores.rows);
}

double CudaGpu::targetLoss(TargetLoss kind, ConstMatrix scores, const float* targets, std::int64_t targetCount,
                           Matrix gradient, const float* rowWeights)
{
    const float share = shareOfOne(targetCount);
    const std::int64_t count = scores.rows * scores.columns;
    auto* losses = m_ofRows.reserve<float>(count + 1);
    forEachNumber(count, [=] __device__(std::int64_t place) {
        const float weight = rowWeights != nullptr ? rowWeights[place / scores.columns] : 1;
        const bool known = !std::isnan(targets[place]);
        float slope = scores.data[place];
        losses[place] = known ? weight * targetLossOf(kind, targets[place], slope) : 0;
        gradient.data[place] = known ? weight * share * slope : 0;
    });
    return share * total(losses, count);
}

void CudaGpu::adamStep(const AdamSettings& settings, const AdamState& state, const float* gradient, std::int64_t step)
{
    const auto steps = static_cast<double>(step);
    const auto stepSize = static_cast<float>(settings.learningRate / (1 - std::pow(AdamSettings::meanDecay, steps)));
    const auto squareScale = static_cast<float>(1 / std::sqrt(1 - std::pow(AdamSettings::squareDecay, steps)));
    const auto weightDecay = static_cast<float>(settings.weightDecay);
    forEachNumber(state.count, [=] __device__(std::int64_t place) {
        const float slope = gradient[place] + (weightDecay * state.values[place]);
        float& mean = state.mean[place];
        float& square = state.meanSquare[place];
        mean += static_cast<float>(1 - AdamSettings::meanDecay) * (slope - mean);
        square += static_cast<float>(1 - AdamSettings::squareDecay) * ((slope * slope) - square);
        state.values[place] -=
            stepSize * mean / ((sqrtf(square) * squareScale) + static_cast<float>(AdamSettings::epsilon));
    });
}

} // namespace gnnscope::cuda
