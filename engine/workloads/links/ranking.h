#pragma once

#include "engine/workloads/links/link_scorer.h"
#include "support/cancellation.h"

#include <optional>

namespace gnnscope {

/// Where true links stand among their negatives.
struct Ranking {
    /// A tie counts as the mean of its best and its worst rank, so that a constant model ranks at chance.
    void add(std::int64_t above, std::int64_t tied)
    {
        ranks.push_back(1 + static_cast<double>(above) + (static_cast<double>(tied) / 2));
    }
    // Each is absent without any ranks.
    std::optional<double> meanReciprocalRank() const;
    std::optional<double> hitsAt(int rank) const;

    std::vector<double> ranks;
    std::string method; ///< a sentence on what the negatives were
};

/// Ranks the links of one part of a static graph: against the data's own negatives if it has some, and otherwise
/// against other nodes in place of one end, without those that make a true link of any part.
Ranking rankLinks(const Problem& problem, const LinkScorer& scorer, Part part, const Cancellation& cancellation);

/// Ranks a stream's test events against seeded negatives, on our own kernels at those weights.
Ranking rankEvents(Problem problem, Weights weights, const Cancellation& cancellation);

} // namespace gnnscope
