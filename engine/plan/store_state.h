#pragma once

#include "engine/graph/stream.h"

#include <vector>

namespace gnnscope {

/// A memory or a mailbox between two batches.
struct StoreState {
    std::vector<float> rows;     ///< by node and slot
    std::vector<TimeRank> times; ///< likewise
    std::vector<int> nextSlots;  ///< by node
};

} // namespace gnnscope
