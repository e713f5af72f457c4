#pragma once

#include "engine/workloads/program.h"

namespace gnnscope {

/// Runs the program through a simulation of these caches, and sets the figures of the run and its operators.
void runCachePass(Program& program, const Graph& graph, const std::vector<CacheLevel>& levels, int cores,
                  const Cancellation& cancellation, Run& run);

void markCachesUnavailable(Run& run, const std::string& reason);

} // namespace gnnscope
