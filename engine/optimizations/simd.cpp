#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::simd()
{
    return {
        .name = "simd",
        .label = "SIMD instructions",
        .section = "Kernels",
        .explanation = "Works on 4, 8 or 16 numbers with each instruction. It helps most where arithmetic is the "
                       "limit, as in a matrix multiplication. Off runs the same loops on one number at a time.",
        .choices = {{"best", "Widest"}, {"avx512", "AVX-512"}, {"avx2", "AVX2"}, {"sse2", "SSE2"}},
        .whyNotInCuda = cpuOnly,
        .whyNotInTorch = "libtorch chooses its own instructions.",
        .tasks = "infer train minibatch stream",
        .apply = [](Tuning& tuning, std::string_view value) { tuning.instructionSet = value; },
    };
}

} // namespace gnnscope
