#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::autocast()
{
    return {
        .name = "autocast",
        .label = "Autocast",
        .section = "Baselines",
        .explanation = "Runs the forward pass under torch.autocast with bfloat16, which keeps two to three digits in "
                       "matrix multiplications and in what follows them.",
        .whyNotInEngine = "This is for the back end pyg.",
        .whyNotInTorch = "This is for the back end pyg.",
        .whyNotInPyg = "",
        .whyNotInDgl = "This is for the back end pyg.",
        .changesResults = true,
        .apply = [](Tuning& tuning, std::string_view) { tuning.autocast = true; },
    };
}

} // namespace gnnscope
