#pragma once

#include "engine/kernels/cpu/kernel.h"
#include "engine/plan/problem.h"

#include <map>

namespace gnnscope {

/// The counted work of each operator that the plan runs, by its number in the OperatorIndex.
/// For a batch, `levels` are its problems and `levelOf` gives each step's.
std::map<int, Work> workByOperator(const Problem& problem, const Plan& plan, std::span<const Problem> levels = {},
                                   std::span<const int> levelOf = {});

/// The columns that a sum of that width takes in one pass over the edges.
std::int64_t blockColumnsFor(const Walk& walk, std::int64_t width);
/// The sources in one edge tile; mostNodes without tiles.
std::int64_t tileRowsFor(const Walk& walk, std::int64_t width);

std::int64_t parameterCount(const Problem& problem);

/// An estimate of the variant's peak, to refuse it before it exhausts the machine.
double estimatedBytes(const Problem& problem, const Variant& variant);

/// What would make it smaller, as a sentence without its full stop.
std::string memoryRemedy(const Problem& problem, const Variant& variant);

} // namespace gnnscope
