#include "app/findings/rules.h"

namespace gnnscope {
namespace {

/// One of the runs that share a sampler holds the curves.
double presampledHitRate(const Subject& subject, double capacity)
{
    double rate = 0;
    for (const Run& run : subject.comparison.runs) {
        const auto curve = std::ranges::find(run.policies, "presample", &PolicyCurve::policy);
        if (run.sampler == subject.run.sampler && curve != run.policies.end()) {
            for (const auto& [share, hits] : curve->points) {
                rate = share <= capacity * 1.01 ? std::max(rate, hits) : rate;
            }
        }
    }
    return rate;
}

} // namespace

std::optional<Advice> rule::coldFeatureCache(const Subject& subject)
{
    const std::optional<double> hits = subject.run.metrics.value(metric::featureHitRate);
    if (!hits || !subject.variant || *hits >= 1) {
        return std::nullopt;
    }
    const double capacity = subject.variant->tuning().cachePercent / 100.0;
    const bool changesPolicy = isOneOf(subject.setting("feature-cache"), "lru random");
    const double better = presampledHitRate(subject, changesPolicy ? capacity : 0.5);
    const double transfer = subject.value(metric::transferTime);
    const double whole = subject.value(metric::medianTime);
    const std::string variant =
        changesPolicy ? subject.with("feature-cache", "presample") : subject.with("cache-percent", "50");
    if (variant.empty() || better <= *hits) {
        return std::nullopt;
    }
    return Advice{.sentence = std::format("The feature cache has a hit rate of only {}.", formatShare(*hits)),
                  .evidence = std::format("Its misses take {}. Replayed on the same batches, the remedy hits {}.",
                                          formatMilliseconds(transfer), formatShare(better)),
                  .tab = "Batches",
                  .operatorName = "transfer",
                  .remedy = changesPolicy ? "Pin the feature vectors that a trial epoch reads most"
                                          : "Cache half of the feature vectors",
                  .variant = variant,
                  .gain = amdahl(transfer / whole, gainOfPart(1 - *hits, 1 - better))};
}

} // namespace gnnscope
