#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::gpu()
{
    return {
        .name = "gpu",
        .label = "On the GPU",
        .section = "Baselines",
        .explanation = "Runs on the first CUDA device, and waits for it before the clock is read. It needs a libtorch, "
                       "or a Python, whose PyTorch was built for CUDA.",
        .whyNotInEngine = "Our own kernels run on a GPU as the back end cuda.",
        .whyNotInPyg = "",
        .tasks = "infer train minibatch stream",
        .tunable = false,
        .apply = [](Tuning& tuning, std::string_view) { tuning.gpu = true; },
    };
}

} // namespace gnnscope
