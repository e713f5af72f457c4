// The Open Graph Benchmark's raw/ folder: tables without headers, with the graphs end to end and ids that restart in
// each. Its binary layout has the same as arrays in data.npz. split/NAME/ lists the nodes, graphs or links of each
// part.
#include "engine/formats/arrays/torch_file.h"
#include "engine/formats/graphs/array_graph.h"
#include "engine/formats/graphs/readers.h"
#include "engine/formats/tables/labels.h"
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

/// Unlinked pairs that all links share, or other targets for each link's source.
GivenNegatives negativesIn(const TorchFile& saved, const Location& file, const EdgeList& links)
{
    GivenNegatives given;
    const auto nodeAt = [&](const Array& array, std::int64_t row, std::int64_t column) {
        return static_cast<NodeId>(array.indexAt(row, column, links.nodes));
    };
    if (const Pickled* shared = saved.pickle().root().find("edge_neg")) {
        const Array pairs = saved.tensor(*shared, file.text());
        if (pairs.columns() != 2) {
            throw pairs.error(std::format("its edge_neg has the shape {}", shapeText(pairs.shape())));
        }
        for (std::int64_t row = 0; row < pairs.rows(); ++row) {
            given.pairs.add(nodeAt(pairs, row, 0), nodeAt(pairs, row, 1));
        }
    } else if (const Pickled* own = saved.pickle().root().find("target_node_neg")) {
        const Array targets = saved.tensor(*own, file.text());
        targets.requireRows(links.count(), "link");
        given.forEachLink = static_cast<int>(targets.columns());
        for (std::int64_t index = 0; index < targets.size(); ++index) {
            const std::int64_t row = index / given.forEachLink;
            given.pairs.add(links.sources[row], nodeAt(targets, row, index % given.forEachLink));
        }
    }
    return given;
}

EdgeList linksIn(const TorchFile& saved, const Location& file, NodeId nodes)
{
    const auto arrayNamed = [&](std::string_view name) {
        const Pickled* found = saved.pickle().root().find(name);
        return found != nullptr ? saved.tensor(*found, file.text())
                                : throw file.error("it has neither edge nor source_node and target_node");
    };
    const bool arePairs = saved.pickle().root().find("edge") != nullptr;
    const Array sources = arrayNamed(arePairs ? "edge" : "source_node");
    const Array targets = arePairs ? sources : arrayNamed("target_node");
    targets.requireRows(sources.rows(), "link");
    if (sources.columns() != (arePairs ? 2 : 1)) {
        throw sources.error(std::format("its links have the shape {}", shapeText(sources.shape())));
    }
    EdgeList links{.nodes = nodes};
    for (std::int64_t row = 0; row < sources.rows(); ++row) {
        links.add(static_cast<NodeId>(sources.indexAt(row, 0, nodes)),
                  static_cast<NodeId>(targets.indexAt(row, arePairs ? 1 : 0, nodes)));
    }
    return links;
}

/// The graph holds the links for training, and only the split has the others.
void readLinkSplit(GraphReading& reading, const std::vector<Location>& files, Dataset& dataset)
{
    const Location* validation = findFile(files, "valid.pt");
    const Location* test = findFile(files, "test.pt");
    if (validation == nullptr || test == nullptr) {
        return;
    }
    for (std::size_t part = 0; part < dataset.heldOutLinks.size(); ++part) {
        const Location& file = part == 0 ? *validation : *test;
        const TorchFile saved(file);
        dataset.heldOutLinks.at(part) = linksIn(saved, file, dataset.graph.nodeCount());
        dataset.heldOutNegatives.at(part) = negativesIn(saved, file, dataset.heldOutLinks.at(part));
    }
    reading.used.insert(reading.used.end(), {*validation, *test});
    dataset.assumptions.push_back(std::format(
        "--predict links takes the data's own split, with {} for validation and {} for the test, "
        "which the graph does not hold.",
        formatCount(dataset.heldOutLinks[0].count(), "link"), formatCount(dataset.heldOutLinks[1].count())));
}

void readSplit(GraphReading& reading, Labels& labels, std::int64_t count, Dataset& dataset)
{
    const std::vector<Location> files = filesInUncle(reading.file, "split");
    const Location* training = findFile(files, "train.csv");
    if (training == nullptr) {
        readLinkSplit(reading, files, dataset);
        return;
    }
    const fs::path folder = fs::path(training->text()).parent_path();
    dataset.assumptions.push_back(
        std::format("The split is the data's own, {}.", inQuotes(folder.filename().string())));
    labels.split.resize(count);
    for (const Location& file : files) {
        const std::optional<Part> part = partNamed(fs::path(file.plainName()).stem().string());
        if (part && fs::path(file.text()).parent_path() == folder) {
            reading.used.push_back(file);
            for (const std::int64_t item : readWholeNumbers(file, 1, 0, count - 1, "index")) {
                labels.split[item] = *part;
            }
        }
    }
}

Dataset readTextLayout(GraphReading& reading)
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
    dataset.graph = reading.build(edges);
    return dataset;
}

Dataset readBinaryLayout(GraphReading& reading)
{
    NamedArrays arrays;
    arrays.addArchive(reading.file);
    for (const char* name : {"node-label.npz", "graph-label.npz"}) {
        if (const Location* labels = reading.optionalPart(name)) {
            arrays.addArchive(*labels);
        }
    }
    return graphFromArrays(reading, std::move(arrays), "OGB");
}

/// The folder does not say whether OGB's loader mirrors the edges, so its name must. These are the names of the data
/// sets and of their downloads that `add_inverse_edge` marks in OGB's master.csv.
void mirrorAsTheLoaderDoes(const GraphReading& reading, bool collection, Dataset& dataset)
{
    const std::string name = lowercase(fs::path(reading.file.text()).parent_path().parent_path().filename().string());
    const auto isCalled = [&](std::string_view names) {
        return std::ranges::any_of(split(replaced(name, "-", "_"), '_'),
                                   [&](std::string_view word) { return isOneOf(word, names); });
    };
    if (isCalled("products proteins proteinfunc ppa ppassoc collab ddi") && !collection && !reading.choice.asStored) {
        // Some list a pair several times, in either order, and the loader mirrors each.
        EdgeList edges = edgesOf(dataset.graph);
        edges.mirror();
        dataset.assumptions.push_back(std::format(
            "Each edge stands for both directions, as in OGB's loader, which added {}. --as-stored leaves them out.",
            formatCount(edges.count() - dataset.graph.edgeCount(), "reverse edge")));
        dataset.graph = {};
        dataset.graph = reading.build(edges);
    } else if (collection && !isCalled("code code2")) {
        reading.makeUndirected(dataset, "Each edge stands for both directions, as in OGB's loader");
    } else {
        dataset.assumptions.emplace_back("Edges are directed, as they are stored.");
    }
}

} // namespace

Dataset readOgb(GraphReading& reading)
{
    Dataset dataset = reading.file.plainName() == "data.npz" ? readBinaryLayout(reading) : readTextLayout(reading);
    const bool collection = dataset.graphs > 1 || !dataset.graphLabels.empty();
    readSplit(reading, collection ? dataset.graphLabels : dataset.nodeLabels,
              collection ? dataset.graphs : dataset.graph.nodeCount(), dataset);
    mirrorAsTheLoaderDoes(reading, collection, dataset);
    return dataset;
}

} // namespace gnnscope
