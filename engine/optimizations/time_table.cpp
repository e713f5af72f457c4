#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::timeTable()
{
    return {
        .name = "time-table",
        .label = "Time table",
        .section = "Streams",
        .explanation =
            "Encodes the whole ages from 0 to 10,000 once in each pass, and looks those up. libtorch also "
            "encodes each other distinct age only once; our kernels encode one faster than they could find it.",
        .tasks = "stream",
        .whyNotInOtherTasks = needsStream,
        .apply = [](Tuning& tuning, std::string_view) { tuning.stream.timeTable = true; },
    };
}

} // namespace gnnscope
