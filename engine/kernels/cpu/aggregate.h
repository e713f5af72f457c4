#pragma once

#include "engine/kernels/cpu/kernel.h"

namespace gnnscope {

/// Each row of `output` becomes the weighted sum of its sources' rows of `input`. On the transposed graph this is its
/// own backward pass; a mean is a sum with weights.
void aggregateSum(const KernelContext& context, const Adjacency& graph, ConstMatrix input, const Epilogue& epilogue,
                  Matrix output);

/// The largest in each column, or zero for a row without sources. Weights play no part.
void aggregateMax(const KernelContext& context, const Adjacency& graph, ConstMatrix input, Matrix output);

Work aggregateWork(std::int64_t nodes, std::int64_t edges, std::int64_t width, bool weighted);

} // namespace gnnscope
