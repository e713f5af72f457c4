#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::compile()
{
    return {
        .name = "compile",
        .label = "torch.compile",
        .section = "Baselines",
        .explanation = "Compiles the model, which can take minutes and needs a C++ compiler. Its operators can then no "
                       "longer be timed apart.",
        .whyNotInEngine = "This is for a framework's back end.",
        .whyNotInTorch = "This is for a framework's back end.",
        .whyNotInPyg = "",
        .tunable = false,
        .apply = [](Tuning& tuning, std::string_view) { tuning.compile = true; },
    };
}

} // namespace gnnscope
