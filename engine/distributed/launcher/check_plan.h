#pragma once

#include "engine/distributed/job.h"

namespace gnnscope {

/// What the ranks are asked for a check, and the problem that their answer is held to.
struct CheckPlan {
    Probe probe;
    std::shared_ptr<const Problem> problem; ///< null for the workload's own
    std::string subject;
    std::vector<NodeId>
        rows; ///< what the ranks call each row of that problem's output; empty for all of the workload's
};

/// A mini-batch's check is that of one process. A graph that is large, or whose features are on disk, is checked on
/// sampled nodes and all that they depend on. Throws InputError where neither that nor a whole check is possible.
CheckPlan planCheck(const Problem& problem);

} // namespace gnnscope
