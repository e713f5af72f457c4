#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::indexWidth()
{
    return {
        .name = "index-width",
        .label = "Index width",
        .section = "Memory and cache",
        .explanation =
            "The bits of a neighbour's id in an aggregation, which are otherwise 32. PyG uses 64. With 16, a graph "
            "of more than 65,536 nodes is cut into edge tiles, and ids count within their tile. It matters "
            "where feature vectors are short.",
        .choices = {{"16", "16 bits"}, {"64", "64 bits"}},
        .offValue = "32",
        .onWhenTuned = false,
        .whyNotInCuda = cpuOnly,
        .whyNotInTorch = loopsAreFixed,
        .advanced = true,
        .apply = [](Tuning& tuning, std::string_view value) { tuning.walk.indexBytes = numberIn(value) / 8; },
    };
}

} // namespace gnnscope
