#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::balance()
{
    return {
        .name = "balance",
        .label = "Balance work by edges",
        .section = "Kernels",
        .explanation =
            "Cuts the nodes into pieces with equally many edges, which threads take as they become free. Off gives "
            "each "
            "thread equally many nodes. It helps when hubs lie together, as after ordering by degree. On a GPU it cuts "
            "each hub into pieces for many warps.",
        .whyNotInTorch = "libtorch divides its own work.",
        .tasks = "infer train minibatch stream",
        .apply = [](Tuning& tuning, std::string_view) { tuning.balance = true; },
    };
}

} // namespace gnnscope
