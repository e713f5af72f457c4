#pragma once

#include "engine/kernels/cpu/kernel.h"

#include <span>

namespace gnnscope {

/// The sum or one transform of a fused layer.
struct LayerStage {
    ConstMatrix input;
    ConstMatrix weights; ///< of a transform
    Epilogue epilogue;
    Matrix output; ///< without data, it is not stored, and only later stages can read it
    /// Earlier stages whose results stand in for the input's data and for the addend.
    int inputStage = none;
    int addendStage = none;
};

/// The first stage is an aggregateSum(), and each other one a transform(). They take a few rows at a time, so that what
/// they hand on stays in cache, and so that waiting for neighbours' rows overlaps with multiplying.
void runFusedLayer(const KernelContext& context, const Adjacency& graph, std::span<const LayerStage> stages);

} // namespace gnnscope
