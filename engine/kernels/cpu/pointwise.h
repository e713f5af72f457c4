#pragma once

#include "engine/kernels/cpu/kernel.h"

namespace gnnscope {

/// An epilogue as a kernel of its own. It also converts between formats.
void pointwise(const KernelContext& context, ConstMatrix input, const Epilogue& epilogue, Matrix output);

/// Both halves are optional. With `reluOutput`, `masked` gets the gradient where that output is not zero, and zero
/// elsewhere. With `biasGradient`, that gets the column sums of the gradient after any masking. The first three
/// have one format.
void epilogueBackward(const KernelContext& context, ConstMatrix gradient, const float* reluOutput, float* masked,
                      float* biasGradient);

/// Adds up `count` matrices shaped like `result`, whose rows are padded to whole cache lines.
void sumPartials(const KernelContext& context, const float* partials, std::int64_t count, Matrix result);

/// One operation on each number for each of `operations`, with `matrices` whole ones read or written.
Work pointwiseWork(std::int64_t rows, std::int64_t width, int operations, int matrices);

} // namespace gnnscope
