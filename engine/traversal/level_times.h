#pragma once

#include "engine/traversal/search.h"
#include "support/cancellation.h"

#include <optional>

namespace gnnscope {

/// What each candidate takes on each level of one search.
struct LevelTimes {
    struct Level {
        SearchState state;
        std::array<std::optional<double>, candidates.size()> kernelMs;
        /// By where the frontier is, and where the candidate leaves it.
        std::array<std::array<double, whereaboutsCount>, whereaboutsCount> switchMs{};

        std::optional<double> cost(Whereabouts from, int candidate) const;
    };

    /// For each level and one more, and each Whereabouts before it: the least time from there to the end.
    std::vector<std::array<double, whereaboutsCount>> leastToGo() const;
    /// The candidates of the fastest way through all levels, switches included.
    std::vector<int> bestPath() const;
    double millisecondsOf(const std::vector<int>& path) const;

    std::vector<Level> levels;
    double startMs = 0;
};

/// Whichever kernels ran before it, a level starts from the same nodes. So each candidate is timed in whole searches,
/// where it finds the caches as it would in earnest, and not by running one level over and over. `path`, if given, is
/// timed on every level. Of a deep search, what reads the whole graph is tried on only some levels. Medians are of at
/// least three searches, and of more within the budget.
LevelTimes timeLevels(Search& search, NodeId source, Processors processors, const std::vector<int>& path,
                      double budgetMs, const Cancellation& cancellation);

} // namespace gnnscope
