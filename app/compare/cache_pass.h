#pragma once

#include "engine/backends/program.h"
#include "profiling/records.h"

namespace gnnscope {

/// Runs the program through simulated caches, and adds the hit rates and the miss curve to a run whose operators have
/// their counted work.
void runCachePass(Program& program, const std::vector<CacheLevel>& levels, int cores, const Cancellation& cancellation,
                  Run& run);

void markCachesUnavailable(Run& run, const std::string& reason);

} // namespace gnnscope
