#pragma once

#include "engine/kernels/cpu/kernel.h"
#include "engine/kernels/cpu/tasks.h"

namespace gnnscope {

// Products of a tall matrix, a row for each node, with a layer's small one.

/// output = epilogue(input × weights)
void transform(const KernelContext& context, ConstMatrix input, ConstMatrix weights, const Epilogue& epilogue,
               Matrix output);

/// inputGradient = gradient × weightsᵀ
void transformBackward(const KernelContext& context, ConstMatrix gradient, ConstMatrix weights, Matrix inputGradient);

/// result = inputᵀ × gradient
void weightGradient(const KernelContext& context, ConstMatrix input, ConstMatrix gradient, Matrix result);

// The same for some rows, on the calling thread.

void transformSomeRows(const KernelContext& context, ConstMatrix input, ConstMatrix weights, const Epilogue& epilogue,
                       const TaskRange& rows, Matrix output);

void transformSomeRowsBackward(const KernelContext& context, ConstMatrix gradient, ConstMatrix weights,
                               const TaskRange& rows, Matrix inputGradient);

/// Each row of `result` starts on a cache line.
void weightGradientOfSomeRows(const KernelContext& context, ConstMatrix input, ConstMatrix gradient, TaskRange rows,
                              float* result);

/// Of any one of the three.
Work transformWork(std::int64_t nodes, std::int64_t inputWidth, std::int64_t outputWidth);

} // namespace gnnscope
