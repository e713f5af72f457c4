#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::prefetch()
{
    return {
        .name = "prefetch",
        .label = "Prefetch",
        .section = "Memory and cache",
        .explanation =
            "Asks for feature vectors before they are needed, so that many waits for memory overlap. An aggregation "
            "looks this "
            "many cache lines ahead. It helps when the features outgrow the caches. Simulated hit rates leave it out.",
        .choices =
            {{"128", "128 lines"}, {"16", "16 lines"}, {"32", "32 lines"}, {"64", "64 lines"}, {"256", "256 lines"}},
        .whyNotInCuda = cpuOnly,
        .whyNotInTorch = loopsAreFixed,
        .tasks = "infer train minibatch stream bfs",
        .apply = [](Tuning& tuning, std::string_view value) { tuning.prefetchLines = numberIn(value); },
    };
}

} // namespace gnnscope
