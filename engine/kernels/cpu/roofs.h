#pragma once

#include "engine/kernels/cpu/kernel.h"

#include <span>

// Loops that do nothing else, and so show the most that the processor can do. Each runs on all the context's threads.
namespace gnnscope {

/// Returns the operations that it did.
double multiplyAndAdd(const KernelContext& context, std::int64_t steps);

/// Each thread reads its own part that many times. The numbers start on a cache line. Returns the bytes read.
double readRepeatedly(const KernelContext& context, std::span<const float> numbers, std::int64_t times);

} // namespace gnnscope
