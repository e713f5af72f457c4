#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::layout()
{
    return {
        .name = "layout",
        .label = "Other layout",
        .section = "Memory and cache",
        .explanation =
            "Rearranges a sum's input, which is otherwise row-major; the copy is part of the time. Blocked "
            "stores each block of columns by itself, 32 wide unless Feature blocks says otherwise. "
            "Column-major stores each column by itself, and so uses one number of each line that it fetches.",
        .choices = {{"blocked", "Blocked"}, {"column-major", "Columns"}},
        .offValue = "row-major",
        .onWhenTuned = false,
        .whyNotInCuda = cpuOnly,
        .whyNotInTorch = loopsAreFixed,
        .apply =
            [](Tuning& tuning, std::string_view value) {
                tuning.walk.layout = value == "blocked" ? Layout::Blocked : Layout::ColumnMajor;
            },
    };
}

} // namespace gnnscope
