#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::bfs()
{
    return {
        .name = "bfs",
        .label = "Choose kernels",
        .section = "Search",
        .explanation =
            "How each level's kernel is chosen. Learned asks the kernel decision tree. Heuristic is the direction rule "
            "of the GAP suite. Pull and Bucket take every level, and so does push when this is off. All but "
            "Pull leave a tiny frontier to one thread.",
        .choices = {{"learned", "Learned"}, {"heuristic", "Heuristic"}, {"pull", "Pull"}, {"bucket", "Bucket"}},
        .offValue = "push",
        .whyNotInTorch = needsSearch,
        .tasks = "bfs",
        .whyNotInOtherTasks = needsSearch,
        .apply =
            [](Tuning& tuning, std::string_view value) {
                static const std::map<std::string_view, SearchStrategy> strategies{
                    {"learned", SearchStrategy::Learned},
                    {"heuristic", SearchStrategy::Heuristic},
                    {"pull", SearchStrategy::Pull},
                    {"bucket", SearchStrategy::Bucket}};
                tuning.search.strategy = strategies.at(value);
            },
    };
}

} // namespace gnnscope
