#pragma once

#include "engine/plan/problem.h"
#include "support/cancellation.h"

#include <span>

namespace gnnscope {

/// Counts the plans that findings compare, and runs none of them: `cpu` beside a library, and each variant with and
/// without one more of the planner's passes. A stream has only the first, and sampled batches only those on clusters.
std::vector<PlannedWork> plannedWorkAround(const Problem& problem, std::span<const Variant> variants,
                                           const Cancellation& cancellation);

} // namespace gnnscope
