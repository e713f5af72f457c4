#include "app/findings/rules.h"

namespace gnnscope {

std::optional<Advice> rule::noisyMachine(const Subject& subject)
{
    constexpr double tolerableNoise = 0.1;
    const std::vector<double>& samples = subject.run.samplesMs;
    if (std::ssize(samples) < fewestSamplesForInterval || relativeSpread(samples) < tolerableNoise) {
        return std::nullopt;
    }
    return Advice{
        .sentence = "The same pass takes very different times, so something else is using this machine.",
        .evidence = std::format("Samples run from {} to {}.", formatMilliseconds(std::ranges::min(samples)),
                                formatMilliseconds(std::ranges::max(samples))),
        .tab = "Metrics",
        .remedy = "Close other programs, or leave a core free. 'gnnscope doctor' measures the noise",
        .gain = Gain{median(samples) / percentile(samples, 0.25), 1, median(samples) / std::ranges::min(samples)}};
}

} // namespace gnnscope
