#pragma once

#include "engine/kernels/cpu/kernel.h"

namespace gnnscope {

/// The mean softmax cross-entropy of the `targetCount` rows whose target is not negative, and its gradient.
double crossEntropy(const KernelContext& context, ConstMatrix scores, const int* targets, std::int64_t targetCount,
                    Matrix gradient);

Work crossEntropyWork(std::int64_t nodes, std::int64_t targetCount, std::int64_t classes);

/// As in the GCN paper and PyG's examples; weight decay is added to the gradient, as torch.optim.Adam does.
struct AdamSettings {
    static constexpr double learningRate = 0.01;
    static constexpr double weightDecay = 5e-4;
    static constexpr double meanDecay = 0.9;
    static constexpr double squareDecay = 0.999;
    static constexpr double epsilon = 1e-8;
};

struct AdamState {
    float* values;
    float* mean;
    float* meanSquare;
    std::int64_t count;
};

/// Steps count from 1.
void adamStep(const KernelContext& context, const AdamState& state, const float* gradient, std::int64_t step);

Work adamWork(std::int64_t parameters);

} // namespace gnnscope
