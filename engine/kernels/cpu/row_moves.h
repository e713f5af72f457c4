#pragma once

#include "engine/kernels/cpu/kernel.h"

#include <span>

namespace gnnscope {

/// Row `from[i]` of the input becomes row `to[i]` of the output, or row i where `to` is empty.
void copyRows(const KernelContext& context, const float* input, std::span<const NodeId> from, Matrix output,
              std::span<const NodeId> to = {});

/// Stores each block of `blockColumns` columns as a matrix of its own, one after another, in float32 or bfloat16.
void packBlocks(const KernelContext& context, ConstMatrix input, std::int64_t blockColumns, bool bfloat16,
                void* packed);

} // namespace gnnscope
