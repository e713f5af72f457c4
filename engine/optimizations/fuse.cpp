#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::fuse()
{
    return {
        .name = "fuse",
        .label = "Fuse operators",
        .section = "Kernels",
        .explanation =
            "Applies a bias, an addition and a ReLU while a result is still in registers. Each would "
            "otherwise read and write every feature vector once more. On the CPU, attention takes the mean of its "
            "heads in the same way.",
        .whyNotInTorch = "libtorch runs one operator at a time.",
        .tasks = "infer train minibatch stream",
        .rewritesPlan = true,
        .apply = [](Tuning& tuning, std::string_view) { tuning.fuse = true; },
    };
}

} // namespace gnnscope
