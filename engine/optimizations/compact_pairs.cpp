#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::compactPairs()
{
    return {
        .name = "compact-pairs",
        .label = "Keep only pairs with edges",
        .section = "Typed graphs",
        .explanation = "Keeps a feature vector only for each distinct node and relation that has an edge, where PyG's "
                       "layers keep one for every node in every relation.",
        .onInTorch = true,
        .rewritesPlan = true,
        .apply = [](Tuning& tuning, std::string_view) { tuning.compactPairs = true; },
    };
}

} // namespace gnnscope
