#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::boundarySampling()
{
    return {
        .name = "boundary-sampling",
        .label = "Boundary sampling",
        .section = "Several machines",
        .explanation = "A training step sends only this share of the halo of each sum or mean, in per cent, and scales "
                       "it up, after BNS-GCN. Evaluation is exact. Train to see the accuracy.",
        .choices = {{"10", "10%"}, {"25", "25%"}, {"50", "50%"}},
        .numbers = {1, 100},
        .onWhenTuned = false,
        .whyNotInCuda = ranksAreOurs,
        .whyNotInTorch = ranksAreOurs,
        .whyNotInPyg = ranksAreOurs,
        .tasks = "train",
        .whyNotInOtherTasks = "This is for training on the whole graph.",
        .needs = "ranks",
        .changesResults = true,
        .apply = [](Tuning& tuning, std::string_view value) { tuning.ranks.boundaryPercent = numberIn(value); },
    };
}

} // namespace gnnscope
