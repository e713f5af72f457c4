#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::precision()
{
    return {
        .name = "precision",
        .label = "bfloat16 messages",
        .section = "Approximations",
        .explanation = "Rounds the input of each sum or mean to bfloat16, which halves the bytes that it gathers and "
                       "keeps two to three digits. Sums, weights and everything else stay float32.",
        .choices = {{"bf16", "bfloat16"}},
        .offValue = "fp32",
        .onWhenTuned = false,
        .whyNotInCuda = cpuOnly,
        .whyNotInTorch = loopsAreFixed,
        .changesResults = true,
        .apply = [](Tuning& tuning, std::string_view) { tuning.walk.bfloat16 = true; },
    };
}

} // namespace gnnscope
