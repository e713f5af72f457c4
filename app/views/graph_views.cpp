#include "app/views/cells.h"
#include "app/views/labels.h"
#include "app/views/views.h"
#include "support/quantities.h"

#include <algorithm>
#include <format>

namespace gnnscope {

Chart view::adjacency(const Comparison& comparison, const Focus& /*focus*/)
{
    Pictures pictures;
    Table table{.columns = {{"Variant", false}, metricColumn(metric::edgeSpan, "Mean edge span (rows)")}};
    for (const Run& run : comparison.runs) {
        if (run.adjacency.side > 0) {
            pictures.pictures.push_back({titleOf(run), colourOf(run.slot), run.adjacency});
            table.rows.push_back({{{titleOf(run)}, metricCell(run.metrics, metric::edgeSpan)}});
        }
    }
    return {.title = "Adjacency, as each variant sees it",
            .sources = {Source::Counted},
            .note = "Each dot is an edge, from the node of its column to the node of its row. Edges near the diagonal "
                    "read feature vectors that lie close together in memory, which caches reward.",
            .drawing = pictures,
            .table = table,
            .whyEmpty = pictures.pictures.empty() ? "No variant has run on the whole graph." : ""};
}

Chart view::degrees(const Comparison& comparison, const Focus& /*focus*/)
{
    constexpr Colour nodeColour = 0x5b4a9b;
    constexpr Colour edgeColour = 0xe69f00;
    const GraphSummary& graph = comparison.graph;
    const auto share = [](std::int64_t part, std::int64_t whole) {
        return static_cast<double>(part) / static_cast<double>(std::max<std::int64_t>(whole, 1));
    };
    Lines lines{.across = degreeAxis(graph), .lines = {{.colour = nodeColour}, {.colour = edgeColour}}};
    Table table{.columns = {{"In-degree"}, {"Nodes"}, {"Share of nodes"}, {"Edges"}, {"Share of edges"}}};
    double highest = 0;
    for (const DegreeBand& band : graph.degrees) {
        const auto position = static_cast<double>(table.rows.size());
        const double nodes = share(band.nodes, graph.nodes);
        const double edges = share(band.edges, graph.edges);
        lines.lines[0].points.emplace_back(position, nodes);
        lines.lines[1].points.emplace_back(position, edges);
        highest = std::max({highest, nodes, edges});
        table.rows.push_back({{{bandText(band)},
                               {formatCount(band.nodes)},
                               {formatShare(nodes)},
                               {formatCount(band.edges)},
                               {formatShare(edges)}}});
    }
    lines.up = linearAxis("Share", 0, highest * 1.1, "%", 100);
    return {.title = "Degree distribution",
            .sources = {Source::Counted},
            .note = "If the curve of the edges lies far to the right of that of the nodes, a few hubs receive most of "
                    "the messages.",
            .legend = {{"Nodes of that degree", nodeColour}, {"Edges into those nodes", edgeColour}},
            .drawing = lines,
            .table = table};
}

Chart view::graphFacts(const Comparison& comparison, const Focus& /*focus*/)
{
    return {.title = "The graph", .sources = {Source::Counted}, .table = graphFactsTable(comparison.graph)};
}

Table graphFactsTable(const GraphSummary& graph)
{
    Table table{.columns = {{graph.title, false}, {graph.format}}};
    const auto add = [&](std::string label, std::string value) {
        table.rows.push_back({{{std::move(label)}, {std::move(value)}}});
    };
    add("Nodes", formatCount(graph.nodes));
    add("Edges", formatCount(graph.edges));
    add("Distinct edges", formatCount(graph.distinctEdges));
    add("Self loops", formatCount(graph.selfLoops));
    add("Isolated nodes", formatCount(graph.isolatedNodes));
    add("Largest in-degree", formatCount(graph.largestInDegree));
    add("Every edge has a reverse", graph.symmetric ? "yes" : "no");
    add("Weighted", graph.weighted ? "yes" : "no");
    add(graph.nodeTypes.size() > 1 ? "Most features of a node" : "Node features", formatCount(graph.nodeFeatures));
    add("Classes", formatCount(graph.classes));
    const auto addIf = [&](bool applies, std::string label, std::int64_t count) {
        if (applies) {
            add(std::move(label), formatCount(count));
        }
    };
    addIf(!graph.nodeTypes.empty(), "Node types", std::ssize(graph.nodeTypes));
    addIf(!graph.nodeTypes.empty(), "Edge types", std::ssize(graph.edgeTypes));
    addIf(graph.edgeFeatures > 0, "Edge features", graph.edgeFeatures);
    addIf(graph.inputWidth != graph.nodeFeatures, "Length of a feature vector", graph.inputWidth);
    addIf(graph.targets > 0, "Numeric targets", graph.targets);
    addIf(graph.graphs > 1, "Graphs", graph.graphs);
    addIf(graph.events > 0, "Events", graph.events);
    if (graph.events > 0) {
        add("First time", graph.firstTime);
        add("Last time", graph.lastTime);
    }
    if (graph.split.size() == 3) {
        add("Training, validation, test", std::format("{} / {} / {}", formatCount(graph.split[0]),
                                                      formatCount(graph.split[1]), formatCount(graph.split[2])));
    }
    return table;
}

} // namespace gnnscope
