#pragma once

#include "engine/kernels/cpu/kernel.h"

namespace gnnscope {

// An operand may be smaller than the rows that it goes with. With one row it stands for every row, and with fewer
// columns it has one number for each head.

/// At most one operand has fewer columns than the output.
void combine(const KernelContext& context, Arithmetic arithmetic, ConstMatrix left, ConstMatrix right,
             const Epilogue& epilogue, Matrix output);

/// With a `gradient`, the output is that times the mapping's slope at the input.
void mapNumbers(const KernelContext& context, const Mapping& mapping, ConstMatrix input, const float* gradient,
                Matrix output);

/// `scale` times the sum of input × factor within each head, of which the output has one column for each. A factor
/// without data is 1.
void headSums(const KernelContext& context, ConstMatrix input, ConstMatrix factor, float scale, Matrix output);

/// The same down each column, into one row.
void columnSums(const KernelContext& context, ConstMatrix input, ConstMatrix factor, float scale, Matrix output);

void moveColumns(const KernelContext& context, ConstMatrix input, const ColumnMove& move, const Epilogue& epilogue,
                 Matrix output);

} // namespace gnnscope
