#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::fuseTransform()
{
    return {
        .name = "fuse-transform",
        .label = "Fuse matmuls",
        .section = "Kernels",
        .explanation = "Takes a few nodes at a time through an aggregation and the matrix multiplications after it, so "
                       "that what lies between them is "
                       "never stored. With AVX-512, the next neighbours arrive while those multiply. All of it then "
                       "counts as the aggregation's time. Auto does it where a layer's features take 32 MiB or more.",
        .choices = {{"auto", "Auto"}, {"always", "Always"}},
        .whyNotInCuda = cpuOnly,
        .whyNotInTorch = "libtorch runs one operator at a time.",
        .tasks = "infer train",
        .whyNotInOtherTasks = "This is for passes over a whole static graph.",
        .advanced = true,
        .apply = [](Tuning& tuning,
                    std::string_view value) { tuning.fuseTransformFrom = value == "auto" ? 32 << 20 : 0; },
    };
}

} // namespace gnnscope
