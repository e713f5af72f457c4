#include "engine/optimizations/optimization.h"
#include "support/errors.h"
#include "support/text.h"

#include <format>

namespace gnnscope {

Optimization optimization::privacy()
{
    return {
        .name = "privacy",
        .label = "Edge privacy",
        .section = "Mini-batches",
        .explanation =
            "Trains SIGN's MLP on noisy sums, one hop for each fan-out, with edge-level differential privacy. "
            "The number is ε, and any above 0 will do. Less is more private. It is for study, since its noise is "
            "seeded.",
        .choices = {{"4", "ε = 4"}, {"1", "ε = 1"}, {"8", "ε = 8"}, {"16", "ε = 16"}},
        .onWhenTuned = false,
        .tasks = "minibatch",
        .whyNotInOtherTasks = needsBatches,
        .tunable = false,
        .readValue =
            [](std::string_view value) {
                const double epsilon = parseNumber<double>(value).value_or(0);
                if (!(epsilon >= 1e-6) || epsilon > 1e6) {
                    throw InputError(std::format(
                        "privacy cannot be {}; give ε, from 0.000001 to a million, as in privacy=4", inQuotes(value)));
                }
                return std::format("{}", epsilon);
            },
        .apply =
            [](Tuning& tuning, std::string_view value) {
                tuning.privacyEpsilon = parseNumber<double>(value);
                // Another sampler stays, and is refused.
                tuning.sampler = tuning.sampler == SamplerKind::Neighbour ? SamplerKind::Sign : tuning.sampler;
            },
    };
}

} // namespace gnnscope
