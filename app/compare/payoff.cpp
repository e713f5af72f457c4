#include "app/compare/payoff.h"

#include "engine/optimizations/variant.h"
#include "support/quantities.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace gnnscope {
namespace {

/// Absent unless the run is known to be faster.
std::optional<double> runsToRepay(const Run& against, const Run& run)
{
    const double extraMs =
        run.metrics.value(metric::prepareTime).value_or(0) - against.metrics.value(metric::prepareTime).value_or(0);
    const double savedMs = median(against.samplesMs) - median(run.samplesMs);
    const bool faster = pairedSpeedup(against.samplesMs, run.samplesMs).verdict == Verdict::Faster && savedMs > 0;
    return faster ? std::optional(std::ceil(std::max(0.0, extraMs) / savedMs)) : std::nullopt;
}

} // namespace

void noteBreakEven(const Run& baseline, Run& run)
{
    if (const std::optional<double> runs = runsToRepay(baseline, run)) {
        run.metrics.set(metric::breakEven, *runs);
    } else {
        run.metrics.setUnavailable(metric::breakEven, "It is not known to be faster than the baseline.");
    }
}

void judgeReordering(std::vector<Run>& runs)
{
    const Optimization& reorder = findOptimization("reorder");
    for (Run& run : runs) {
        Variant unordered = Variant(run.variant).withLabel("");
        if (!run.succeeded() || unordered.value(reorder) == switchedOff) {
            continue;
        }
        unordered.set(reorder, switchedOff);
        const auto twin = std::ranges::find_if(runs, [&](const Run& other) {
            return other.succeeded() && Variant(other.variant).withLabel("").text() == unordered.text();
        });
        if (twin == runs.end()) {
            continue;
        }
        const std::optional<double> repaid = runsToRepay(*twin, run);
        if (repaid && twin != runs.begin()) {
            // A second count beside the one against the baseline would only confuse.
            run.notes.push_back(std::format("Round by round, reordering makes it faster than the variant {0}. With {0} "
                                            "as the baseline, the break-even is that of the reordering alone.",
                                            twin->variant));
        } else if (repaid) {
            run.notes.push_back(std::format("Against the file's order, reordering pays off after an estimated {}.",
                                            formatCount(std::llround(*repaid), "run")));
        } else if (pairedSpeedup(twin->samplesMs, run.samplesMs).verdict == Verdict::Inconclusive) {
            run.notes.emplace_back("Reordering is not seen to pay: these rounds cannot tell it from the file's order.");
        } else {
            run.notes.emplace_back("Reordering does not pay here: the file's order is at least as fast.");
        }
    }
}

} // namespace gnnscope
