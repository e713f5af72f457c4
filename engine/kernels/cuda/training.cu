// Losses with their gradients, and Adam.
#include "engine/kernels/cuda/launch.cuh"
#include "engine/kernels/cuda/recording.h"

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

/// Many tensors, as one kernel's parameter, of which there may be 4 KiB.
struct AdamJob {
    static constexpr int mostTensors = 64;

    std::array<AdamUpdate, mostTensors> updates;
    std::array<unsigned, mostTensors + 1> firstBlocks;
    float learningRate;
    float weightDecay;
    AdamCorrections corrections;
    const AdamCorrections* ofReplay; ///< in their place
};

__global__ void adamKernel(const AdamJob job)
{
    int tensor = 0;
    while (job.firstBlocks[tensor + 1] <= blockIdx.x) {
        ++tensor;
    }
    const AdamState state = job.updates[tensor].state;
    const std::int64_t place = threadNumber() - (std::int64_t{job.firstBlocks[tensor]} * blockThreads);
    if (place >= state.count) {
        return;
    }
    AdamCorrections corrections = job.corrections;
    if (job.ofReplay != nullptr) {
        corrections = *job.ofReplay;
    }
    const float slope = job.updates[tensor].gradient[place] + (job.weightDecay * state.values[place]);
    float& mean = state.mean[place];
    float& square = state.meanSquare[place];
    mean += static_cast<float>(1 - AdamSettings::meanDecay) * (slope - mean);
    square += static_cast<float>(1 - AdamSettings::squareDecay) * ((slope * slope) - square);
    state.values[place] -= job.learningRate * corrections.ofMean * mean /
                           ((sqrtf(square) * corrections.ofDeviation) + static_cast<float>(AdamSettings::epsilon));
}

} // namespace

void CudaGpu::crossEntropy(ConstMatrix scores, const int* targets, std::int64_t targetCount, Matrix gradient,
                           const float* rowWeights, float* loss)
{
    const float share = shareOfOne(targetCount);
    auto* losses = m_ofRows.reserve<float>(scores.rows);
    forEachRow(scores.rows, scores.columns, [=] __device__(const Team& team, std::int64_t row) {
        const float weight = rowWeights != nullptr ? rowWeights[row] : 1;
        const float own = crossEntropyOfRow(team, scores.row(row), static_cast<int>(scores.columns), targets[row],
                                            weight * share, gradient.row(row));
        if (team.lane == 0) {
            losses[row] = weight * share * own;
        }
    });
    columnSums({losses, scores.rows, 1}, loss);
}

void CudaGpu::targetLoss(TargetLoss kind, ConstMatrix scores, const float* targets, std::int64_t targetCount,
                         Matrix gradient, const float* rowWeights, float* loss)
{
    const float share = shareOfOne(targetCount);
    const std::int64_t count = scores.rows * scores.columns;
    auto* losses = m_ofRows.reserve<float>(count);
    forEachNumber(count, [=] __device__(std::int64_t place) {
        const float weight = rowWeights != nullptr ? rowWeights[place / scores.columns] : 1;
        const bool known = !std::isnan(targets[place]);
        float slope = scores.data[place];
        losses[place] = known ? weight * share * targetLossOf(kind, targets[place], slope) : 0;
        gradient.data[place] = known ? weight * share * slope : 0;
    });
    columnSums({losses, count, 1}, loss);
}

void CudaGpu::adamStep(const AdamSettings& settings, std::span<const AdamUpdate> updates, std::int64_t step)
{
    for (std::size_t first = 0; first < updates.size(); first += AdamJob::mostTensors) {
        AdamJob job{};
        job.learningRate = static_cast<float>(settings.learningRate);
        job.weightDecay = static_cast<float>(settings.weightDecay);
        job.corrections = correctionsAt(step);
        job.ofReplay = m_recording != nullptr ? m_recording->corrections() : nullptr;
        const std::size_t count = std::min<std::size_t>(AdamJob::mostTensors, updates.size() - first);
        for (std::size_t index = 0; index < count; ++index) {
            job.updates[index] = updates[first + index];
            job.firstBlocks[index + 1] = job.firstBlocks[index] + gridFor(job.updates[index].state.count).x;
        }
        launchGrid(adamKernel, dim3(job.firstBlocks[count]), blockThreads, job);
    }
}

} // namespace gnnscope::cuda
