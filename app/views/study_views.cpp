// Findings, the ablation's waterfall and the tuner's trials.
#include "app/findings/findings.h"
#include "app/views/cells.h"
#include "app/views/descriptions.h"
#include "app/views/labels.h"
#include "app/views/views.h"
#include "support/quantities.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace gnnscope {

Chart view::findings(const Comparison& comparison, const Focus& /*focus*/)
{
    Table table{.columns = {{"In", false}, {"Finding", false}, {"Try", false}, {"Estimated"}, {"Measured"}}};
    for (const Finding& finding : findingsOf(comparison)) {
        table.rows.push_back({{{titleOf(comparison.runs[finding.run])},
                               {finding.sentence + " " + finding.evidence},
                               {finding.remedy + (finding.variant.empty() ? "" : ": " + finding.variant)},
                               {gainText(finding.gain)},
                               finding.measured ? verdictCell(*finding.measured) : Cell{"not tried", Tone::Quiet}},
                              finding.operatorName});
    }
    return {.title = "Findings",
            .sources = {Source::Estimated, Source::Measured},
            .note = "Gains are for the whole run, over the variant that the finding is in. Each estimate has its range "
                    "in brackets.",
            .table = table,
            .whyEmpty = table.rows.empty() ? "No bottleneck with a known remedy was found." : ""};
}

Chart view::waterfall(const Comparison& comparison, const Focus& /*focus*/)
{
    Bars bars;
    Table table{.columns = {{"Step", false}, {"Time"}, {"Effect of adding it"}, {"Effect with all others on"}}};
    double before = 0;
    double longest = 0;
    for (const AblationStep& step : comparison.ablation) {
        const std::string label = step.optimization.empty() ? "all off" : "+ " + step.optimization;
        const Cell added =
            step.added ? verdictCell(*step.added) : Cell{step.optimization.empty() ? "" : "failed", Tone::Bad};
        Bars::Bar& bar = bars.bars.emplace_back(
            Bars::Bar{.label = label, .endLabel = step.added ? added.text : formatMilliseconds(step.milliseconds)});
        before = step.optimization.empty() ? step.milliseconds : before;
        bar.segments = {
            {std::min(before, step.milliseconds), colourOf(OperatorGroup::Other),
             step.variant + ": " + formatMilliseconds(step.milliseconds)},
            {std::abs(before - step.milliseconds), colourOf(step.milliseconds <= before ? 2 : 3), added.text}};
        table.rows.push_back({{{label, Tone::Plain, step.variant},
                               {formatMilliseconds(step.milliseconds)},
                               added,
                               step.removed ? verdictCell(*step.removed) : Cell()}});
        longest = std::max(longest, before = step.milliseconds);
    }
    bars.axis = timeAxis(0, longest * labelRoom * labelRoom);
    return {.title = "Ablation: adding one optimization at a time",
            .alias = "What each optimization adds",
            .sources = {Source::Measured},
            .note = "Each row switches on one more optimization, and is timed against the row above. So its gain "
                    "depends on what is on already.",
            .legend = {{"Remaining time", colourOf(OperatorGroup::Other)},
                       {"Time saved", colourOf(2)},
                       {"Time added", colourOf(3)}},
            .drawing = bars,
            .table = table,
            .whyEmpty = comparison.ablation.empty() ? "Run an ablation to see this." : ""};
}

Chart view::removals(const Comparison& comparison, const Focus& /*focus*/)
{
    Bars bars{.reference = 1};
    Table table{.columns = {{"Without", false}, {"Slow-down"}}};
    double longest = 1;
    for (const AblationStep& step : comparison.ablation) {
        if (const std::optional<Speedup>& removed = step.removed) {
            bars.bars.push_back({"− " + step.optimization,
                                 {{removed->median, colourOf(comparison.runs.back().slot), verdictCell(*removed).tip}},
                                 formatRatio(removed->median),
                                 removed->interval});
            table.rows.push_back({{{step.optimization}, {formatRatio(removed->median)}}});
            longest = std::max(longest, removed->interval ? removed->interval->high : removed->median);
        }
    }
    bars.axis = linearAxis("Slow-down without it", 0, longest * labelRoom, "×");
    return {.title = "Ablation: leaving one optimization out",
            .alias = "What is lost without each",
            .sources = {Source::Measured},
            .note = "Each bar switches off one optimization and keeps all the others. Its whiskers are the 95% "
                    "confidence interval.",
            .drawing = bars,
            .table = table,
            .whyEmpty = bars.bars.empty() ? "Run an ablation to see this." : ""};
}

Chart view::trials(const Comparison& comparison, const Focus& /*focus*/)
{
    std::vector<TuningTrial> trials = comparison.trials;
    const auto costOf = [&](const TuningTrial& trial) {
        return trial.samples > 0 ? trial.milliseconds + (trial.prepareMs / std::max(1, comparison.reuses)) : HUGE_VAL;
    };
    std::ranges::stable_sort(trials, {}, costOf);
    Table table{.columns = {{"Variant", false}, {"Time"}, {"Preparation"}, {"Both"}, {"Samples"}, {"Outcome", false}}};
    for (const TuningTrial& trial : trials) {
        const auto shown = [&](double milliseconds) {
            return Cell{trial.samples > 0 ? formatMilliseconds(milliseconds) : ""};
        };
        table.rows.push_back({{{trial.variant},
                               shown(trial.milliseconds),
                               shown(trial.prepareMs),
                               shown(costOf(trial)),
                               {std::to_string(trial.samples)},
                               {trial.outcome}}});
    }
    return {.title = "What the tuner tried",
            .sources = {Source::Measured},
            .note = std::format("Preparation is spread over {}. These are few samples, without a check; the winner's "
                                "own figures come from fresh rounds.",
                                formatCount(comparison.reuses, "run")),
            .table = table,
            .whyEmpty = trials.empty() ? "Find the fastest to see this." : ""};
}

Chart view::speedAgainstError(const Comparison& comparison, const Focus& /*focus*/)
{
    constexpr double exact = 1e-7;
    Lines lines{.across = logAxis("Relative output error, with exact variants at the left", exact / 2, 2)};
    Table table{.columns = {{"Variant", false}, metricColumn(metric::resultError), {"Speed-up"}}};
    double highest = 1;
    for (const TuningTrial& trial : comparison.trials) {
        if (trial.samples > 0) {
            const double speedup = comparison.trials.front().milliseconds / trial.milliseconds;
            lines.marks.push_back({.at = {std::log10(std::clamp(trial.error.value_or(0), exact, 2.0)), speedup},
                                   .colour = colourOf(trial.error ? 3 : 1),
                                   .hollow = trial.error.has_value(),
                                   .tip = trial.variant + ": " + formatRatio(speedup)});
            highest = std::max(highest, speedup);
            if (trial.error) {
                table.rows.push_back({{{trial.variant}, {formatShare(*trial.error)}, {formatRatio(speedup)}}});
            }
        }
    }
    lines.up = linearAxis("Speed-up over the starting variant", 0, highest * 1.1, "×");
    return {.title = "Speed against error",
            .sources = {Source::Measured},
            .legend = {{"Exact", colourOf(1)}, {"Changes results", colourOf(3)}},
            .drawing = lines,
            .table = table,
            .whyEmpty = table.rows.empty() ? "Let the tuner change results to see this." : ""};
}

} // namespace gnnscope
