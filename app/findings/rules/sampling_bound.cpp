#include "app/findings/rules.h"

#include <cmath>

namespace gnnscope {

std::optional<Advice> rule::samplingBound(const Subject& subject)
{
    const double whole = subject.value(metric::medianTime);
    const double sampling = subject.value(metric::sampleTime);
    const std::string clustered = subject.with("sampler", "cluster");
    if (sampling < whole / 4 || subject.setting("sampler") != switchedOff ||
        subject.setting("privacy") != switchedOff || clustered.empty()) {
        return std::nullopt;
    }
    // A pipeline takes a quarter of the threads from the rest. Sampling gains less from threads than arithmetic does.
    const double threads = subject.comparison.workload.threads;
    const double samplers = std::max(1.0, std::floor(threads / 4));
    const double overlapped = std::max(sampling * std::sqrt(threads / samplers),
                                       (whole - sampling) * threads / std::max(threads - samplers, 0.1));
    const bool overlaps = overlapped < 0.85 * whole && !subject.with("pipeline").empty();
    return Advice{.sentence = std::format("Drawing the batches takes {} of an epoch.", formatShare(sampling / whole)),
                  .evidence = std::format("Sampling takes {}, and computing {}.", formatMilliseconds(sampling),
                                          subject.run.metrics.text(metric::computeTime)),
                  .tab = "Batches",
                  .operatorName = "sample",
                  .remedy = overlaps ? "Sample the next batches meanwhile"
                                     : "Take whole clusters, which visits each node once but trains differently",
                  .variant = overlaps ? subject.with("pipeline") : clustered,
                  .gain = overlaps
                              ? amdahl(sampling / whole, gainOfPart(sampling, overlapped - (whole - sampling)))
                              : gainOnClusters(subject, clustered).value_or(amdahl(sampling / whole, partRemoved))};
}

} // namespace gnnscope
