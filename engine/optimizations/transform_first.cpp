#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::transformFirst()
{
    return {
        .name = "transform-first",
        .label = "Multiply before aggregating",
        .section = "Kernels",
        .explanation = "Multiplies by the weights before a sum or mean over neighbours wherever that makes the feature "
                       "vectors shorter, so that fewer bytes travel along each edge. The result is the same.",
        .onInTorch = true,
        .apply = [](Tuning& tuning, std::string_view) { tuning.transformFirst = true; },
    };
}

} // namespace gnnscope
