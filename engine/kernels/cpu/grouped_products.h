#pragma once

#include "engine/ir/schema.h"
#include "engine/kernels/cpu/kernel.h"
#include "engine/kernels/interface/operands.h"

#include <span>

namespace gnnscope {

// The products of dense.h, with weights for each node type or relation. The groups cover all rows, in order. The
// matrices of the types lie one after another in `weights`, and likewise their rows in the bias.

void transformGroups(const KernelContext& context, std::span<const RowGroup> groups, ConstMatrix input,
                     ConstMatrix weights, const Epilogue& epilogue, Matrix output);

void transformGroupsBackward(const KernelContext& context, std::span<const RowGroup> groups, ConstMatrix gradient,
                             ConstMatrix weights, Matrix inputGradient);

/// A type without rows gets zeros.
void groupWeightGradients(const KernelContext& context, std::span<const RowGroup> groups, ConstMatrix input,
                          ConstMatrix gradient, Matrix result);

} // namespace gnnscope
