#include "app/views/machine_views.h"

#include "app/views/cells.h"
#include "app/views/descriptions.h"
#include "app/views/labels.h"
#include "app/views/repeat_command.h"
#include "support/quantities.h"

#include <algorithm>
#include <filesystem>
#include <format>

namespace gnnscope {
namespace {

std::string ownerOf(const Comparison& comparison)
{
    const std::string host = comparison.host.substr(comparison.host.find('@') + 1);
    if (comparison.origin.empty()) {
        return host.empty() ? "this workspace" : host;
    }
    return comparison.origin + (host.empty() ? "" : " on " + host);
}

/// Paths and thread counts differ from machine to machine, and do not make it another experiment.
std::string experimentOf(const Comparison& comparison)
{
    Comparison bare{.workload = comparison.workload};
    bare.workload.threads = 0;
    bare.workload.model = comparison.modelSource;
    GraphChoice& graph = bare.workload.graph;
    std::vector paths{&graph.name, &bare.workload.weightsFile};
    std::ranges::copy(graph.sideFiles(), std::back_inserter(paths));
    for (std::string* path : paths) {
        *path = std::filesystem::path(*path).filename().string();
    }
    std::ranges::for_each(comparison.runs, [&](const Run& run) { bare.runs.push_back({.variant = run.variant}); });
    return std::format("{} {} {}", repeatCommand(bare), comparison.graph.nodes, comparison.graph.edges);
}

} // namespace

std::vector<std::vector<Comparison>> sharedExperiments(const std::vector<Comparison>& oldestFirst)
{
    std::map<std::string, std::map<std::string, const Comparison*>> latest;
    for (const Comparison& comparison : oldestFirst) {
        if (!comparison.imported()) {
            latest[experimentOf(comparison)][ownerOf(comparison) + comparison.machine.processor] = &comparison;
        }
    }
    std::vector<std::vector<Comparison>> groups;
    for (const auto& [experiment, byMachine] : latest) {
        if (byMachine.size() > 1) {
            std::ranges::transform(byMachine, std::back_inserter(groups.emplace_back()),
                                   [](const auto& entry) { return *entry.second; });
        }
    }
    return groups;
}

Chart view::acrossMachines(std::span<const Comparison> group)
{
    Chart chart{.title = "Across machines",
                .sources = {Source::Measured},
                .note = workloadText(group.front()) +
                        ". Speed-ups are paired within a machine. Times from different machines are not."};
    chart.table.columns = {{"From", false}, {"Machine", false}, {"Variant", false},
                           {"Time"},        {"Speed-up"},       {"95% interval"}};
    Bars bars{.reference = 1};
    double longest = 1;
    for (const Comparison& comparison : group) {
        for (const Run& run : comparison.runs) {
            const bool isBaseline = &run == comparison.runs.data();
            chart.table.rows.push_back({{{ownerOf(comparison)},
                                         {machineText(comparison)},
                                         {titleOf(run)},
                                         metricCell(run.metrics, metric::medianTime),
                                         speedupCell(comparison, run),
                                         {isBaseline ? "" : intervalText(run)}}});
            if (const std::optional<Speedup>& speedup = run.speedup; speedup && !isBaseline) {
                bars.bars.push_back({ownerOf(comparison) + ": " + variantNameOf(run),
                                     {{speedup->median, colourOf(run.slot), machineText(comparison)}},
                                     formatRatio(speedup->median),
                                     speedup->interval});
                longest = std::max(longest, speedup->interval ? speedup->interval->high : speedup->median);
            }
        }
    }
    bars.axis = linearAxis("Speed-up over " + variantNameOf(group.front().runs.front()), 0, longest * labelRoom, "×");
    if (!bars.bars.empty()) {
        chart.drawing = bars;
    }
    return chart;
}

} // namespace gnnscope
