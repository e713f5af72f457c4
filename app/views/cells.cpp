#include "app/views/cells.h"

#include "app/views/labels.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace gnnscope {

Cell speedupCell(const Comparison& comparison, const Run& run)
{
    const Run& baseline = comparison.runs.front();
    if (!run.failure.empty() || (run.check && !run.check->passed)) {
        return {"none", Tone::Quiet, "A variant that fails shows no speed-up."};
    }
    if (run.imported) {
        return {"unpaired", Tone::Quiet, "A trace was recorded apart from the others."};
    }
    if (run.isPinned()) {
        return {"unpaired", Tone::Quiet, "It was measured in another comparison, so no speed-up can be given."};
    }
    if (&run == &baseline) {
        return {"baseline", Tone::Quiet};
    }
    if (!run.speedup) {
        return run.samplesMs.empty() ? Cell{"unpaired", Tone::Quiet, "It has not been timed beside the baseline yet."}
                                     : Cell{"none", Tone::Quiet, "The baseline failed."};
    }
    return verdictCell(*run.speedup);
}

Cell verdictCell(const Speedup& speedup)
{
    const double ratio = speedup.median;
    switch (speedup.verdict) {
    case Verdict::Faster:
        return {formatRatio(ratio) + " faster", Tone::Good, "The whole 95% interval lies above 1.02."};
    case Verdict::Slower:
        return {formatRatio(1 / ratio) + " slower", Tone::Bad, "The whole 95% interval lies below 0.98."};
    case Verdict::Same:
        return {"same", Tone::Plain, "The whole 95% interval lies within ±2%."};
    case Verdict::Inconclusive:
        break;
    }
    return {formatRatio(ratio) + ", inconclusive", Tone::Quiet,
            "The 95% interval is too wide to say which is faster. More rounds would narrow it."};
}

Cell differenceCell(double timeMs, double noiseMs, double beforeMs, double noiseBeforeMs)
{
    // Operators are timed in few passes and have no interval, so a difference must stand well clear of their noise.
    constexpr double leastShare = 0.1;
    if (timeMs == 0 && beforeMs == 0) {
        return {};
    }
    const double gap = std::abs(timeMs - beforeMs);
    const std::string times = std::format("{} against {}", formatMilliseconds(timeMs), formatMilliseconds(beforeMs));
    if (gap <= leastShare * beforeMs) {
        return {"similar", Tone::Quiet, times + ", which is within 10%."};
    }
    if (gap <= 2 * (noiseMs + noiseBeforeMs)) {
        return {"too noisy", Tone::Quiet, times + ", which is within twice the noise of the two times."};
    }
    return {(timeMs < beforeMs ? "−" : "+") + formatMilliseconds(gap), timeMs < beforeMs ? Tone::Good : Tone::Bad,
            times};
}

std::string intervalText(const Run& run)
{
    if (!run.speedup || !run.speedup->interval) {
        return {};
    }
    return formatSignificant(run.speedup->interval->low) + " to " + formatRatio(run.speedup->interval->high);
}

Cell checkCell(const Run& run)
{
    if (!run.failure.empty()) {
        return {"did not run", Tone::Bad, run.failure};
    }
    if (run.imported) {
        return {"none", Tone::Quiet, "A trace holds no output to check."};
    }
    if (!run.check) {
        return {};
    }
    const Check& check = *run.check;
    if (check.passed && check.tolerance == 0) {
        return {"passed", Tone::Plain, std::format("Checked: {}. They are exactly equal.", check.method)};
    }
    const std::string error = check.maxError ? std::format("{:.1e}", *check.maxError) : "not finite";
    return {check.passed ? "passed" : "FAILED", check.passed ? Tone::Plain : Tone::Bad,
            std::format("Checked: {}. The largest relative error is {}, in {}; {:.1e} is allowed.", check.method, error,
                        check.worst, check.tolerance)};
}

Cell metricCell(const Readings& readings, const Metric& metric)
{
    const Reading* reading = readings.find(metric);
    if (readings.sourceOf(metric) != metric.source) {
        return {"≈ " + readings.text(metric), Tone::Plain,
                "This is estimated. " + std::string(metric::conventionalFlops.explanation)};
    }
    return {readings.text(metric), readings.value(metric) ? Tone::Plain : Tone::Quiet,
            reading != nullptr ? reading->reason : ""};
}

Table::Column metricColumn(const Metric& metric, std::string title)
{
    return {.title = title.empty() ? std::string(metric.label) : std::move(title),
            .tip = std::format("{} ({})", metric.explanation, nameOf(metric.source))};
}

std::string labelIn(const Comparison& comparison, const Metric& metric)
{
    return std::string(metric.label) +
           (&metric == &metric::breakEven ? " against " + shortNameOf(comparison.runs.front()) : "");
}

std::vector<std::string> whyUnavailable(std::span<const Run> runs, std::span<const Metric* const> metrics)
{
    std::map<std::string, std::vector<std::string>> byReason;
    for (const Metric* metric : metrics) {
        std::string reason;
        for (const Run& run : runs) {
            const Reading* reading = run.metrics.find(*metric);
            reason = reading != nullptr ? reading->reason : reason;
        }
        if (!reason.empty() &&
            std::ranges::none_of(runs, [&](const Run& run) { return run.metrics.value(*metric).has_value(); })) {
            byReason[reason].emplace_back(metric->label);
        }
    }
    std::vector<std::string> sentences;
    sentences.reserve(byReason.size());
    for (const auto& [reason, labels] : byReason) {
        sentences.push_back(std::format("{}. {}", joined(labels, ", "), reason));
    }
    return sentences;
}

Table tableByRun(const Comparison& comparison, std::initializer_list<const Metric*> metrics)
{
    Table table{.columns = {{"Variant", false}}};
    std::ranges::transform(metrics, std::back_inserter(table.columns),
                           [](const Metric* shown) { return metricColumn(*shown); });
    for (const Run& run : comparison.runs) {
        Table::Row& row = table.rows.emplace_back(Table::Row{.cells = {{titleOf(run)}}});
        std::ranges::transform(metrics, std::back_inserter(row.cells),
                               [&](const Metric* shown) { return metricCell(run.metrics, *shown); });
    }
    return table;
}

} // namespace gnnscope
