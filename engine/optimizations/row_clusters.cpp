#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::rowClusters()
{
    return {
        .name = "cluster-rows",
        .label = "Cluster rows",
        .section = "Tensor cores",
        .explanation = "With Tiles: puts rows that share columns into the same strip, so that it needs fewer tiles.",
        .whyNotInTorch = loopsAreFixed,
        .tasks = "infer train",
        .whyNotInOtherTasks = tilesTakeLong,
        .needs = "tiles",
        .apply = [](Tuning& tuning, std::string_view) { tuning.tiling.clustersRows = true; },
    };
}

} // namespace gnnscope
