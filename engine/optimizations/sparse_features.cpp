#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::sparseFeatures()
{
    return {
        .name = "sparse-features",
        .label = "Sparse features",
        .section = "Memory and cache",
        .explanation =
            "Stores only the features that are not zero, for a matrix multiplication that reads them directly. Bags of "
            "words, such as Cora's, are 99% zeros. Auto does it where at most a tenth are not zero.",
        .choices = {{"auto", "Auto"}, {"always", "Always"}},
        .whyNotInTorch = loopsAreFixed,
        .tasks = "infer train",
        .whyNotInOtherTasks = "A batch gathers dense rows.",
        .advanced = true,
        .apply = [](Tuning& tuning, std::string_view value) { tuning.sparseUpTo = value == "auto" ? 0.1 : 1; },
    };
}

} // namespace gnnscope
