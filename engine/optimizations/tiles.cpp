#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::tiles()
{
    return {
        .name = "tiles",
        .label = "Tiles",
        .section = "Tensor cores",
        .explanation = "Reshapes the matrix of each sum or mean into dense tiles of 16 by 8, after Graphite's HAS. A "
                       "GPU multiplies them on its tensor cores in TF32, which keeps three digits and so changes "
                       "results. The CPU multiplies the same tiles in float32, to show how they work. Auto uses them "
                       "only where they are a fifth full.",
        .choices = {{"on", "On"}, {"auto", "Auto"}},
        .onWhenTuned = false,
        .whyNotInTorch = loopsAreFixed,
        .tasks = "infer train",
        .whyNotInOtherTasks = tilesTakeLong,
        .changesResults = true,
        .exactOnCpu = true,
        .apply = [](Tuning& tuning, std::string_view value) { tuning.tiling.leastFill = value == "auto" ? 0.2 : 0; },
    };
}

} // namespace gnnscope
