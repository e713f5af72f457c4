#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::dedup()
{
    return {
        .name = "dedup",
        .label = "Deduplicate",
        .section = "Streams",
        .explanation = "Works out each distinct (node, time) pair of a batch once, before its neighbours are sampled, "
                       "and hands the result to all that asked. What does not depend on the time is worked out once "
                       "for each node.",
        .tasks = "stream",
        .whyNotInOtherTasks = needsStream,
        .apply = [](Tuning& tuning, std::string_view) { tuning.stream.dedup = true; },
    };
}

} // namespace gnnscope
