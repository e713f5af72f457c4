#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::skipZeroWarps()
{
    return {
        .name = "skip-zero-warps",
        .label = "Skip zero warps",
        .section = "Tensor cores",
        .explanation =
            "With Tiles: a warp whose tile is all zeros neither loads nor multiplies it, after Graphite's ZAWS.",
        .whyNotInTorch = loopsAreFixed,
        .tasks = "infer train",
        .whyNotInOtherTasks = tilesTakeLong,
        .needs = "tiles",
        .apply = [](Tuning& tuning, std::string_view) { tuning.tiling.skipsZeros = true; },
    };
}

} // namespace gnnscope
