#pragma once

#include "engine/plan/problem.h"

#include <set>

namespace gnnscope {

/// Whole ages up to this one are in the time table, as in TGOpt.
inline constexpr int timeTableRange = 10'000;

struct StagePlan {
    std::vector<int> blocks; ///< each after its parent
    bool nodesAlone = false;
};

/// A temporal model with a variant's optimizations applied.
struct StreamPlan {
    Temporal temporal;
    Plan plan;
    std::vector<StagePlan> stages;
    bool dedup = false;
    std::int64_t memoCapacity = 0; ///< of each stage's table
    bool timeTable = false;

    /// The last stage is left out, since an event is scored only once.
    bool memoizes(int stage) const { return memoCapacity > 0 && stage > 0 && stage < temporal.lastStage; }
};

/// The optimizations that would be wrong or idle for this model and task, each with the reason. The plan leaves them
/// out.
std::map<std::string, std::string> whyNotOnStream(const Problem& problem);

StreamPlan makeStreamPlan(const Problem& problem, const Variant& variant);

} // namespace gnnscope
