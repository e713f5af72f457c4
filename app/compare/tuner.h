#pragma once

#include "app/compare/compare.h"

namespace gnnscope {

/// A lossy variant wins only if its output lies no further than this from the exact one.
inline constexpr double mostLossyError = 0.05;

struct TuningResult {
    Variant winner;
    std::vector<TuningTrial> trials;
};

/// Climbs from the variant, one change at a time, until no change helps or the budget is spent. It minimizes the time
/// of a pass with its share of the preparation. Nothing is checked here; the comparison that follows does that. The
/// workload must be loaded.
TuningResult tune(Workbench& workbench, const Request& request, const Variant& start, const Listener& listener);

} // namespace gnnscope
