#pragma once

#include "engine/plan/problem.h"
#include "profiling/records.h"

// What a pass would take on several machines. docs/distributed.md gives the model.

namespace gnnscope {

/// One for each of partitionMethods.
std::vector<Partitioning> partitionEveryWay(const Problem& problem, int parts);

/// For 2, 4 and so on up to 1,024 parts. METIS would take long, so ranges of the community order stand in for it.
std::vector<Partitioning> partitionAtEveryScale(const Problem& problem, const std::string& method);

/// Sets the counts of that cut, the estimated time on it, and the scaling curve through `scales`. A run on ranks is
/// estimated with the link that it measured, and any other with the what-if's.
void noteDistribution(const Problem& problem, const WhatIf& whatIf, const Partitioning& cut,
                      std::span<const Partitioning> scales, Run& run);

} // namespace gnnscope
