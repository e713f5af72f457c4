#include "app/views/pinning.h"

#include "app/views/descriptions.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

/// What a reader must know to see why the times differ.
std::string originText(const Comparison& origin, const Comparison& beside)
{
    std::vector<std::string> differences;
    const auto addIf = [&](bool differs, std::string text) {
        if (differs) {
            differences.push_back(std::move(text));
        }
    };
    if (origin.workload.graph.name.empty()) {
        return "a trace";
    }
    const bool sameSize = origin.graph.nodes == beside.graph.nodes && origin.graph.edges == beside.graph.edges;
    addIf(origin.graph.title != beside.graph.title, origin.graph.title);
    addIf(origin.graph.title == beside.graph.title && !sameSize,
          formatLarge(static_cast<double>(origin.graph.edges)) + " edges");
    addIf(origin.modelName != beside.modelName || origin.workload.settings != beside.workload.settings,
          origin.modelName != beside.modelName ? origin.modelName
                                               : modelText(origin.modelName, origin.workload.settings));
    addIf(origin.workload.task != beside.workload.task, std::string(taskLabel(origin.workload.task, origin.temporal)));
    addIf(origin.machine.processor != beside.machine.processor, origin.machine.processor);
    addIf(origin.workload.threads != beside.workload.threads, formatCount(origin.workload.threads, "thread"));
    addIf(origin.origin != beside.origin && !origin.origin.empty(), origin.origin);
    return differences.empty() ? std::format("comparison {}", origin.id) : joined(differences, ", ");
}

} // namespace

Pin::Pin(const Comparison& from, std::size_t index) : origin(from), run(from.runs.at(index))
{
    origin.runs.clear();
    run.speedup.reset();
    run.samplesMs.clear();
    run.clonedFrom = -1;
    run.metrics.byKey.erase(std::string(metric::breakEven.key));
    // These are drawn against the comparison's own graph.
    run.bands.clear();
}

void addPinned(Comparison& comparison, const Pin& pin)
{
    Run run = pin.run;
    run.pinnedFrom = originText(pin.origin, comparison);
    if (!run.otherModel && pin.origin.modelSource != comparison.modelSource) {
        run.otherModel = {pin.origin.modelName, pin.origin.modelSource, pin.origin.workload.settings,
                          pin.origin.moduleLines};
    }
    for (int slot = 0; std::ranges::count(comparison.runs, run.slot, &Run::slot) > 0; ++slot) {
        run.slot = slot;
    }
    comparison.runs.push_back(std::move(run));
}

Comparison withoutPinned(Comparison comparison)
{
    comparison.runs.resize(ownRunCount(comparison));
    return comparison;
}

std::size_t ownRunCount(const Comparison& comparison)
{
    return std::ranges::find_if(comparison.runs, &Run::isPinned) - comparison.runs.begin();
}

} // namespace gnnscope
