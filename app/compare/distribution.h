#pragma once

#include "engine/plan/problem.h"

namespace gnnscope {

/// One for each of partitionMethods.
std::vector<Partitioning> partitionEveryWay(const Problem& problem, int parts);

/// Sets what the run would exchange, and how long it would take, if each part had a machine like this one.
void noteDistribution(const Problem& problem, const WhatIf& whatIf, const Partitioning& partitioning, Run& run);

} // namespace gnnscope
