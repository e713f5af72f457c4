#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::edgeTiling()
{
    return {
        .name = "edge-tiling",
        .label = "Edge tiles",
        .section = "Memory and cache",
        .explanation =
            "Cuts the sources into ranges and sums one range at a time, so that its feature vectors stay in cache. "
            "The output is read again for each range, so it pays only where nodes have many more edges "
            "than there are ranges. Auto fills half of the last cache level. Attention and max are not tiled.",
        .choices = {{"auto", "Auto"}, {"2048", "2k rows"}, {"8192", "8k rows"}, {"32768", "32k rows"}},
        .numbers = {16, mostNodes},
        .onWhenTuned = false,
        .whyNotInCuda = cpuOnly,
        .whyNotInTorch = loopsAreFixed,
        .advanced = true,
        .apply =
            [](Tuning& tuning, std::string_view value) {
                tuning.walk.tileRows = value == "auto" ? Walk::sizedByCache : numberIn(value);
            },
    };
}

} // namespace gnnscope
