#pragma once

#include "engine/ir/block_loop.h"

#include <span>

namespace gnnscope {

struct Schedule {
    std::vector<BlockLoop> forward;
    std::vector<BlockLoop> backward;
};

struct ScheduleChoices {
    bool recompute = false; ///< cheap values are worked out again in each loop that reads them, and not stored
    bool bySource = false;  ///< sums into sources get a loop of their own, in the order of the sources
};

/// As few loops as give the `results` in memory. The formulas from `firstBackward` on belong to the backward pass.
Schedule scheduleLoops(const Flow& flow, std::span<const int> results, int firstBackward,
                       const ScheduleChoices& choices);

} // namespace gnnscope
