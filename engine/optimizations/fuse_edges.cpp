#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::fuseEdges()
{
    return {
        .name = "fuse-edges",
        .label = "Fuse edge operators",
        .section = "Kernels",
        .explanation =
            "Takes a few dozen edges at a time through the gather, all operators on edges and the aggregation, so that "
            "their messages stay in cache. Otherwise each operator stores a tensor with a row for every edge.",
        .whyNotInTorch = "libtorch runs one operator at a time.",
        .tasks = "infer train minibatch stream",
        .rewritesPlan = true,
        .apply = [](Tuning& tuning, std::string_view) { tuning.fuseEdges = true; },
    };
}

} // namespace gnnscope
