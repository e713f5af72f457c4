#include "app/views/trade_offs.h"

#include "app/views/labels.h"
#include "support/quantities.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>

namespace gnnscope {
namespace {

/// A seed that needs more epochs multiplies every variant's costs, so those are taken as logarithms.
std::vector<double> scaledSeeds(const TradeOffAxis& axis, const Run& run)
{
    std::vector<double> values;
    for (const double value : axis.seedsIn(run)) {
        values.push_back(axis.higherIsBetter ? value : std::log(std::max(value, std::numeric_limits<double>::min())));
    }
    return values;
}

} // namespace

std::span<const double> TradeOffAxis::seedsIn(const Run& run) const
{
    const auto found = run.tradeOffs.bySeed.find(std::string(metricIn(run).key));
    return found != run.tradeOffs.bySeed.end() ? found->second : std::span<const double>();
}

std::optional<Interval> TradeOffAxis::intervalIn(const Run& run) const
{
    const std::optional<Interval> scaled = meanInterval(scaledSeeds(*this, run));
    if (!scaled || higherIsBetter) {
        return scaled;
    }
    const double mean = meanOf(seedsIn(run));
    const double factor = std::exp((scaled->high - scaled->low) / 2);
    return Interval{mean / factor, mean * factor};
}

const TradeOffAxis& tradeOffAxis(std::string_view name)
{
    const auto* found = std::ranges::find(tradeOffAxes, name, &TradeOffAxis::name);
    return found != tradeOffAxes.end() ? *found : tradeOffAxes.front();
}

std::vector<const Run*> trainedRuns(const Comparison& comparison)
{
    std::vector<const Run*> runs;
    for (const Run& run : comparison.runs) {
        if (!tradeOffAxis("accuracy").seedsIn(run).empty() && !run.isPinned()) {
            runs.push_back(&run);
        }
    }
    return runs;
}

bool differenceIsNoise(const TradeOffAxis& axis, const Run& one, const Run& other)
{
    const std::optional<Interval> interval = differenceInterval(scaledSeeds(axis, one), scaledSeeds(axis, other));
    return interval && interval->low <= 0 && interval->high >= 0;
}

bool isDominated(const Run& run, std::span<const Run* const> all, const TradeOffAxis& across, const TradeOffAxis& up)
{
    const auto leadOf = [&](const Run* other, const TradeOffAxis& axis) {
        return (axis.valueIn(*other).value_or(NAN) - axis.valueIn(run).value_or(NAN)) * (axis.higherIsBetter ? 1 : -1);
    };
    return std::ranges::any_of(all, [&](const Run* other) {
        return leadOf(other, across) >= 0 && leadOf(other, up) >= 0 && leadOf(other, across) + leadOf(other, up) > 0;
    });
}

std::string verdictOnTradeOffs(const Comparison& comparison)
{
    const std::vector<const Run*> runs = trainedRuns(comparison);
    if (runs.empty()) {
        return "";
    }
    const TradeOffAxis& accuracy = tradeOffAxis("accuracy");
    const auto accuracyOf = [&](const Run* run) { return accuracy.valueIn(*run).value_or(0); };
    const auto timeOf = [](const Run* run) { return tradeOffAxis("time").valueIn(*run).value_or(HUGE_VAL); };
    const Run* best = std::ranges::max(runs, {}, accuracyOf);
    const auto losesNothing = [&](const Run* run) {
        return accuracyOf(run) >= accuracyOf(best) || differenceIsNoise(accuracy, *best, *run);
    };
    const auto lossOf = [&](const Run* run) {
        return losesNothing(run) ? "no accuracy"
                                 : std::format("{:.1f} points of accuracy", 100 * (accuracyOf(best) - accuracyOf(run)));
    };
    const Run* choice =
        std::ranges::min(runs, {}, [&](const Run* run) { return losesNothing(run) ? timeOf(run) : HUGE_VAL; });
    const auto seeds = std::ssize(accuracy.seedsIn(*best));

    std::string text;
    if (!losesNothing(choice) || timeOf(choice) == HUGE_VAL) {
        text = std::format("{} has the best test accuracy, {}.", titleOf(*best), formatShare(accuracyOf(best)));
    } else if (runs.size() == 1) {
        text = std::format("{} reaches its target in {}, and has a test accuracy of {}.", titleOf(*best),
                           formatMilliseconds(timeOf(best)), formatShare(accuracyOf(best)));
    } else {
        text = std::format("{} is the fastest of the variants that lose no accuracy{}. It reaches the target in {}, "
                           "and has a test accuracy of {}.",
                           titleOf(*choice), seeds > 1 ? std::format(" beyond the noise of {} seeds", seeds) : "",
                           formatMilliseconds(timeOf(choice)), formatShare(accuracyOf(choice)));
    }
    const Run* fastest = std::ranges::min(runs, {}, timeOf);
    if (timeOf(fastest) < timeOf(choice) && !losesNothing(fastest)) {
        text += std::format(" {} takes only {}, but loses {}.", titleOf(*fastest), formatMilliseconds(timeOf(fastest)),
                            lossOf(fastest));
    }
    for (const Run* run : runs) {
        if (const std::optional<double> epsilon = run->metrics.value(metric::privacyEpsilon); epsilon && run != best) {
            text += std::format(" With privacy at ε = {:.3g}, {} loses {}.", *epsilon, shortNameOf(*run), lossOf(run));
        }
    }
    return text +
           (seeds == 1 && runs.size() > 1 ? " One seed cannot tell a difference from noise, so train with more." : "");
}

} // namespace gnnscope
