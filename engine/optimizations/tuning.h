#pragma once

#include "engine/graph/node_order.h"

#include <string>

namespace gnnscope {

/// What the optimizations of a variant add up to. The planner, the back ends and the kernels read it; with these
/// defaults, everything is off.
struct Tuning {
    std::string instructionSet = "scalar"; ///< or "best", or one of instructionSets()
    bool balance = false;
    int prefetchLines = 0;
    bool fuse = false;
    bool fuseAttention = false;
    bool transformFirst = false;
    bool reuseBuffers = false;
    NodeOrder order = NodeOrder::File;
    bool csrInput = false;
    bool compile = false;
    bool gpu = false;
};

} // namespace gnnscope
