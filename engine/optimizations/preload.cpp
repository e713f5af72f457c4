#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::preload()
{
    return {
        .name = "preload",
        .label = "Pinned preloading",
        .section = "Streams",
        .explanation =
            "Sends a batch's indices to the GPU through pinned memory, without waiting for the kernels before. "
            "Otherwise each copy stops the host until the GPU is idle.",
        .whyNotInEngine = "Only a GPU needs a batch sent to it.",
        .whyNotInCuda = "",
        .whyNotInTorch = "Only the back end cuda has this.",
        .tasks = "stream",
        .whyNotInOtherTasks = needsStream,
        .apply = [](Tuning& tuning, std::string_view) { tuning.stream.preload = true; },
    };
}

} // namespace gnnscope
