#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::hoist()
{
    return {
        .name = "hoist",
        .label = "Move work off the edges",
        .section = "Kernels",
        .explanation =
            "Does a matrix multiplication or a function once for each node instead of once for each edge, before the "
            "gather or after the aggregation, wherever that lowers the counted FLOPs.",
        .rewritesPlan = true,
        .apply = [](Tuning& tuning, std::string_view) { tuning.hoist = true; },
    };
}

} // namespace gnnscope
