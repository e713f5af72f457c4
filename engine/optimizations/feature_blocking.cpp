#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::featureBlocking()
{
    return {
        .name = "feature-blocking",
        .label = "Feature blocks",
        .section = "Memory and cache",
        .explanation = "Sums a few columns at a time, so that more nodes' parts fit in cache. The edges are read again "
                       "for each block. In row-major order the blocks of all rows compete for the same few cache sets, "
                       "which the blocked layout avoids.",
        .choices = {{"32", "32 wide"}, {"16", "16 wide"}, {"64", "64 wide"}},
        .numbers = {1, 4096},
        .onWhenTuned = false,
        .whyNotInCuda = cpuOnly,
        .whyNotInTorch = loopsAreFixed,
        .advanced = true,
        .apply = [](Tuning& tuning, std::string_view value) { tuning.walk.blockColumns = numberIn(value); },
    };
}

} // namespace gnnscope
