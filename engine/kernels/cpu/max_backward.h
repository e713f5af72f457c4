#pragma once

#include "engine/kernels/cpu/kernel.h"

namespace gnnscope {

/// Sends each maximum's gradient back to the sources that attained it, in equal shares where several did.
/// `shares` is room shaped like `maxima`.
void maxBackward(const KernelContext& context, const Adjacency& graph, const Adjacency& transposed, ConstMatrix input,
                 ConstMatrix maxima, ConstMatrix gradient, Matrix shares, Matrix inputGradient);

Work maxBackwardWork(std::int64_t nodes, std::int64_t edges, std::int64_t width);

} // namespace gnnscope
