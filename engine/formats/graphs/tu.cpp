// A TU Dortmund collection: NAME_A.txt has the edges of all graphs, with ids from 1 that run across them, and each
// other file a line for each node, edge or graph.
#include "engine/formats/graphs/readers.h"
#include "engine/formats/graphs/simple_graph.h"
#include "engine/formats/tables/labels.h"
#include "engine/formats/text/columns.h"
#include "support/quantities.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace gnnscope {
namespace {

/// Attributes first, and then each column of labels, counted from its least value. That is PyG's order.
FloatTable withOneHot(const FloatTable& attributes, const FloatTable& labels, const Location& file)
{
    std::vector<float> least(labels.width, HUGE_VALF);
    std::vector<float> most(labels.width, -HUGE_VALF);
    for (std::size_t index = 0; index < labels.values.size(); ++index) {
        const float label = labels.values[index];
        if (label != std::floor(label) || std::abs(label) >= widestRow) {
            throw file.error(std::format("row {}: the label {} is not a whole number below {}",
                                         (index / labels.width) + 1, label, formatCount(widestRow)));
        }
        least[index % labels.width] = std::min(least[index % labels.width], label);
        most[index % labels.width] = std::max(most[index % labels.width], label);
    }
    std::vector<std::int64_t> starts{attributes.width};
    for (int column = 0; column < labels.width; ++column) {
        starts.push_back(starts.back() + static_cast<std::int64_t>(most[column] - least[column]) + 1);
    }
    if (starts.back() > widestRow) {
        throw file.error(std::format("its labels span more than the limit of {} values", formatCount(widestRow)));
    }
    requireMemory(file.text(), static_cast<double>(labels.rowCount() * starts.back()) * sizeof(float));
    FloatTable table{.width = static_cast<int>(starts.back()),
                     .values = std::vector<float>(labels.rowCount() * starts.back()),
                     .oneHotWidth = static_cast<int>(starts.back() - starts.front())};
    for (std::int64_t row = 0; row < labels.rowCount(); ++row) {
        float* own = &table.values[row * table.width];
        std::ranges::copy(attributes.row(row), own);
        for (int column = 0; column < labels.width; ++column) {
            own[starts[column] + static_cast<std::int64_t>(labels.row(row)[column] - least[column])] = 1;
        }
    }
    return table;
}

FloatTable readInputs(GraphReading& reading, const std::string& prefix, const std::string& item, std::int64_t count,
                      Dataset& dataset)
{
    const Location* attributes = reading.optionalPart(prefix + item + "_attributes.txt");
    const Location* labels = reading.optionalPart(prefix + item + "_labels.txt");
    FloatTable table = attributes != nullptr ? readNumbers(*attributes, count, item) : FloatTable();
    if (labels != nullptr && count > 0) {
        table = withOneHot(table, readNumbers(*labels, count, item), *labels);
        dataset.assumptions.push_back(std::format("The {}s' labels become {} to a model.", item,
                                                  formatCount(table.oneHotWidth, "one-hot input")));
    }
    return table;
}

Labels readGraphLabels(GraphReading& reading, const std::string& prefix, int graphs)
{
    if (const Location* file = reading.optionalPart(prefix + "graph_labels.txt")) {
        const FloatTable values = readNumbers(*file, graphs, "graph");
        LabelColumn column;
        for (const float value : values.width == 1 ? values.values : std::vector<float>()) {
            column.add(std::format("{}", value));
        }
        return values.width == 1 ? column.labels(LabelColumn::Reading::EveryValueIsAClass) : labelsFrom(values);
    }
    const Location* file = reading.optionalPart(prefix + "graph_attributes.txt");
    return {.targets = file != nullptr ? readNumbers(*file, graphs, "graph", Missing::Allowed) : FloatTable()};
}

} // namespace

Dataset readTu(GraphReading& reading)
{
    const std::string name = reading.file.plainName();
    const std::string prefix = name.substr(0, name.rfind('_') + 1);
    const Location& indicator = reading.part(prefix + "graph_indicator.txt", "TU");
    Dataset dataset{.format = "TU", .ids = {.first = 1}};
    for (const std::int64_t graph : readWholeNumbers(indicator, 1, 1, mostNodes, "graph")) {
        dataset.graphOf.push_back(static_cast<int>(graph) - 1);
        dataset.graphs = std::max(dataset.graphs, static_cast<int>(graph));
    }
    if (dataset.graphs > std::ssize(dataset.graphOf)) {
        throw indicator.error(std::format("it numbers {}, but has only {}", formatCount(dataset.graphs, "graph"),
                                          formatCount(std::ssize(dataset.graphOf), "node")));
    }

    EdgeList edges{.nodes = declaredNodes(indicator, std::ssize(dataset.graphOf), mostEdges)};
    const std::vector<std::int64_t> ends = readWholeNumbers(reading.file, 2, 1, edges.nodes, "node");
    for (std::size_t index = 0; index < ends.size(); index += 2) {
        edges.add(static_cast<NodeId>(ends[index]) - 1, static_cast<NodeId>(ends[index + 1]) - 1);
        if (dataset.graphOf[edges.sources.back()] != dataset.graphOf[edges.targets.back()]) {
            throw reading.file.error(std::format("row {}: the nodes {} and {} belong to different graphs",
                                                 edges.count(), ends[index], ends[index + 1]));
        }
    }
    if (edges.count() == 0) {
        throw reading.file.error("the file is empty: it holds no edges");
    }
    dataset.features = readInputs(reading, prefix, "node", edges.nodes, dataset);
    dataset.edgeFeatures = readInputs(reading, prefix, "edge", edges.count(), dataset);
    if (dataset.edgeFeatures.width > 0) {
        edges.numberRows();
    }
    dataset.graphLabels = readGraphLabels(reading, prefix, dataset.graphs);
    dataset.graph = reading.build(edges);
    if (!reading.choice.asStored) {
        simplifyAsPygDoes(dataset, true);
    }
    return dataset;
}

} // namespace gnnscope
