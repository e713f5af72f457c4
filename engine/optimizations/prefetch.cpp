#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::prefetch()
{
    return {
        .name = "prefetch",
        .label = "Prefetch",
        .section = "Memory and cache",
        .explanation = "Asks for the row of a neighbour some edges before it is needed, so that many waits for memory "
                       "overlap. It helps when the features outgrow the caches. Simulated hit rates leave it out.",
        .choices = {{"16", "16 edges"}, {"4", "4 edges"}, {"8", "8 edges"}, {"32", "32 edges"}, {"64", "64 edges"}},
        .whyNotInTorch = "The loops of libtorch cannot be changed.",
        .apply = [](Tuning& tuning,
                    std::string_view value) { tuning.prefetchDistance = std::stoi(std::string(value)); },
    };
}

} // namespace gnnscope
