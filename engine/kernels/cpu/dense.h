#pragma once

#include "engine/kernels/cpu/kernel.h"

namespace gnnscope {

// Products of a tall matrix, a row for each node, with a layer's small one.

/// output = epilogue(input × weights)
void transform(const KernelContext& context, ConstMatrix input, ConstMatrix weights, const Epilogue& epilogue,
               Matrix output);

/// inputGradient = gradient × weightsᵀ
void transformBackward(const KernelContext& context, ConstMatrix gradient, ConstMatrix weights, Matrix inputGradient);

/// result = inputᵀ × gradient
void weightGradient(const KernelContext& context, ConstMatrix input, ConstMatrix gradient, Matrix result);

/// Of any one of the three.
Work transformWork(std::int64_t nodes, std::int64_t inputWidth, std::int64_t outputWidth);

} // namespace gnnscope
