#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::cusparse()
{
    return {
        .name = "cusparse",
        .label = "Sum with cuSPARSE",
        .section = "Tensor cores",
        .explanation = "The baseline for sums and means on a GPU. It keeps its descriptors, and takes the fastest of "
                       "the library's algorithms for each width.",
        .onWhenTuned = false,
        .whyNotInEngine = "This is for the back end cuda.",
        .whyNotInCuda = "",
        .whyNotInTorch = loopsAreFixed,
        .tasks = "infer train",
        .whyNotInOtherTasks = "It would choose its algorithm anew for each batch.",
        .apply = [](Tuning& tuning, std::string_view) { tuning.cusparse = true; },
    };
}

} // namespace gnnscope
