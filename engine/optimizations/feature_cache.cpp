#include "engine/optimizations/optimization.h"

#include <algorithm>

namespace gnnscope {

Optimization optimization::featureCache()
{
    return {
        .name = "feature-cache",
        .label = "Feature cache",
        .section = "Mini-batches",
        .explanation =
            "Keeps the features in a mapped file, as when they outgrow memory, with some feature vectors cached. "
            "Presample pins those that a trial epoch read most, and Degree the hubs. Best static and "
            "Belady look at the epoch's own batches beforehand. Results are the same under each.",
        .choices = {{"presample", "Presample"},
                    {"degree", "Degree"},
                    {"lru", "LRU"},
                    {"random", "Random"},
                    {"best-static", "Best static"},
                    {"belady", "Belady"}},
        .onWhenTuned = false,
        .tasks = "minibatch",
        .whyNotInOtherTasks = needsBatches,
        .tunable = false,
        .apply =
            [](Tuning& tuning, std::string_view value) {
                tuning.featureCache =
                    static_cast<CachePolicy>(std::ranges::find(policyNames, value) - policyNames.begin());
            },
    };
}

Optimization optimization::cachePercent()
{
    return {
        .name = "cache-percent",
        .label = "Cache size",
        .section = "Mini-batches",
        .explanation = "The share of the feature vectors that a feature cache holds, which is otherwise 10%. With "
                       "none, every one comes from the file.",
        .choices = {{"25", "25%"}, {"0", "None"}, {"1", "1%"}, {"5", "5%"}, {"50", "50%"}},
        .numbers = {0, 100},
        .offValue = "10",
        .onWhenTuned = false,
        .tasks = "minibatch",
        .whyNotInOtherTasks = needsBatches,
        .needs = "feature-cache",
        .tunable = false,
        .apply = [](Tuning& tuning, std::string_view value) { tuning.cachePercent = numberIn(value); },
    };
}

Optimization optimization::cacheQuota()
{
    return {
        .name = "cache-quota",
        .label = "Cache quota for each group",
        .section = "Mini-batches",
        .explanation =
            "Each group of nodes gets a share of the feature cache as large as its share of the nodes. That "
            "evens out their hit rates, and lowers the overall one. The groups are by degree unless --groups "
            "says otherwise. LRU and Belady pin nothing, and take no quota.",
        .onWhenTuned = false,
        .tasks = "minibatch",
        .whyNotInOtherTasks = needsBatches,
        .needs = "feature-cache",
        .tunable = false,
        .apply = [](Tuning& tuning, std::string_view) { tuning.cacheQuota = true; },
    };
}

} // namespace gnnscope
