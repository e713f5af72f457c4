// The Open Graph Benchmark's raw/ folder: tables without headers, with the graphs end to end and ids that restart in
// each. split/NAME/ lists the nodes or graphs of each part.
#include "engine/formats/graphs/readers.h"
#include "engine/formats/labels.h"
#include "engine/formats/text/columns.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <numeric>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

EdgeList readEdges(GraphReading& reading, Dataset& dataset)
{
    const Location& sizes = reading.part("num-edge-list.csv", "OGB");
    const auto nodeCounts =
        readWholeNumbers(reading.part("num-node-list.csv", "OGB"), 1, 0, mostNodes, "number of nodes");
    const auto edgeCounts = readWholeNumbers(sizes, 1, 0, mostEdges, "number of edges");
    if (edgeCounts.size() != nodeCounts.size()) {
        throw sizes.error(std::format("it lists {}, but num-node-list.csv lists {}",
                                      formatCount(std::ssize(edgeCounts), "graph"), nodeCounts.size()));
    }
    const EdgeIndex declared = std::reduce(edgeCounts.begin(), edgeCounts.end());
    const NodeId nodes = declaredNodes(reading.file, std::reduce(nodeCounts.begin(), nodeCounts.end()), mostEdges);

    TextTable table(reading.part("edge.csv", "OGB"));
    EdgeList edges;
    NodeId first = 0;
    for (std::size_t graph = 0; graph < nodeCounts.size(); first += static_cast<NodeId>(nodeCounts[graph++])) {
        for (EdgeIndex left = edgeCounts[graph]; left > 0; --left) {
            const Fields* row = table.next();
            if (row == nullptr) {
                throw table.error(std::format("{} edges declared, {} found", declared, edges.count()));
            }
            table.requireFields(*row, 2, "two nodes");
            edges.add(first + static_cast<NodeId>(table.wholeNumberIn(row->front(), 0, nodeCounts[graph] - 1, "node")),
                      first + static_cast<NodeId>(table.wholeNumberIn(row->back(), 0, nodeCounts[graph] - 1, "node")));
            requireRoomFor(reading.file, edges.count(), edges.count() - 1);
        }
    }
    if (table.next() != nullptr) {
        throw table.error(std::format("{} edges declared, but there are more", declared));
    }
    edges.nodes = declaredNodes(reading.file, nodes, edges.count());
    dataset.graphs = static_cast<int>(nodeCounts.size());
    for (int graph = 0; graph < dataset.graphs && dataset.graphs > 1; ++graph) {
        dataset.graphOf.insert(dataset.graphOf.end(), nodeCounts[graph], graph);
    }
    return edges;
}

void readSplit(GraphReading& reading, Labels& labels, std::int64_t count, Dataset& dataset)
{
    const std::vector<Location> files = filesInUncle(reading.file, "split");
    const Location* training = findFile(files, "train.csv");
    if (training == nullptr) {
        if (!files.empty()) {
            dataset.warnings.emplace_back("The split is not used: it divides links, and has no train.csv.");
        }
        return;
    }
    const fs::path folder = fs::path(training->text()).parent_path();
    dataset.assumptions.push_back(
        std::format("The split is the data's own, {}.", inQuotes(folder.filename().string())));
    labels.split.resize(count);
    for (const Location& file : files) {
        const std::optional<Part> part = partNamed(fs::path(file.plainName()).stem().string());
        if (part && fs::path(file.text()).parent_path() == folder) {
            reading.used.push_back(file.path);
            for (const std::int64_t item : readWholeNumbers(file, 1, 0, count - 1, "index")) {
                labels.split[item] = *part;
            }
        }
    }
}

} // namespace

Dataset readOgb(GraphReading& reading)
{
    Dataset dataset{.format = "OGB"};
    EdgeList edges = readEdges(reading, dataset);
    if (const Location* file = reading.optionalPart("node-feat.csv")) {
        dataset.features = readNumbers(*file, edges.nodes, "node");
    }
    if (const Location* file = reading.optionalPart("edge-feat.csv")) {
        dataset.edgeFeatures = readNumbers(*file, edges.count(), "edge");
        edges.numberRows();
    }
    if (const Location* file = reading.optionalPart("edge_weight.csv")) {
        FloatTable weights = readNumbers(*file, edges.count(), "edge");
        edges.weights = weights.width == 1 ? std::move(weights.values) : std::vector<float>();
    }
    if (const Location* file = reading.optionalPart("node-label.csv")) {
        dataset.nodeLabels = labelsFrom(readNumbers(*file, edges.nodes, "node", Missing::Allowed));
    }
    if (const Location* file = reading.optionalPart("graph-label.csv")) {
        dataset.graphLabels = labelsFrom(readNumbers(*file, dataset.graphs, "graph", Missing::Allowed));
    }
    const bool collection = dataset.graphs > 1 || !dataset.graphLabels.empty();
    readSplit(reading, collection ? dataset.graphLabels : dataset.nodeLabels, collection ? dataset.graphs : edges.nodes,
              dataset);

    // The folder does not say whether OGB's loader mirrors the edges, so its name must.
    const std::string name = lowercase(fs::path(reading.file.text()).parent_path().parent_path().filename().string());
    const bool undirected = isOneOf(name.substr(name.find_last_of("_-") + 1), "products proteins ppa collab ddi");
    if (undirected) {
        edges.mirror();
    }
    dataset.graph = reading.build(edges);
    if (collection && !undirected) {
        dataset.graph = symmetrised(dataset.graph);
    }
    dataset.assumptions.emplace_back(
        collection || undirected ? "Each edge is stored once and stands for both directions, as in OGB's loader."
                                 : "Edges are directed, as they are stored.");
    return dataset;
}

} // namespace gnnscope
