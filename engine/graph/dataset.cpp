#include "engine/graph/dataset.h"

#include "profiling/machine.h"
#include "support/errors.h"
#include "support/quantities.h"

#include <cmath>
#include <format>

namespace gnnscope {

double Time::since(const Time& earlier) const
{
    std::int64_t apart = 0;
    return __builtin_sub_overflow(whole, earlier.whole, &apart)
               ? value() - earlier.value()
               : static_cast<double>(apart) + (fraction - earlier.fraction);
}

std::string Time::text() const
{
    std::string digits = std::format("{:.9f}", std::min(std::abs(fraction), 0.999999999)).substr(1);
    digits.erase(digits.find_last_not_of('0') + 1);
    return std::format("{}{}{}", whole == 0 && fraction < 0 ? "-" : "", whole, digits == "." ? "" : digits);
}

Graph membersOf(const Dataset& dataset, std::span<const NodeId> positionOf)
{
    EdgeList edges{.nodes = std::max(dataset.graph.nodeCount(), dataset.graphs)};
    for (NodeId node = 0; node < std::min(dataset.graph.nodeCount(), dataset.sampling.targets); ++node) {
        edges.add(positionOf.empty() ? node : positionOf[node], dataset.graphOf.empty() ? 0 : dataset.graphOf[node]);
    }
    return buildGraph(edges);
}

std::map<std::string, int> nodeAttributeWidths(const Dataset& dataset)
{
    std::map<std::string, int> widths;
    for (const Attribute& attribute : dataset.attributes) {
        if (attribute.ofEdges || attribute.shape.empty() || attribute.shape.front() != dataset.graph.nodeCount()) {
            continue;
        }
        std::int64_t width = 1;
        for (const std::int64_t extent : std::span(attribute.shape).subspan(1)) {
            width *= extent;
        }
        if (width > 0 && width <= widestRow) {
            widths.emplace(attribute.name, width);
        }
    }
    return widths;
}

void requireMemory(std::string_view what, double bytes, std::string_view remedy)
{
    // Asking the system takes longer than reading a small file.
    constexpr double surelyFree = 16 << 20;
    if (bytes <= surelyFree) {
        return;
    }
    if (const auto available = static_cast<double>(availableMemoryBytes()); bytes > available) {
        throw TooLarge(std::format("{} would need about {} of memory, and {} is free. {}", what, formatBytes(bytes),
                                   formatBytes(available),
                                   remedy.empty() ? "Use a smaller graph, or a machine with more memory" : remedy));
    }
}

} // namespace gnnscope
