#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::groupRelations()
{
    return {
        .name = "group-relations",
        .label = "Group the relations",
        .section = "Typed graphs",
        .explanation = "Runs one grouped matrix multiplication and one aggregation for all relations, where a loop "
                       "would start a kernel for each.",
        .whyNotInTorch = "libtorch has no grouped matrix multiplication in float32.",
        .rewritesPlan = true,
        .apply = [](Tuning& tuning, std::string_view) { tuning.groupRelations = true; },
    };
}

} // namespace gnnscope
