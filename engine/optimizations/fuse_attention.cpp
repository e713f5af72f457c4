#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::fuseAttention()
{
    return {
        .name = "fuse-attention",
        .label = "Fuse attention",
        .section = "Kernels",
        .explanation = "Works out attention's scores, their softmax and the weighted sum a few hundred edges at a "
                       "time, in any layer that has that pattern. Otherwise each step stores a row for every edge.",
        .whyNotInTorch = "libtorch runs one operator at a time.",
        .advanced = true,
        .rewritesPlan = true,
        .apply = [](Tuning& tuning, std::string_view) { tuning.fuseAttention = true; },
    };
}

} // namespace gnnscope
