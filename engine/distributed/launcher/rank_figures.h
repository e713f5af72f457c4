#pragma once

#include "engine/distributed/launcher/cutting.h"

// Turns the ranks' replies into a run's figures.

namespace gnnscope {

/// What is known once they have started: the cut, each rank's share, and what a reader of the times should know.
void noteRanks(const Problem& problem, const Plan& plan, const Tuning& tuning, const Cut& cut,
               std::span<const RankReply> started, Run& run);

/// Of one timed pass. `peaks` are the replies to Order::Peak.
void notePassOfRanks(std::span<const RankReply> pass, std::span<const RankReply> peaks, const Tuning& tuning, Run& run);

} // namespace gnnscope
