#pragma once

#include "engine/kernels/cpu/kernel.h"

namespace gnnscope {

void moveColumns(const KernelContext& context, ConstMatrix input, const ColumnMove& move, Matrix output);

} // namespace gnnscope
