#pragma once

#include "engine/kernels/cpu/kernel.h"
#include "engine/kernels/interface/stream_operands.h"

namespace gnnscope {

void encodeTimes(const KernelContext& context, const double* ages, const TimeEncoder& encoder, Matrix output);

/// For each row, its terms of the frequencies' gradient and then of the phases'.
void encodeTimesBackward(const KernelContext& context, const double* ages, const TimeEncoder& encoder,
                         ConstMatrix gradient, Matrix terms);

/// For each head and target, the edges' rows weighed by the softmax of their scores; zeros without edges.
void attendFolded(const KernelContext& context, const FoldedAttention& inputs, Matrix mixed);

/// Works the rows and their shares out again, which is quicker than reading them back.
void attendFoldedBackward(const KernelContext& context, const FoldedAttention& inputs, ConstMatrix gradient,
                          const FoldedGradients& result);

} // namespace gnnscope
