#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::precision()
{
    return {
        .name = "precision",
        .label = "Precision",
        .section = "Approximations",
        .explanation =
            "The format bfloat16 halves the bytes of a number, and keeps two to three digits. With bf16, the input of "
            "each sum or mean is rounded to it. "
            "With mixed, activations and their gradients stay in it between sums and matrix multiplications, which use "
            "the processor's bfloat16 instructions if it has them. Sums and weights stay float32.",
        .choices = {{"bf16", "bfloat16 messages"}, {"mixed", "Mixed"}},
        .offValue = "fp32",
        .onWhenTuned = false,
        .whyNotInCuda = cpuOnly,
        .whyNotInTorch = loopsAreFixed,
        .changesResults = true,
        .apply =
            [](Tuning& tuning, std::string_view value) {
                tuning.walk.bfloat16 = value == "bf16";
                tuning.mixedPrecision = value == "mixed";
            },
    };
}

} // namespace gnnscope
