#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::cacheNorm()
{
    return {
        .name = "cache-norm",
        .label = "Cached normalization",
        .section = "Baselines",
        .explanation = "Sets cached=True on the layers of your module that have it, such as GCNConv, so that self "
                       "loops and the normalization are worked out once. That is only right while the graph stays the "
                       "same. Generated code always does this.",
        .whyNotInEngine = "This is for the back end pyg.",
        .whyNotInTorch = "This is for the back end pyg.",
        .whyNotInPyg = "",
        .whyNotInDgl = "This is for the back end pyg.",
        .tasks = "infer train",
        .whyNotInOtherTasks = "Each batch is another graph.",
        .tunable = false,
        .apply = [](Tuning& tuning, std::string_view) { tuning.cachesNorm = true; },
    };
}

} // namespace gnnscope
