#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::gpu()
{
    return {
        .name = "gpu",
        .label = "On the GPU",
        .section = "Frameworks",
        .explanation = "Runs on the first CUDA device, and waits for it before the clock is read. It needs a Python "
                       "whose PyTorch was built for CUDA.",
        .whyNotInEngine = "This is for a framework's back end.",
        .whyNotInTorch = "This is for a framework's back end.",
        .whyNotInPyg = "",
        .apply = [](Tuning& tuning, std::string_view) { tuning.gpu = true; },
    };
}

} // namespace gnnscope
