#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::foldProjections()
{
    return {
        .name = "fold-projections",
        .label = "Fold projections",
        .section = "Streams",
        .explanation =
            "Applies attention's key weights to the query, and its value weights to the weighted sum. That is "
            "once for each destination, instead of once for each of its sampled edges.",
        .whyNotInTorch = "This needs an attention kernel of our own.",
        .tasks = "stream",
        .whyNotInOtherTasks = needsStream,
        .apply = [](Tuning& tuning, std::string_view) { tuning.stream.foldProjections = true; },
    };
}

} // namespace gnnscope
