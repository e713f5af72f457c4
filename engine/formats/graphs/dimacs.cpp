// A line's first letter says what it is: c a comment, p the sizes, a a directed arc, e an undirected edge, and n
// something about a node.
#include "engine/formats/graphs/readers.h"
#include "engine/formats/text/table.h"
#include "support/text.h"

#include <format>

namespace gnnscope {
namespace {

void addEdge(const Fields& row, TextTable& table, EdgeList& edges)
{
    // An arc of a flow problem has a lower bound, a capacity and a cost. The last is its weight.
    const bool weighted = edges.count() == 0 ? row.size() > 3 : !edges.weights.empty();
    if (!weighted || row.size() != 6) {
        table.requireFields(row, weighted ? 4 : 3,
                            weighted ? "a letter, two nodes and a weight" : "a letter and two nodes");
    }
    edges.add(static_cast<NodeId>(table.wholeNumberIn(row[1], 1, edges.nodes, "node")) - 1,
              static_cast<NodeId>(table.wholeNumberIn(row[2], 1, edges.nodes, "node")) - 1);
    if (weighted) {
        edges.weights.push_back(table.finiteNumber(row.back(), "weight"));
    }
}

} // namespace

Dataset readDimacs(GraphReading& reading)
{
    TextTable table(reading.file);
    Dataset dataset{.format = "DIMACS", .ids = {.first = 1}};
    EdgeList edges;
    std::int64_t declared = 0;
    std::string kindOfEdges;
    Fields row;
    while (const std::optional<std::string_view> line = table.lines().next()) {
        const std::string kind = lowercase(trimmed(*line).substr(0, 1));
        if (kind.empty() || isOneOf(kind, "c n # %")) {
            continue;
        }
        splitFields(*line, blanks, row);
        if (kind == "p" && edges.nodes == 0) {
            table.requireFields(row, 4, "p, the problem, and the numbers of nodes and edges");
            edges.nodes = static_cast<NodeId>(table.wholeNumberIn(row[2], 1, mostNodes, "number of nodes"));
            declared = table.wholeNumberIn(row[3], 0, INT64_MAX, "number of edges");
            continue;
        }
        if (edges.nodes == 0 || !isOneOf(kind, kindOfEdges.empty() ? "a e" : kindOfEdges)) {
            throw table.error(std::format("expected {}, but found {}",
                                          edges.nodes == 0 ? "a line such as 'p sp 4 5'" : "an edge", inQuotes(*line)));
        }
        if (edges.count() == declared) {
            throw table.error(std::format("{} edges declared, but there are more", declared));
        }
        kindOfEdges = kind;
        addEdge(row, table, edges);
        requireRoomFor(reading.file, edges.count(), edges.count() - 1);
    }
    if (edges.count() != declared) {
        throw table.error(std::format("{} edges declared, {} found", declared, edges.count()));
    }
    declaredNodes(reading.file, edges.nodes, edges.count());
    dataset.graph = reading.build(edges);
    if (kindOfEdges == "e") {
        dataset.graph = symmetrised(dataset.graph);
        dataset.assumptions.emplace_back("Lines with e are undirected, so each edge gets a reverse if it has none.");
    }
    return dataset;
}

} // namespace gnnscope
