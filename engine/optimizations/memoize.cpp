#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::memoize()
{
    return {
        .name = "memoize",
        .label = "Memoize",
        .section = "Streams",
        .explanation = "Keeps this many of each inner layer's results for later batches, and drops the oldest. A hit "
                       "also spares all that lies below it. The tables are empty at the start of every pass.",
        .choices = {{"2000000", "2,000,000"}, {"100000", "100,000"}, {"10000", "10,000"}, {"1000", "1,000"}},
        .numbers = {1, 1'000'000'000},
        .tasks = "stream",
        .whyNotInOtherTasks = needsStream,
        .apply = [](Tuning& tuning, std::string_view value) { tuning.stream.memoCapacity = numberIn(value); },
    };
}

} // namespace gnnscope
