#pragma once

#include "engine/plan/problem.h"

namespace gnnscope {

/// The variant's plan before the compiler's passes and after each of them, and then with each that it leaves off.
std::vector<PlanStage> planStagesOf(const Problem& problem, const Variant& variant);

} // namespace gnnscope
