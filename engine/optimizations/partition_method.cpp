#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::partitionMethod()
{
    return {
        .name = "partition",
        .label = "Partition",
        .section = "Several machines",
        .explanation = "How the nodes are dealt to the ranks. METIS keeps neighbours together, so that few edges are "
                       "cut. Hash deals at random, and Range in the order of the file.",
        .choices = {{"hash", "Hash"}, {"range", "Range"}},
        .offValue = "metis",
        .onWhenTuned = false,
        .whyNotInCuda = ranksAreOurs,
        .whyNotInTorch = ranksAreOurs,
        .whyNotInPyg = ranksAreOurs,
        .needs = "ranks",

        .apply = [](Tuning& tuning, std::string_view value) { tuning.ranks.partition = value; },
    };
}

} // namespace gnnscope
