#pragma once

#include "engine/plan/problem.h"

#include <set>

namespace gnnscope {

/// Whole ages up to this one are in the time table, as in TGOpt.
inline constexpr int timeTableRange = 10'000;

/// Attention whose keys and values are projections of the same row z of each edge. Since q · (K z) = (Kᵀ q) · z, and
/// the weighted sum of V z is V times the weighted sum of z, both projections move from the edges to their target.
struct Folding {
    struct Projection {
        int weight = none;
        int bias = none;
        int width = 0;
    };

    int query = none;
    std::vector<int> parts; ///< of z, side by side
    std::set<int> inPlace;  ///< those that the kernel gathers or encodes itself
    int block = none;
    int depth = 0; ///< the width of z
    Projection key;
    Projection value;
    int heads = 1;
    double scale = 1;
    double slope = 1;
};

struct StagePlan {
    std::vector<int> steps;  ///< of the plan, in their order
    std::vector<int> blocks; ///< each after its parent
    std::set<int> imports;   ///< operators of earlier stages that it needs for its own rows
    std::set<int> exports;   ///< those that later stages read
    bool nodesAlone = false;
};

/// A temporal model with a variant's optimizations applied.
struct StreamPlan {
    Temporal temporal;
    Plan plan;                       ///< its values have the numbers of the operators that they equal
    std::map<int, Folding> foldings; ///< by the sum that each gives
    std::vector<StagePlan> stages;
    std::vector<std::vector<int>> lastRead; ///< by step: the values of its stage that can be freed after it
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
