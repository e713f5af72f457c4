#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::haloPrecision()
{
    return {
        .name = "halo-precision",
        .label = "Halo precision",
        .section = "Several machines",
        .explanation = "Halos and their gradients travel as bfloat16, which halves their bytes, or as 8-bit integers "
                       "with one scale for each row, which leaves a little over a quarter.",
        .choices = {{"bf16", "bfloat16"}, {"int8", "8-bit integers"}},
        .offValue = "fp32",
        .onWhenTuned = false,
        .whyNotInCuda = ranksAreOurs,
        .whyNotInTorch = ranksAreOurs,
        .whyNotInPyg = ranksAreOurs,
        .tasks = "infer train",
        .whyNotInOtherTasks = "This is for the whole graph, with the task infer or train.",
        .needs = "ranks",
        .changesResults = true,
        .apply =
            [](Tuning& tuning, std::string_view value) {
                tuning.ranks.haloFormat = value == "bf16" ? HaloFormat::Bfloat16 : HaloFormat::Int8;
            },
    };
}

} // namespace gnnscope
