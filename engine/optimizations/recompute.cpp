#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::recompute()
{
    return {
        .name = "recompute",
        .label = "Recompute instead of storing",
        .section = "Memory and cache",
        .explanation =
            "Works out the values inside fused operators again in the backward pass. That costs FLOPs, and "
            "saves storing a row for every edge. The results of matrix multiplications on nodes are still stored.",
        .whyNotInTorch = "Autograd stores what its backward pass needs.",
        .tasks = "infer train minibatch stream",
        .advanced = true,
        .rewritesPlan = true,
        .apply = [](Tuning& tuning, std::string_view) { tuning.recompute = true; },
    };
}

} // namespace gnnscope
