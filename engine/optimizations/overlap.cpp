#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::overlap()
{
    return {
        .name = "overlap",
        .label = "Overlap",
        .section = "Several machines",
        .explanation = "A sum or mean goes through the edges within its part while the halo is on its way, and adds "
                       "the others afterwards. That costs a second pass over the result.",
        .onWhenTuned = false,
        .whyNotInCuda = ranksAreOurs,
        .whyNotInTorch = ranksAreOurs,
        .whyNotInPyg = ranksAreOurs,
        .tasks = "infer train",
        .whyNotInOtherTasks = "This is for the whole graph, with the task infer or train.",
        .needs = "ranks",

        .apply = [](Tuning& tuning, std::string_view) { tuning.ranks.overlap = true; },
    };
}

} // namespace gnnscope
