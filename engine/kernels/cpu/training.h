#pragma once

#include "engine/kernels/cpu/kernel.h"

namespace gnnscope {

/// The mean softmax cross-entropy of the `targetCount` rows whose target is not negative, and its gradient.
double crossEntropy(const KernelContext& context, ConstMatrix scores, const int* targets, std::int64_t targetCount,
                    Matrix gradient, const float* rowWeights = nullptr);

Work crossEntropyWork(std::int64_t nodes, std::int64_t targetCount, std::int64_t classes);

/// The squared error, or the binary cross-entropy of logits, summed over the numbers whose target is not NaN and
/// divided by `targetCount`; and its gradient, which may take the place of the scores.
double targetLoss(const KernelContext& context, TargetLoss kind, ConstMatrix scores, const float* targets,
                  std::int64_t targetCount, Matrix gradient, const float* rowWeights = nullptr);

/// Steps count from 1.
void adamStep(const KernelContext& context, const AdamSettings& settings, const AdamState& state, const float* gradient,
              std::int64_t step);

Work adamWork(std::int64_t parameters);

} // namespace gnnscope
