#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::fuseGather()
{
    return {
        .name = "fuse-gather",
        .label = "Fuse gathering",
        .section = "Mini-batches",
        .explanation = "Sums the sampled neighbours' features where they lie, without first copying them into the "
                       "batch. A feature cache needs that copy, as do tiles, blocks and other layouts.",
        .whyNotInTorch = loopsAreFixed,
        .tasks = "minibatch",
        .whyNotInOtherTasks = needsBatches,
        .apply = [](Tuning& tuning, std::string_view) { tuning.fuseGather = true; },
    };
}

} // namespace gnnscope
