#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::layout()
{
    return {
        .name = "layout",
        .label = "Memory layout",
        .section = "Memory and cache",
        .explanation =
            "Rearranges an aggregation's input, which is otherwise row-major; the copy is part of the time. Blocked "
            "stores each block of columns by itself, 32 wide unless Feature blocks says otherwise. "
            "Column-major stores each column by itself, and so uses one number of each line that it fetches.",
        .choices = {{"blocked", "Blocked"}, {"column-major", "Columns"}},
        .offValue = "row-major",
        .onWhenTuned = false,
        .whyNotInCuda = cpuOnly,
        .whyNotInTorch = loopsAreFixed,
        .advanced = true,
        .apply =
            [](Tuning& tuning, std::string_view value) {
                tuning.walk.layout = value == "blocked" ? Layout::Blocked : Layout::ColumnMajor;
            },
    };
}

} // namespace gnnscope
