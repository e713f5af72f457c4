#include "app/views/views.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <functional>
#include <numeric>

namespace gnnscope {
namespace {

/// The largest edge types, largest first.
std::vector<EdgeTypeSummary> largestEdgeTypes(const GraphSummary& graph, std::size_t most)
{
    std::vector<EdgeTypeSummary> types = graph.edgeTypes;
    std::ranges::stable_sort(types, std::greater(), &EdgeTypeSummary::edges);
    types.resize(std::min(types.size(), most));
    return types;
}

std::string restOfEdgeTypes(const GraphSummary& graph, const std::vector<EdgeTypeSummary>& shown)
{
    const std::int64_t edges = std::transform_reduce(shown.begin(), shown.end(), std::int64_t{0}, std::plus(),
                                                     std::mem_fn(&EdgeTypeSummary::edges));
    return std::format("{} with {}", formatCount(std::ssize(graph.edgeTypes) - std::ssize(shown), "smaller edge type"),
                       formatCount(graph.edges - edges, "edge"));
}

std::string contentsOf(const NodeTypeSummary& type)
{
    std::vector<std::string> parts{formatCount(type.nodes, "node"),
                                   type.features > 0 ? formatCount(type.features, "feature") : "no features"};
    if (type.classes > 0) {
        parts.push_back(formatCount(type.classes, "class"));
    }
    if (type.targets > 0) {
        parts.push_back(formatCount(type.targets, "numeric target"));
    }
    return joined(parts, ", ");
}

std::string boxTextOf(const std::string& name, std::size_t longestName, std::int64_t count, std::string_view of)
{
    return std::format("{}: {} {}{}", shortened(name, longestName), formatLarge(static_cast<double>(count)), of,
                       count == 1 ? "" : "s");
}

/// A column of the node types at one end of those edge types, each with a line to its relations.
void addEndsOfSchema(const GraphSummary& graph, const std::vector<EdgeTypeSummary>& shown, bool ofSources,
                     const std::function<double(double)>& heightOfRow, Sketch& sketch)
{
    constexpr Colour nodeColour = 0x5b4a9b;
    constexpr double width = 0.22;
    const auto endOf = ofSources ? &EdgeTypeSummary::source : &EdgeTypeSummary::target;
    std::vector<int> ends(shown.size());
    std::ranges::transform(shown, ends.begin(), endOf);
    std::ranges::sort(ends);
    ends.erase(std::ranges::unique(ends).begin(), ends.end());
    const double middle = ofSources ? width / 2 : 1 - (width / 2);
    const double rowsEach = static_cast<double>(shown.size()) / static_cast<double>(ends.size());
    for (std::size_t place = 0; place < ends.size(); ++place) {
        const NodeTypeSummary& type = graph.nodeTypes.at(ends[place]);
        const double height = heightOfRow(((static_cast<double>(place) + 0.5) * rowsEach) - 0.5);
        sketch.shapes.push_back({.centre = {middle, height},
                                 .size = {width, sketch.shapes.front().size.y},
                                 .colour = nodeColour,
                                 .text = boxTextOf(type.name, 14, type.nodes, "node"),
                                 .tip = std::format("{}: {}", type.name, contentsOf(type))});
        for (std::size_t row = 0; row < shown.size(); ++row) {
            if (shown[row].*endOf == ends[place]) {
                const Sketch::Shape& relation = sketch.shapes[row];
                const double side = ofSources ? -0.5 : 0.5;
                sketch.links.push_back({{middle - (side * width), height},
                                        {relation.centre.x + (side * relation.size.x), relation.centre.y}});
            }
        }
    }
    sketch.captions.push_back({{middle, 0}, ofSources ? "Source node type" : "Target node type"});
}

Table schemaTable(const GraphSummary& graph)
{
    Table table{.columns = {{"Type", false}, {"Nodes"}, {"Edges"}, {"Features"}}};
    for (const NodeTypeSummary& type : graph.nodeTypes) {
        table.rows.push_back({{{type.name}, {formatCount(type.nodes)}, {}, {formatCount(type.features)}}});
    }
    for (const EdgeTypeSummary& type : graph.edgeTypes) {
        table.rows.push_back({{{graph.nameOf(type)}, {}, {formatCount(type.edges)}, {formatCount(type.features)}}});
    }
    return table;
}

} // namespace

Chart view::schema(const Comparison& comparison, const Focus& /*focus*/)
{
    return schemaChart(comparison.graph);
}

Chart schemaChart(const GraphSummary& graph)
{
    constexpr std::size_t mostRows = 12;
    constexpr int rowPixels = 26;
    constexpr Colour relationColour = 0xe69f00;
    Chart chart{.title = "Schema",
                .sources = {Source::Counted},
                .note = "Each row is an edge type, with its number of edges. Its messages go from the node type on the "
                        "left to the one on the right."};
    const std::vector<EdgeTypeSummary> shown = largestEdgeTypes(graph, mostRows);
    if (shown.empty()) {
        chart.whyEmpty = "The graph has no edge types.";
        return chart;
    }
    const bool showsAll = shown.size() == graph.edgeTypes.size();
    const double rows = static_cast<double>(shown.size()) + (showsAll ? 0.5 : 1.2);
    const auto heightOfRow = [rows](double row) { return (row + 1) / rows; };
    Sketch sketch{.captions = {{{0.5, 0}, "Relation"}}, .leastHeight = static_cast<int>((rows + 1) * rowPixels)};
    for (const EdgeTypeSummary& type : shown) {
        sketch.shapes.push_back({.centre = {0.5, heightOfRow(static_cast<double>(sketch.shapes.size()))},
                                 .size = {0.38, 0.8 / std::max(rows, 6.0)},
                                 .colour = relationColour,
                                 .hollow = true,
                                 .text = boxTextOf(type.relation, 30, type.edges, "edge"),
                                 .tip = std::format("{}: {}", graph.nameOf(type), formatCount(type.edges, "edge"))});
    }
    addEndsOfSchema(graph, shown, true, heightOfRow, sketch);
    addEndsOfSchema(graph, shown, false, heightOfRow, sketch);
    if (!showsAll) {
        sketch.captions.push_back({{0.5, 1}, "and " + restOfEdgeTypes(graph, shown)});
    }
    chart.drawing = sketch;
    chart.table = schemaTable(graph);
    return chart;
}

std::vector<std::string> schemaLines(const GraphSummary& graph)
{
    constexpr std::size_t mostLines = 20;
    std::vector<std::string> lines;
    for (const NodeTypeSummary& type : std::span(graph.nodeTypes).first(std::min(graph.nodeTypes.size(), mostLines))) {
        lines.push_back(std::format("[{}] {}", type.name, contentsOf(type)));
    }
    const std::vector<EdgeTypeSummary> shown = largestEdgeTypes(graph, mostLines);
    std::size_t sourceWidth = 0;
    std::size_t relationWidth = 0;
    for (const EdgeTypeSummary& type : shown) {
        sourceWidth = std::max(sourceWidth, graph.nodeTypes.at(type.source).name.size() + 2);
        relationWidth = std::max(relationWidth, type.relation.size() + formatCount(type.edges, "edge").size() + 4);
    }
    for (const EdgeTypeSummary& type : shown) {
        lines.push_back(std::format("{:>{}} --{:-<{}}--> [{}]", "[" + graph.nodeTypes.at(type.source).name + "]",
                                    sourceWidth,
                                    std::format(" {}: {} ", type.relation, formatCount(type.edges, "edge")),
                                    relationWidth, graph.nodeTypes.at(type.target).name));
    }
    if (shown.size() < graph.edgeTypes.size()) {
        lines.push_back(std::format("There are {} too. --json lists all.", restOfEdgeTypes(graph, shown)));
    }
    return lines;
}

} // namespace gnnscope
