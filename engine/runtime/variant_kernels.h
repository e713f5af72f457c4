#pragma once

#include "engine/operators/kernels.h"
#include "engine/optimizations/variant.h"
#include "engine/runtime/parameters.h"
#include "engine/runtime/pass_tools.h"

namespace gnnscope {

/// Our own kernels, set as a variant's switches ask.
Kernels kernelsFor(Device& device, const Tuning& tuning, int threads);

/// Lets the tools watch the CPU's kernels from now on.
void attach(const PassTools& tools, Kernels& kernels);

void adamStep(Kernels& kernels, const Problem& problem, const TrainingState& state, const Buffers& gradients);

} // namespace gnnscope
