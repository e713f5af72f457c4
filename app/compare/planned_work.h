#pragma once

#include "engine/plan/problem.h"

#include <span>

namespace gnnscope {

/// Counts the work of the plan that a variant of our CPU kernels has for a whole graph. Nothing is run.
PlannedWork plannedWorkOf(const Problem& problem, const Variant& variant);

/// Of the plans that findings compare: those of the variants, each with one more of the planner's passes, and that of
/// `cpu` beside a library. For sampled batches, they are those of the variants on clusters.
std::vector<PlannedWork> plannedWorkAround(const Problem& problem, std::span<const Variant> variants);

} // namespace gnnscope
