#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::ranks()
{
    return {
        .name = "ranks",
        .label = "Ranks",
        .section = "Several machines",
        .explanation = "Cuts the graph into parts, and gives each to a process of its own, a rank. The ranks exchange "
                       "rows and gradients through MPI. Those on one machine share the comparison's threads.",
        .choices = {{"2", "2"}, {"3", "3"}, {"4", "4"}, {"8", "8"}, {"16", "16"}},
        .numbers = {1, 1024},
        .onWhenTuned = false,
        .whyNotInCuda = ranksAreOurs,
        .whyNotInTorch = ranksAreOurs,
        .whyNotInPyg = ranksAreOurs,
        .whyNotInOtherTasks = "Ranks share a model on a static graph. Each batch of a stream and each level of a "
                              "search waits for the one before, and is too short to pay for an exchange.",
        .tunable = false,
        .apply = [](Tuning& tuning, std::string_view value) { tuning.ranks.count = numberIn(value); },
    };
}

} // namespace gnnscope
