#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::fuseNodes()
{
    return {
        .name = "fuse-nodes",
        .label = "Fuse node operators",
        .section = "Kernels",
        .explanation = "Takes a few dozen nodes at a time through a chain of operators, such as an MLP with its norm, "
                       "dropout and residual, so that only the chain's result goes to memory.",
        .whyNotInCuda = "A GPU runs a chain one kernel at a time, so its rows would not stay in a cache.",
        .whyNotInTorch = "libtorch runs one operator at a time.",
        .tasks = "infer train minibatch stream",
        .advanced = true,
        .rewritesPlan = true,
        .apply = [](Tuning& tuning, std::string_view) { tuning.fuseNodes = true; },
    };
}

} // namespace gnnscope
