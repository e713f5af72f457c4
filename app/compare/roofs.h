#pragma once

#include "profiling/study_records.h"

#include <string_view>

namespace gnnscope {

/// It takes about half a second, and as long again for a GPU.
Roofs measureRoofs(int threads, bool withGpu, std::string_view instructionSet = "best");

/// Measured once for this machine and thread count while nothing else runs, and then read from machineFolder().
Roofs storedRoofs(int threads, bool withGpu, bool afresh = false);

} // namespace gnnscope
