#include "engine/optimizations/optimization.h"

#include <algorithm>

namespace gnnscope {

Optimization optimization::sampler()
{
    return {
        .name = "sampler",
        .label = "Sampler",
        .section = "Mini-batches",
        .explanation = "Batches otherwise hold sampled neighbours of their seeds. Cluster takes a few METIS parts, and "
                       "GraphSAINT the nodes of random walks, with the edges among them. SIGN propagates the features "
                       "once beforehand, and trains an MLP in place of the model. Each trains differently, so compare "
                       "their accuracy too.",
        .choices = {{"cluster", "Cluster"}, {"saint", "GraphSAINT"}, {"sign", "SIGN"}},
        .offValue = samplerNames.front(),
        .onWhenTuned = false,
        .tasks = "minibatch",
        .whyNotInOtherTasks = needsBatches,
        .tunable = false,
        .apply =
            [](Tuning& tuning, std::string_view value) {
                tuning.sampler =
                    static_cast<SamplerKind>(std::ranges::find(samplerNames, value) - samplerNames.begin());
            },
    };
}

} // namespace gnnscope
