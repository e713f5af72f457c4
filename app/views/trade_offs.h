#pragma once

#include "profiling/records.h"
#include "profiling/trade_off_metrics.h"

namespace gnnscope {

/// One of the figures that variants trade against each other.
struct TradeOffAxis {
    std::string_view name;
    std::string_view label;
    const Metric* metric;
    bool higherIsBetter = false;
    const Metric* otherwise = nullptr; ///< for a run that lacks the first

    const Metric& metricIn(const Run& run) const
    {
        return otherwise != nullptr && run.metrics.find(*metric) == nullptr ? *otherwise : *metric;
    }
    std::optional<double> valueIn(const Run& run) const { return run.metrics.value(metricIn(run)); }
    /// Empty for a figure that does not depend on the seed.
    std::span<const double> seedsIn(const Run& run) const;
    /// The 95% interval over the seeds, if there are several. That of a cost is a factor around it, and so stays above
    /// 0.
    std::optional<Interval> intervalIn(const Run& run) const;
};

inline constexpr auto tradeOffAxes = std::to_array<TradeOffAxis>(
    {{"time", "Time to accuracy", &metric::meanTimeToAccuracy},
     {"memory", "Peak memory", &metric::peakMemory},
     {"accuracy", "Test accuracy", &metric::testAccuracy, true},
     {"robustness", "Accuracy with a tenth of the edges dropped", &metric::edgeDropAccuracy, true},
     {"fairness", "Worst group's accuracy", &metric::worstGroupAccuracy, true},
     {"energy", "Energy to accuracy", &metric::energyToAccuracy, false, &metric::estimatedEnergyToAccuracy},
     {"carbon", "Carbon (g CO₂)", &metric::carbon},
     {"cost", "Cost", &metric::cost}});

/// The first for a name that is unknown.
const TradeOffAxis& tradeOffAxis(std::string_view name);

/// Those that have been trained on real labels, in the comparison's order.
std::vector<const Run*> trainedRuns(const Comparison& comparison);

/// Whether the seeds cannot tell the two apart. It is false with one seed, which has no noise to go by.
bool differenceIsNoise(const TradeOffAxis& axis, const Run& one, const Run& other);

/// Whether another run is at least as good on both axes, and better on one.
bool isDominated(const Run& run, std::span<const Run* const> all, const TradeOffAxis& across, const TradeOffAxis& up);

/// Which variant is the fastest among those that lose nothing, and what the others cost. Empty if none is trained.
std::string verdictOnTradeOffs(const Comparison& comparison);

} // namespace gnnscope
