#pragma once

#include "engine/kernels/cpu/kernel.h"
#include "engine/kernels/interface/block_operands.h"

namespace gnnscope {

/// Takes a few dozen rows at a time through all of the loop's instructions, and fills the arrays that they write.
void runBlockLoop(const KernelContext& context, const BlockLoop& loop, const LoopData& data);

} // namespace gnnscope
