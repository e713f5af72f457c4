#include "app/views/labels.h"

#include "engine/optimizations/variant.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/text.h"

#include <array>
#include <filesystem>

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

} // namespace gnnscope
