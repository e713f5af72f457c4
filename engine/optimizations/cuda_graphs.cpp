#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::cudaGraphs()
{
    return {
        .name = "cuda-graphs",
        .label = "CUDA graphs",
        .section = "Tensor cores",
        .explanation = "Records a pass's kernels once, and then starts all of them with one call. It helps where the "
                       "kernels are so short that the GPU waits for the host to launch them.",
        .onWhenTuned = false,
        .whyNotInEngine = "This is for the back end cuda.",
        .whyNotInCuda = "",
        .whyNotInTorch = "Only the back end cuda has this.",
        .tasks = "infer train",
        .whyNotInOtherTasks = "A recording needs the same shapes in every pass, which only the whole graph has.",
        .needs = "reuse-buffers",
        .apply = [](Tuning& tuning, std::string_view) { tuning.cudaGraphs = true; },
    };
}

} // namespace gnnscope
