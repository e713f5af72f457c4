#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::remoteCache()
{
    return {
        .name = "remote-cache",
        .label = "Remote cache",
        .section = "Several machines",
        .explanation = "Each rank keeps the other ranks' feature vectors that a trial epoch sampled most, after "
                       "SALIENT++. The number is the share of those vectors that it keeps, in per cent.",
        .choices = {{"20", "20%"}, {"5", "5%"}, {"10", "10%"}, {"50", "50%"}},
        .numbers = {1, 100},
        .onWhenTuned = false,
        .whyNotInCuda = ranksAreOurs,
        .whyNotInTorch = ranksAreOurs,
        .whyNotInPyg = ranksAreOurs,
        .tasks = "minibatch",
        .whyNotInOtherTasks = needsBatches,
        .needs = "ranks",

        .apply = [](Tuning& tuning, std::string_view value) { tuning.ranks.remoteCachePercent = numberIn(value); },
    };
}

} // namespace gnnscope
