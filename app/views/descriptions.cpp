#include "app/views/descriptions.h"

#include "app/views/cells.h"
#include "app/views/labels.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {

std::string_view taskLabel(std::string_view task, bool temporal)
{
    if (task == "bfs" || (temporal && task == "train")) {
        return task == "bfs" ? "breadth-first search" : "training epoch";
    }
    return task == "infer" ? "inference" : (task == "train" ? "training step" : "epoch of mini-batches");
}

std::string fanoutsText(const Workload& workload)
{
    std::vector<std::string> numbers;
    std::ranges::transform(workload.fanouts, std::back_inserter(numbers),
                           [](int fanout) { return std::to_string(fanout); });
    return joined(numbers, ",");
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
