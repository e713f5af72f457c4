#include "app/report/conclusions.h"

#include "app/views/cells.h"
#include "app/views/labels.h"
#include "app/views/pinning.h"
#include "app/views/sweep_views.h"
#include "support/quantities.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace gnnscope {
namespace {

/// The last variant's, in each comparison that has one.
std::vector<double> lastSpeedups(std::span<const Comparison> comparisons)
{
    std::vector<double> speedups;
    for (const Comparison& each : comparisons) {
        if (const std::optional<Speedup>& speedup = each.runs.back().speedup; speedup && each.runs.size() > 1) {
            speedups.push_back(speedup->median);
        }
    }
    return speedups;
}

const char* caveatOf(const Run& best, const Run& baseline)
{
    if (best.otherModel || baseline.otherModel) {
        return "though they run different models, each checked against its own reference";
    }
    return best.metrics.find(metric::resultError) != nullptr ? "though it changes the result"
                                                             : "and both passed the check of their output";
}

std::string rangeText(const std::vector<double>& speedups)
{
    return std::format("from {} to {}", formatRatio(std::ranges::min(speedups)),
                       formatRatio(std::ranges::max(speedups)));
}

} // namespace

std::string conclusionOf(const Comparison& comparison)
{
    const Run& baseline = comparison.runs.front();
    const std::string time = baseline.metrics.text(metric::medianTime);
    if (comparison.imported()) {
        return "These traces were recorded apart, so they show where time went, and no speed-up.";
    }
    if (comparison.cutShort && comparison.rounds == 0) {
        return "This comparison was cut short before its variants were timed side by side.";
    }
    if (!baseline.succeeded()) {
        return std::format("The baseline, {}, failed, so nothing could be compared with it.", variantNameOf(baseline));
    }
    const auto rank = [&](const Run& run) {
        return &run == &baseline || !run.speedup
                   ? std::pair(false, 0.0)
                   : std::pair(run.speedup->verdict == Verdict::Faster, run.speedup->median);
    };
    const Run& best = *std::ranges::max_element(comparison.runs, {}, rank);
    if (&best == &baseline || !best.speedup) {
        return std::format("{} takes {}, and no other variant {}.", variantNameOf(baseline), time,
                           ownRunCount(comparison) > 1 ? "passed its check" : "was run");
    }
    if (best.speedup->verdict != Verdict::Faster) {
        return std::format("No variant is shown to be faster than {}, which takes {}; the nearest is {} ({}).",
                           variantNameOf(baseline), time, variantNameOf(best), verdictCell(*best.speedup).text);
    }
    return std::format("{} is {} as fast as {} (95% interval {}): {} against {}, {}.", variantNameOf(best),
                       formatRatio(best.speedup->median), variantNameOf(baseline), intervalText(best),
                       best.metrics.text(metric::medianTime), time, caveatOf(best, baseline));
}

std::string conclusionOfSweep(std::span<const Comparison> points)
{
    const std::vector<double> speedups = lastSpeedups(points);
    if (speedups.empty()) {
        return std::format("Of {}, none has a speed-up to compare.", formatCount(std::ssize(points), "point"));
    }
    double logarithms = 0;
    std::ranges::for_each(speedups, [&](double speedup) { logarithms += std::log(speedup); });
    const std::vector<std::string> variants = variantsOf(points);
    return std::format("Over {}, {} is {} as fast as {} in the geometric mean, and {}.",
                       formatCount(std::ssize(speedups), "point"), variants.back(),
                       formatRatio(std::exp(logarithms / static_cast<double>(speedups.size()))), variants.front(),
                       rangeText(speedups));
}

std::string conclusionOfMachines(std::span<const Comparison> group)
{
    const std::vector<double> speedups = lastSpeedups(group);
    const std::vector<Run>& runs = group.front().runs;
    return speedups.empty()
               ? std::format("It ran on {}.", formatCount(std::ssize(group), "machine"))
               : std::format("On {}, {} is {} as fast as {}.", formatCount(std::ssize(speedups), "machine"),
                             variantNameOf(runs.back()), rangeText(speedups), variantNameOf(runs.front()));
}

} // namespace gnnscope
