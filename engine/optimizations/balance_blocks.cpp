#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::balanceBlocks()
{
    return {
        .name = "balance-blocks",
        .label = "Balance blocks",
        .section = "Tensor cores",
        .explanation =
            "With Tiles: splits the heaviest panels along their groups of sources, and deals all of them largest first "
            "to the least loaded block, after Graphite's BTS. It helps where hubs lie together.",
        .whyNotInTorch = loopsAreFixed,
        .tasks = "infer train",
        .whyNotInOtherTasks = tilesTakeLong,
        .needs = "tiles",
        .apply = [](Tuning& tuning, std::string_view) { tuning.tiling.balancesBlocks = true; },
    };
}

} // namespace gnnscope
