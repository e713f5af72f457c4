#include "app/views/labels.h"

#include "engine/optimizations/variant.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <format>

namespace gnnscope {

namespace {

/// Absent unless it has a label or a model of its own. Titles are asked for often, and most need no parsing.
std::optional<Variant> namingVariantOf(const Run& run)
try {
    const std::string text = lowercase(run.variant);
    const bool mayName = text.find("label") != std::string::npos || text.find("model") != std::string::npos;
    return mayName && !run.imported ? std::optional(Variant(run.variant)) : std::nullopt;
} catch (const InputError&) {
    return std::nullopt;
}

bool hasLabel(const Run& run)
{
    const std::optional<Variant> variant = namingVariantOf(run);
    return variant && !variant->label().empty();
}

} // namespace

std::string letterOf(int slot)
{
    return {static_cast<char>('A' + (slot % 26))};
}

Colour colourOf(int slot)
{
    // A grey for the usual baseline, and then from Okabe and Ito's set for colour-blind readers.
    constexpr std::array<Colour, distinctColours> colours{0x7a869a, 0x0072b2, 0x009e73, 0xd55e00,
                                                          0xcc79a7, 0x56b4e9, 0x8a4fbf, 0xbfb32a};
    return colours.at(slot % distinctColours);
}

Colour colourOf(OperatorGroup group)
{
    constexpr std::array<Colour, 4> colours{0xe69f00, 0x6a57b3, 0xb8bfcc, 0x8c6d31};
    return colours.at(static_cast<std::size_t>(group));
}

Colour partColour(std::size_t index)
{
    constexpr std::array<Colour, 7> colours{0x8c6d31, 0xe69f00, 0xb8bfcc, 0x6a57b3, 0xa6123a, 0x5d677c, 0x2a9db5};
    return colours.at(index % colours.size());
}

std::vector<LegendEntry> operatorLegend(const Comparison& comparison)
{
    if (comparison.workload.task == "bfs") {
        return {{"Levels", colourOf(OperatorGroup::Aggregate)}, {"Start and finish", colourOf(OperatorGroup::Other)}};
    }
    std::vector<LegendEntry> legend{{"Aggregation", colourOf(OperatorGroup::Aggregate)},
                                    {"Matrix multiplication", colourOf(OperatorGroup::Transform)},
                                    {"Other operators", colourOf(OperatorGroup::Other)}};
    if (comparison.workload.task == "minibatch" || comparison.temporal) {
        legend.push_back({"Sampling and loading", colourOf(OperatorGroup::Loading)});
    }
    return legend;
}

std::string_view taskLabel(std::string_view task, bool temporal)
{
    if (task == "bfs" || (temporal && task == "train")) {
        return task == "bfs" ? "breadth-first search" : "training epoch";
    }
    return task == "infer" ? "inference" : (task == "train" ? "training step" : "epoch of mini-batches");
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

Axis degreeAxis(const GraphSummary& graph)
{
    Axis axis{.title = "In-degree of the node (logarithmic bins)",
              .low = -0.5,
              .high = static_cast<double>(graph.degrees.size()) - 0.5};
    for (std::size_t band = 0; band < graph.degrees.size(); ++band) {
        if (graph.degrees.size() <= 10 || band % 2 == 1) {
            axis.ticks.push_back({static_cast<double>(band), formatCount(graph.degrees[band].lowest)});
        }
    }
    return axis;
}

std::string bandText(const DegreeBand& band)
{
    return formatCount(band.lowest) + (band.highest > band.lowest ? " to " + formatCount(band.highest) : "");
}

std::string variantNameOf(const Run& run)
{
    const std::optional<Variant> variant = namingVariantOf(run);
    if (!variant) {
        return run.variant;
    }
    const ModelChange& change = variant->modelChange();
    return variant->label().empty()
               ? variant->withModel({std::filesystem::path(change.model).filename().string(), change.settings}).text()
               : variant->label();
}

std::string titleOf(const Run& run)
{
    return (hasLabel(run) ? "" : letterOf(run.slot) + " · ") + variantNameOf(run) +
           (run.isPinned() ? " (" + run.pinnedFrom + ")" : "");
}

std::string shortNameOf(const Run& run)
{
    return hasLabel(run) ? variantNameOf(run) : letterOf(run.slot);
}

std::string modelText(const std::string& name, const std::map<std::string, double>& settings)
{
    std::vector<std::string> parts;
    for (const auto& [setting, value] : settings) {
        if (value != 0) {
            parts.push_back(std::format("{} {}", setting, value));
        }
    }
    return name + (parts.empty() ? "" : " (" + joined(parts, ", ") + ")");
}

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

std::string traceText(const Comparison& comparison)
{
    const Run& first = comparison.runs.front();
    if (std::ranges::count(comparison.runs, true, &Run::imported) > 1) {
        return "imported traces";
    }
    const std::int64_t steps = first.trace ? std::ssize(first.trace->steps) : 0;
    const std::string device = first.instructionSet.empty() ? "the CPU" : first.instructionSet;
    return std::format("an imported trace{} on {}", steps > 0 ? " of " + formatCount(steps, "step") : "", device);
}

std::string workloadText(const Comparison& comparison)
{
    if (comparison.imported()) {
        return traceText(comparison);
    }
    if (const Workload& workload = comparison.workload; workload.task == "bfs") {
        return std::format("{} from {}", taskLabel(workload.task),
                           workload.source.empty() ? "seeded sources" : "node " + workload.source);
    }
    return std::format(
        "{}, {}", modelText(comparison.modelName, comparison.workload.settings),
        std::string(taskLabel(comparison.workload.task, comparison.temporal)) +
            (comparison.workload.events > 0
                 ? " on the first " +
                       formatCount(std::min(comparison.workload.events, comparison.graph.events), "event")
                 : ""));
}

std::string fanoutsText(const Workload& workload)
{
    std::vector<std::string> numbers;
    std::ranges::transform(workload.fanouts, std::back_inserter(numbers),
                           [](int fanout) { return std::to_string(fanout); });
    return joined(numbers, ",");
}

std::string graphText(const GraphSummary& graph)
{
    return std::format("{}: {}, {}", graph.title, formatCount(graph.nodes, "node"), formatCount(graph.edges, "edge"));
}

std::string machineText(const Comparison& comparison)
{
    return std::format("{} on {}{}", formatCount(comparison.workload.threads, "thread"), comparison.machine.processor,
                       comparison.machine.gpu.empty() ? "" : ", and " + comparison.machine.gpu);
}

std::string titleOf(const Comparison& comparison)
{
    if (!comparison.title.empty() || comparison.imported()) {
        return comparison.title.empty() ? comparison.graph.title : comparison.title;
    }
    return std::format("{} on {}", comparison.workload.task == "bfs" ? "Search" : comparison.modelName,
                       comparison.graph.title);
}

std::string roundsText(const Comparison& comparison)
{
    if (comparison.imported()) {
        return "Imported, and unpaired";
    }
    std::optional<double> noise;
    for (const Run& run : comparison.runs) {
        noise = std::max(noise, run.metrics.value(metric::noise));
    }
    return formatCount(comparison.rounds, "interleaved round") + (noise ? ", noise up to ±" + formatShare(*noise) : "");
}

std::vector<std::string> notesOf(const Comparison& comparison)
{
    std::vector<std::string> notes;
    if (comparison.cutShort) {
        notes.emplace_back(
            "This comparison was cut short. It holds only the rounds, epochs and trials that had finished.");
    }
    for (const Run& run : comparison.runs) {
        if (const std::optional<OtherModel>& other = run.otherModel; other && !run.isPinned()) {
            notes.push_back(std::format("{} runs another model, {}, and is checked against that model's own reference. "
                                        "Its speed-up compares two different computations.",
                                        titleOf(run), modelText(other->name, other->settings)));
        }
        if (!run.divergence.empty()) {
            notes.push_back(titleOf(run) + ". " + run.divergence);
        }
        if (const Cell check = checkCell(run); check.tone == Tone::Bad) {
            notes.push_back(std::format("{} {}. {}", titleOf(run),
                                        run.failure.empty() ? "failed its check" : "did not run", check.tip));
        }
        if (const std::optional<double> change = run.metrics.value(metric::resultError)) {
            notes.push_back(std::format("{} changes results: its output lies {} from the exact one.", titleOf(run),
                                        formatShare(*change)));
        }
        for (const std::string& note : run.notes) {
            const auto hasIt = [&](const Run& other) { return std::ranges::count(other.notes, note) > 0; };
            if (comparison.runs.size() == 1 || !std::ranges::all_of(comparison.runs, hasIt)) {
                notes.push_back(titleOf(run) + ". " + note);
            } else if (&run == &comparison.runs.front()) {
                notes.push_back("Every variant. " + note);
            }
        }
    }
    for (const auto* list : {&comparison.graph.warnings, &comparison.notes, &comparison.graph.assumptions}) {
        notes.insert(notes.end(), list->begin(), list->end());
    }
    return notes;
}

SourceLine sourceLineOf(const Comparison& comparison, const Run& run, const OperatorRecord& op)
{
    const std::string& source = run.otherModel ? run.otherModel->source : comparison.modelSource;
    const auto& moduleLines = run.otherModel ? run.otherModel->moduleLines : comparison.moduleLines;
    const int line = (op.forward >= 0 ? run.operators[op.forward] : op).line;
    const std::vector<std::string_view> lines = split(source, '\n');
    if (line <= 0 || line > std::ssize(lines)) {
        return {};
    }
    SourceLine found{line, std::string(trimmed(lines[line - 1]))};
    // A translation has each line's place in the module as a comment.
    if (const std::size_t comment = found.text.find("# ");
        source.starts_with("# The PyTorch module ") && comment != std::string::npos) {
        found.modulePlace = found.text.substr(comment + 2);
        found.moduleText = moduleLines.contains(found.modulePlace) ? moduleLines.at(found.modulePlace) : "";
    }
    return found;
}

} // namespace gnnscope
