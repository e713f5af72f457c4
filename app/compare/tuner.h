#pragma once

#include "app/compare/compare.h"

namespace gnnscope {

/// A lossy variant wins only if its output lies no further than this from the exact one, unless a limit on the loss of
/// accuracy takes its place.
inline constexpr double mostLossyError = 0.05;

struct TuningResult {
    Variant winner;
    std::vector<TuningTrial> trials;
    std::vector<std::string> notes; ///< on its limits
};

using OnTrials = std::function<void(const std::vector<TuningTrial>&)>;

/// Climbs from the variant, one change at a time, until no change helps or the budget is spent. It minimizes the time
/// of a pass with its share of the preparation. Nothing is checked here; the comparison that follows does that. The
/// workload must be loaded. When it is cancelled, it returns what it has found so far. `onTrials` hears of that too.
TuningResult tune(
    Workbench& workbench, const Request& request, const Variant& start, const Listener& listener,
    const OnTrials& onTrials = [](const std::vector<TuningTrial>&) {});

} // namespace gnnscope
