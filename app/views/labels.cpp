#include "app/views/labels.h"

#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <format>

namespace gnnscope {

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
    std::vector<LegendEntry> legend{{"Aggregate", colourOf(OperatorGroup::Aggregate)},
                                    {"Transform", colourOf(OperatorGroup::Transform)},
                                    {"Other", colourOf(OperatorGroup::Other)}};
    if (comparison.workload.task == "minibatch" || comparison.temporal) {
        legend.push_back({"Sample and gather", colourOf(OperatorGroup::Loading)});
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
    Axis axis{.title = "In-degree (edges), in bands that double",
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

std::string titleOf(const Run& run)
{
    return letterOf(run.slot) + " · " + run.variant;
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
    return {formatRatio(ratio) + ", inconclusive", Tone::Quiet, "More rounds would be needed to tell."};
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

std::string workloadText(const Comparison& comparison)
{
    if (comparison.imported()) {
        return "imported traces";
    }
    if (const Workload& workload = comparison.workload; workload.task == "bfs") {
        return std::format("{} from {}", taskLabel(workload.task),
                           workload.source.empty() ? "seeded sources" : "node " + workload.source);
    }
    std::vector<std::string> settings;
    for (const auto& [name, value] : comparison.workload.settings) {
        if (value != 0) {
            settings.push_back(std::format("{} {}", name, value));
        }
    }
    return std::format(
        "{}{}, {}", comparison.modelName, settings.empty() ? "" : " (" + joined(settings, ", ") + ")",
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
        std::ranges::transform(run.notes, std::back_inserter(notes),
                               [&](const std::string& note) { return titleOf(run) + ". " + note; });
    }
    for (const auto* list : {&comparison.graph.warnings, &comparison.notes, &comparison.graph.assumptions}) {
        notes.insert(notes.end(), list->begin(), list->end());
    }
    return notes;
}

std::string moduleLineOf(const Comparison& comparison, const OperatorRecord& op)
{
    if (!comparison.modelSource.starts_with("# The PyTorch module ") || op.line <= 0) {
        return "";
    }
    const std::vector<std::string_view> lines = split(comparison.modelSource, '\n');
    const std::string_view line = op.line <= std::ssize(lines) ? lines[op.line - 1] : "";
    const std::size_t comment = line.find("# ");
    return comment == std::string_view::npos ? "" : std::string(line.substr(comment + 2));
}

} // namespace gnnscope
