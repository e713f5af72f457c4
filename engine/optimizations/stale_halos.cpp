#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::staleHalos()
{
    return {
        .name = "stale-halos",
        .label = "Stale halos",
        .section = "Several machines",
        .explanation =
            "A training step computes with the halos and gradients that the step before sent, after PipeGCN, so that "
            "its own can travel during all of it. Evaluation is exact. Train to see the accuracy.",
        .onWhenTuned = false,
        .whyNotInCuda = ranksAreOurs,
        .whyNotInTorch = ranksAreOurs,
        .whyNotInPyg = ranksAreOurs,
        .tasks = "train",
        .whyNotInOtherTasks = "This is for training on the whole graph.",
        .needs = "ranks",
        .changesResults = true,
        .apply = [](Tuning& tuning, std::string_view) { tuning.ranks.staleHalos = true; },
    };
}

} // namespace gnnscope
