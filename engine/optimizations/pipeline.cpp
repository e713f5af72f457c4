#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::pipeline()
{
    return {
        .name = "pipeline",
        .label = "Pipeline",
        .section = "Mini-batches",
        .explanation = "Samples the next batches while this one computes. A quarter of the threads, and at least one, "
                       "then only sample, so it pays where there are many cores and sampling is slow.",
        .onWhenTuned = false,
        .tasks = "minibatch",
        .whyNotInOtherTasks = needsBatches,
        .apply = [](Tuning& tuning, std::string_view) { tuning.pipeline = true; },
    };
}

} // namespace gnnscope
