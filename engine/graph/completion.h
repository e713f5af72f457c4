#pragma once

#include "engine/graph/dataset.h"
#include "profiling/records.h"
#include "support/random.h"

namespace gnnscope {

/// What a run must invent because the data lacks it.
struct Completion {
    int features = 0; ///< for each node
    int classes = 0;
    std::string featureNote; ///< empty if none are invented
    std::string classNote;
    std::vector<std::string> warnings;
};

Completion completionOf(const Dataset& dataset, const GraphChoice& choice);

/// Seeds those features and labels.
void completeDataset(Dataset& dataset, const GraphChoice& choice, std::uint64_t seed);

/// What a static graph's seeded features are drawn from, row by row, each within 1.
inline Random seededFeatureDraws(std::uint64_t seed)
{
    return {seed, "features"};
}

} // namespace gnnscope
