// Findings, the ablation's waterfall and the tuner's trials.
#include "app/findings/findings.h"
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
        table.rows.push_back({{{letterOf(comparison.runs[finding.run].slot)},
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
            .whyEmpty = table.rows.empty() ? "No rule sees anything to gain." : ""};
}

Chart view::waterfall(const Comparison& comparison, const Focus& /*focus*/)
{
    Bars bars;
    Table table{.columns = {{"Step", false}, {"Time"}, {"Adding it"}, {"With it, against all but it"}}};
    double before = 0;
    double longest = 0;
    for (const AblationStep& step : comparison.ablation) {
        const std::string label = step.optimization.empty() ? "nothing" : "+ " + step.optimization;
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
    return {.title = "What each optimization adds",
            .sources = {Source::Measured},
            .note = "Each step is paired with the one before. What an optimization adds depends on those above it.",
            .legend = {{"Left", colourOf(OperatorGroup::Other)}, {"Saved", colourOf(2)}, {"Lost", colourOf(3)}},
            .drawing = bars,
            .table = table,
            .whyEmpty = comparison.ablation.empty() ? "Take a variant apart to see this." : ""};
}

Chart view::removals(const Comparison& comparison, const Focus& /*focus*/)
{
    Bars bars{.reference = 1};
    Table table{.columns = {{"Without", false}, {"Times as long"}}};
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
    bars.axis = linearAxis("Times as long as with all", 0, longest * labelRoom, "×");
    return {.title = "What is lost without each",
            .sources = {Source::Measured},
            .note = "One at a time, with its 95% interval.",
            .drawing = bars,
            .table = table,
            .whyEmpty = bars.bars.empty() ? "Take a variant apart to see this." : ""};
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
    Lines lines{.across = logAxis("Change of output (relative); exact variants at the left", exact / 2, 2)};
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
    lines.up = linearAxis("Times as fast as the start", 0, highest * 1.1, "×");
    return {.title = "Speed against error",
            .sources = {Source::Measured},
            .legend = {{"Exact", colourOf(1)}, {"Changes results", colourOf(3)}},
            .drawing = lines,
            .table = table,
            .whyEmpty = table.rows.empty() ? "Let the tuner change results to see this." : ""};
}

} // namespace gnnscope
