#pragma once

#include "app/views/chart.h"

#include <span>

namespace gnnscope {

/// What the reader has chosen of a sweep. What is empty or unknown is chosen for them.
struct SweepFocus {
    std::string across; ///< an axis
    std::string down;   ///< another, for the heat map
    std::string variant;
};

/// The summaries of a sweep's finished points, in their order. There is at least one.
using Sweep = std::span<const Comparison>;
using DescribeSweep = Chart (*)(Sweep sweep, const SweepFocus& focus);

/// Those with several values.
std::vector<std::string> axesOf(Sweep sweep);
/// What all points share of each variant, since an axis may change the rest.
std::vector<std::string> variantsOf(Sweep sweep);
/// "rmat, gcn, hidden 64"
std::string placeText(const SweepPoint& place);

namespace view {

Chart sweepTimes(Sweep sweep, const SweepFocus& focus);
Chart sweepSpeedups(Sweep sweep, const SweepFocus& focus);
Chart heatMap(Sweep sweep, const SweepFocus& focus);
Chart sweepMeans(Sweep sweep, const SweepFocus& focus);
Chart crossovers(Sweep sweep, const SweepFocus& focus);
Chart sweepTable(Sweep sweep, const SweepFocus& focus);

inline constexpr std::array<DescribeSweep, 6> ofSweep{sweepTimes, sweepSpeedups, heatMap,
                                                      sweepMeans, crossovers,    sweepTable};

} // namespace view
} // namespace gnnscope
