#pragma once

#include "engine/kernels/cpu/kernel.h"
#include "engine/plan/problem.h"

#include <map>

namespace gnnscope {

/// The counted work of each operator that the plan runs, by its number in the OperatorIndex.
std::map<int, Work> workByOperator(const Problem& problem, const Plan& plan);

std::int64_t parameterCount(const Problem& problem);

/// An estimate of the variant's peak, to refuse it before it exhausts the machine.
double estimatedBytes(const Problem& problem, const Variant& variant);

/// What would make it smaller, as a sentence without its full stop.
std::string memoryRemedy(const Problem& problem, const Variant& variant);

} // namespace gnnscope
