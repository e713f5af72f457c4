#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::maxK()
{
    return {
        .name = "maxk",
        .label = "MaxK",
        .section = "Approximations",
        .explanation =
            "Replaces each ReLU on nodes by keeping a feature vector's k largest numbers, after MaxK-GNN. A sum that "
            "follows reads only those. It keeps at most half of a row. This is another model, so train it "
            "to see its accuracy.",
        .choices = {{"32", "k = 32"}, {"16", "k = 16"}, {"8", "k = 8"}, {"4", "k = 4"}},
        .numbers = {1, 4096},
        .onWhenTuned = false,
        .whyNotInCuda = cpuOnly,
        .whyNotInTorch = loopsAreFixed,
        .advanced = true,
        .changesResults = true,
        .apply = [](Tuning& tuning, std::string_view value) { tuning.maxK = numberIn(value); },
    };
}

} // namespace gnnscope
