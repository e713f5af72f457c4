#pragma once

#include "engine/kernels/cpu/kernel.h"

namespace gnnscope {

void moveColumns(const KernelContext& context, ConstMatrix input, const ColumnMove& move, const Epilogue& epilogue,
                 Matrix output);

} // namespace gnnscope
