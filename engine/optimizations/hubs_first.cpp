#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::hubsFirst()
{
    return {
        .name = "hubs-first",
        .label = "Hubs first",
        .section = "Search",
        .explanation =
            "Keeps each node's source of highest degree in an array of its own. A pull tries that one first, "
            "and for most nodes never reads the other edges.",
        .whyNotInCuda = cpuOnly,
        .whyNotInTorch = needsSearch,
        .tasks = "bfs",
        .whyNotInOtherTasks = needsSearch,
        .apply = [](Tuning& tuning, std::string_view) { tuning.search.hubsFirst = true; },
    };
}

} // namespace gnnscope
