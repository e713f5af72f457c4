#pragma once

#include "profiling/metric.h"

namespace gnnscope::metric {

inline constexpr Metric meanTimeToAccuracy{
    "train.mean_time_to_accuracy_ms", "Mean time to accuracy", Unit::Milliseconds, Source::Measured,
    "The steps until the validation accuracy first reached its target, as the mean over the seeds."};
inline constexpr Metric edgeDropAccuracy{"robustness.edge_drop_accuracy", "Accuracy with edges dropped", Unit::Share,
                                         Source::Measured,
                                         "The trained model's test accuracy once a seeded tenth of the edges is gone."};
inline constexpr Metric worstGroupAccuracy{
    "fairness.worst_group_accuracy", "Worst group's accuracy", Unit::Share, Source::Measured,
    "The lowest test accuracy of any group of nodes that has at least 20 test nodes."};
inline constexpr Metric energyToAccuracy{
    "energy.to_accuracy_joules", "Energy to accuracy", Unit::Joules, Source::Measured,
    "The measured energy of one step or epoch, times those that it took to reach the target accuracy."};
inline constexpr Metric estimatedEnergyToAccuracy{
    "energy.estimated_to_accuracy_joules", "Estimated energy to accuracy", Unit::Joules, Source::Estimated,
    "The time to accuracy times the power that --watts gives, where energy cannot be measured."};
inline constexpr Metric carbon{"energy.carbon_grams", "Carbon (g CO₂)", Unit::Number, Source::Estimated,
                               "The energy to accuracy times the carbon intensity that --carbon-intensity gives."};
inline constexpr Metric cost{"cost.to_accuracy", "Cost", Unit::Number, Source::Estimated,
                             "The time to accuracy times the price of an hour that --price gives, in its currency."};
inline constexpr Metric privacyEpsilon{
    "privacy.epsilon", "Privacy loss ε", Unit::Number, Source::Counted,
    "The ε of edge-level differential privacy that Rényi accounting gives for the noise. Less is more private."};
inline constexpr Metric privacyDelta{"privacy.delta", "Privacy failure probability δ", Unit::Number, Source::Counted,
                                     "The probability with which the bound ε may fail."};
inline constexpr Metric privacyNoise{
    "privacy.noise", "Privacy noise σ", Unit::Number, Source::Counted,
    "The standard deviation of the noise that is added to each number of each hop's sums."};

} // namespace gnnscope::metric
