#include "engine/formats/graphs/array_graph.h"

#include "engine/formats/edges/assembly.h"
#include "engine/formats/tables/labels.h"
#include "engine/graph/typed_graph.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <ranges>

namespace gnnscope {
namespace {

class ArrayGraphReader {
public:
    ArrayGraphReader(const GraphReading& reading, NamedArrays arrays, std::string format, ArrayTypes types)
        : m_reading(reading), m_arrays(std::move(arrays)), m_types(types), m_dataset{.format = std::move(format)}
    {
    }

    Dataset read()
    {
        refuseOtherTypes();
        readFeatures();
        const std::optional<Array> labels = m_arrays.take(std::format(
            "y labels label node_labels node_label graph_label{}", m_arrays.has("source") ? "" : " target"));
        const bool labelsGraphs = labels && m_arrays.latestName() == "graph_label";
        readEdges(labels);
        const NodeId nodes = m_edges.nodes;
        if (m_dataset.features.width > 0 && m_dataset.features.rowCount() != nodes) {
            throw m_reading.file.error(std::format("the features have {}, but the graph has {}",
                                                   formatCount(m_dataset.features.rowCount(), "row"),
                                                   formatCount(nodes, "node")));
        }
        readEdgeData();
        readRelations();
        readMembership();
        readLabelsAndSplit(labels, labelsGraphs);
        keepTheRest();
        assembleEdges(std::move(m_rows), m_reading, m_dataset);
        return std::move(m_dataset);
    }

private:
    bool withWeights() const { return !m_reading.choice.unweighted; }

    static bool variesByRow(const Array& array)
    {
        const auto differs = [&](std::int64_t row) { return array.at(row) != array.at(0); };
        return array.columns() > 0 && std::ranges::any_of(std::views::iota(std::int64_t{0}, array.rows()), differs);
    }

    void readRelations()
    {
        for (const char* name : {"edge_type", "etype"}) {
            const std::optional<Array> relations = m_arrays.take(name);
            if (!relations || !variesByRow(*relations)) {
                continue;
            }
            relations->requireRows(m_edges.count(), "edge");
            if (relations->columns() != 1) {
                throw relations->error("it must have one number for each edge");
            }
            Types& types = m_rows.types = {.ofNodes = {{.name = "node"}}};
            for (EdgeIndex edge = 0; edge < m_edges.count(); ++edge) {
                types.ofRows.push_back(static_cast<int>(relations->indexAt(edge, 0, mostRelations)));
            }
            // A relation without edges keeps its number, as in PyG.
            const int last = std::ranges::max(types.ofRows);
            for (int relation = 0; relation <= last; ++relation) {
                types.ofEdges.push_back({.relation = std::to_string(relation)});
            }
        }
    }

    void refuseOtherTypes()
    {
        for (const char* name : {"node_type", "ntype"}) {
            if (const std::optional<Array> types = m_arrays.take(name); types && variesByRow(*types)) {
                refuseHeterogeneous(m_reading.file, std::format("its array {} has several values", name));
            }
        }
        const auto namesEdges = [](const std::string& name) { return name.find("edge_index") != std::string::npos; };
        if (!m_arrays.has("edge_index") && std::ranges::count_if(m_arrays.names(), namesEdges) > 1) {
            refuseHeterogeneous(m_reading.file, "it has an edge_index for each of several relations");
        }
    }

    FloatTable tableOf(const Array& array, const std::string& name, bool ofEdges)
    {
        if (m_types == ArrayTypes::Meant && array.holdsIntegers() && array.size() > 0) {
            m_dataset.attributes.push_back(array.packed(name));
            m_dataset.attributes.back().ofEdges = ofEdges;
        }
        return array.table();
    }

    void readFeatures()
    {
        if (const std::optional<Array> dense =
                m_arrays.take("x features node_features node_feat feat attr_matrix attributes")) {
            m_dataset.features = tableOf(*dense, "x", false);
        } else if (const std::optional<SparseMatrix> sparse = m_arrays.takeMatrix("attr_", m_reading.file)) {
            m_dataset.features = sparse->table();
        }
    }

    void readEdges(const std::optional<Array>& labels)
    {
        const SparseMatrix named{.name = m_reading.file.text()};
        if (const std::optional<Array> index = m_arrays.take("edge_index edges")) {
            const bool isSquare = index->shape().size() == 2 && index->rows() == index->columns() && index->rows() > 2;
            isSquare ? readAdjacency(fromDense(named, *index, withWeights())) : readEdgeIndex(*index, labels);
        } else if (const std::optional<Array> ends = takeEnds()) {
            readEdgeIndex(*ends, labels);
        } else if (auto matrix =
                       m_arrays.takeMatrix(m_arrays.has("adj_shape") ? "adj_" : "", m_reading.file, withWeights())) {
            readAdjacency(std::move(*matrix));
        } else if (const std::optional<Array> dense = m_arrays.take("adj adjacency adj_matrix a")) {
            readAdjacency(fromDense(named, *dense, withWeights()));
        } else {
            std::vector<std::string> names = m_arrays.names();
            names.insert(names.end(), m_arrays.unread.begin(), m_arrays.unread.end());
            throw m_reading.file.error("there is no edge_index and no sparse matrix among its arrays: " +
                                       (names.empty() ? "none other" : someOf(names)));
        }
    }

    /// An array of sources and one of targets, as one of 2 by E.
    std::optional<Array> takeEnds()
    {
        for (const auto& [first, second] :
             {std::pair("src", "dst"), std::pair("source", "target"), std::pair("sources", "targets"),
              std::pair("sources", "destinations"), std::pair("u", "i"), std::pair("senders", "receivers")}) {
            const std::optional<Array> sources = m_arrays.has(second) ? m_arrays.take(first) : std::nullopt;
            const std::optional<Array> targets = sources ? m_arrays.take(second) : std::nullopt;
            if (sources && targets) {
                targets->requireRows(sources->size(), "edge");
                Attribute both =
                    Array::stacked(m_reading.file.text(), std::array{*sources, *targets}).packed(m_reading.file.text());
                both.shape = {2, sources->size()};
                return Array::of(both);
            }
        }
        return std::nullopt;
    }

    void readAdjacency(SparseMatrix matrix)
    {
        m_edges = std::move(matrix.entries);
        const bool bipartite = matrix.rows != matrix.columns;
        m_edges.nodes = declaredNodes(m_reading.file, matrix.rows + (bipartite ? matrix.columns : 0), m_edges.count());
        m_dataset.assumptions.emplace_back(bipartite
                                               ? "The matrix is not square, so it is read as a bipartite graph: rows "
                                                 "first, with edges to the columns."
                                               : "An entry is an edge from its row to its column.");
        for (NodeId& column : m_edges.targets) {
            column += bipartite ? static_cast<NodeId>(matrix.rows) : 0;
        }
        if (std::ranges::count(m_edges.weights, 1.0F) == m_edges.count()) {
            m_edges.weights.clear();
        }
    }

    /// 0 if only the edges tell.
    std::int64_t statedNodes(const std::optional<Array>& labels, EdgeIndex edges)
    {
        const std::int64_t described = m_dataset.features.rowCount();
        if (const std::optional<Array> given = m_arrays.take("num_nodes")) {
            given->requireRows(1, "graph");
            return declaredNodes(m_reading.file, given->indexAt(0, 0, INT64_MAX), std::max(edges, described));
        }
        const bool mayLabelNodes =
            labels && !m_arrays.has("batch") && labels->rows() > 1 && (labels->rows() != edges || !m_arrays.has("t"));
        return described > 0 || !mayLabelNodes ? described : labels->rows();
    }

    void readEdgeIndex(const Array& given, const std::optional<Array>& labels)
    {
        const bool edgePerRow = given.rows() != 2;
        if (given.shape().size() != 2 || (edgePerRow && given.columns() != 2)) {
            throw given.error(
                std::format("its shape is {}, but edges need [2, E] or [E, 2], and a matrix must be square",
                            shapeText(given.shape())));
        }
        if (edgePerRow) {
            m_dataset.assumptions.emplace_back("Each row of the edge array is taken for one edge.");
        }
        const Array index = edgePerRow ? given : given.transposed();
        requireRoomFor(m_reading.file, index.rows(), 0);
        m_edges.sources.reserve(index.rows());
        m_edges.targets.reserve(index.rows());
        const std::int64_t stated = statedNodes(labels, index.rows());
        const std::optional<Array> nodeCounts = m_arrays.take("num_nodes_list");
        const std::optional<Array> edgeCounts = nodeCounts ? m_arrays.take("num_edges_list") : std::nullopt;
        if (nodeCounts && edgeCounts) {
            readGraphByGraph(index, *nodeCounts, *edgeCounts);
            return;
        }
        m_edges.nodes = declaredNodes(m_reading.file, stated, mostEdges);
        for (EdgeIndex edge = 0; edge < index.rows(); ++edge) {
            const auto endOf = [&](int end) {
                return static_cast<NodeId>(
                    given.indexAt(edgePerRow ? edge : end, edgePerRow ? end : edge, stated > 0 ? stated : mostNodes));
            };
            m_edges.add(endOf(0), endOf(1));
            m_edges.nodes = std::max({m_edges.nodes, m_edges.sources.back() + 1, m_edges.targets.back() + 1});
        }
        declaredNodes(m_reading.file, m_edges.nodes, std::max(index.rows(), stated));
    }

    /// The graphs stand end to end, and their ids restart.
    void readGraphByGraph(const Array& index, const Array& nodeCounts, const Array& edgeCounts)
    {
        nodeCounts.requireRows(std::max<std::int64_t>(nodeCounts.rows(), 1), "graph");
        edgeCounts.requireRows(nodeCounts.rows(), "graph");
        m_dataset.graphs = static_cast<int>(std::min(nodeCounts.rows(), mostNodes));
        for (int graph = 0; graph < m_dataset.graphs; ++graph) {
            const NodeId first = m_edges.nodes;
            const std::int64_t nodes = nodeCounts.indexAt(graph, 0, mostNodes);
            m_edges.nodes = declaredNodes(m_reading.file, first + nodes, index.rows() + m_dataset.features.rowCount());
            const EdgeIndex end = m_edges.count() + edgeCounts.indexAt(graph, 0, index.rows() - m_edges.count() + 1);
            for (EdgeIndex edge = m_edges.count(); edge < end; ++edge) {
                m_edges.add(first + static_cast<NodeId>(index.indexAt(edge, 0, nodes)),
                            first + static_cast<NodeId>(index.indexAt(edge, 1, nodes)));
            }
            m_dataset.graphOf.resize(m_dataset.graphs > 1 ? m_edges.nodes : 0, graph);
        }
        index.requireRows(m_edges.count(), "declared edge");
    }

    void readEdgeData()
    {
        const EdgeIndex count = m_edges.count();
        if (const std::optional<Array> weights = m_arrays.take("edge_weight edge_weights"); weights && withWeights()) {
            weights->requireRows(count, "edge");
            if (weights->columns() != 1) {
                throw weights->error("it must have one number for each edge. Name it edge_attr to keep them all");
            }
            m_edges.weights.resize(count);
            std::ranges::generate(m_edges.weights, [&, edge = 0]() mutable { return weightAt(*weights, edge++); });
        }
        if (const std::optional<Array> features = m_arrays.take("edge_attr edge_feat edge_features msg");
            features && features->size() > 0) {
            features->requireRows(count, "edge");
            m_rows.features = tableOf(*features, "edge_attr", true);
        }
        const std::optional<Array> times = m_arrays.take("t edge_time ts timestamp timestamps time times");
        if (times && (times->rows() != count || times->columns() != 1)) {
            m_arrays.add(m_arrays.latestName(), *times);
        } else if (times) {
            m_rows.times.resize(count);
            std::ranges::generate(m_rows.times, [&, edge = 0]() mutable { return times->exactAt(edge++); });
        }
    }

    void readMembership()
    {
        const std::optional<Array> batch = m_dataset.graphOf.empty() ? m_arrays.take("batch") : std::nullopt;
        if (batch && batch->rows() > 0) {
            // A graph may end in nodes without edges.
            m_edges.nodes = m_dataset.features.width > 0
                                ? m_edges.nodes
                                : std::max(m_edges.nodes, declaredNodes(m_reading.file, batch->rows(), mostEdges));
            batch->requireRows(m_edges.nodes, "node");
            for (NodeId node = 0; node < m_edges.nodes; ++node) {
                m_dataset.graphOf.push_back(static_cast<int>(batch->indexAt(node, 0, m_edges.nodes)));
            }
            m_dataset.graphs = std::ranges::max(m_dataset.graphOf) + 1;
            m_arrays.take("ptr");
        }
        m_arrays.take("num_graphs");
    }

    Labels labelsOf(const Array& array) const
    {
        Labels labels = labelsFrom(array);
        bool anyNegative = false;
        for (std::int64_t row = 0; row < std::ssize(labels.values) && array.columns() == 1; ++row) {
            anyNegative = anyNegative || (array.at(row) < 0 && labels.values[row] == noLabel);
        }
        if (m_types == ArrayTypes::Meant && !array.holdsIntegers() && anyNegative) {
            labels = {.targets = {.width = 1}};
            for (std::int64_t row = 0; row < array.rows(); ++row) {
                labels.targets.values.push_back(static_cast<float>(array.at(row)));
            }
        }
        return labels;
    }

    void readLabelsAndSplit(const std::optional<Array>& given, bool labelsGraphs)
    {
        const std::int64_t rows = given ? given->rows() : m_edges.nodes;
        const bool ofGraphs = labelsGraphs || (rows != m_edges.nodes && rows == m_dataset.graphs);
        const bool ofEdges = !ofGraphs && (given ? rows != m_edges.nodes && rows == m_edges.count()
                                                 : !m_rows.times.empty() && m_dataset.features.width == 0);
        const std::int64_t count = ofGraphs ? m_dataset.graphs : (ofEdges ? m_edges.count() : m_edges.nodes);
        Labels& labels = ofGraphs ? m_dataset.graphLabels : (ofEdges ? m_rows.labels : m_dataset.nodeLabels);
        if (given) {
            given->requireRows(count, ofGraphs ? "graph" : "node");
            labels = labelsOf(*given);
        } else if (const std::optional<SparseMatrix> sparse = m_arrays.takeMatrix("label_", m_reading.file)) {
            labels = sparse->rows == count ? labelsFrom(sparse->table())
                                           : throw m_reading.file.error("the labels need a row for each node");
        }
        if (given && ofEdges) {
            m_dataset.attributes.push_back(given->packed("y"));
            m_dataset.attributes.back().ofEdges = true;
        }
        labels.split = takeSplit(m_arrays, count, m_dataset);
    }

    void keepTheRest()
    {
        std::vector<std::string> kept;
        for (const std::string& name : m_arrays.names()) {
            try {
                const Array array =
                    *m_arrays.take(lowercase(name)); // NOLINT(bugprone-unchecked-optional-access): it was just listed
                Attribute& attribute = m_dataset.attributes.emplace_back(array.packed(name));
                attribute.ofEdges = !array.shape().empty() && array.rows() == m_edges.count() &&
                                    (array.rows() != m_edges.nodes || name.starts_with("edge"));
                kept.push_back(name);
            } catch (const TooLarge&) {
                throw;
            } catch (const InputError&) {
                m_arrays.unread.push_back(name);
            }
        }
        std::erase_if(m_arrays.unread, [](const std::string& name) { return name.ends_with("_names"); });
        if (!kept.empty()) {
            m_dataset.warnings.push_back(
                std::format("These arrays are not used: {}. They are kept for --save.", someOf(kept)));
        }
        if (!m_arrays.unread.empty()) {
            m_dataset.warnings.push_back(
                std::format("These are not used, and are no arrays of numbers: {}.", someOf(m_arrays.unread)));
        }
    }

    const GraphReading& m_reading;
    NamedArrays m_arrays;
    ArrayTypes m_types;
    Dataset m_dataset;
    EdgeRows m_rows;
    EdgeList& m_edges = m_rows.edges;
};

void markPart(const Array& mask, Part part, std::vector<Part>& parts)
{
    // Several splits stand in columns in PyG, and in rows elsewhere.
    const bool splitPerRow = mask.rows() != std::ssize(parts) && mask.rows() > 0 && mask.columns() == std::ssize(parts);
    if (!splitPerRow) {
        mask.requireRows(std::ssize(parts), "node");
    }
    for (std::int64_t item = 0; item < std::ssize(parts); ++item) {
        parts[item] = (splitPerRow ? mask.at(0, item) : mask.at(item)) != 0 ? part : parts[item];
    }
}

} // namespace

Dataset graphFromArrays(const GraphReading& reading, NamedArrays arrays, std::string format, ArrayTypes types)
{
    return ArrayGraphReader(reading, std::move(arrays), std::move(format), types).read();
}

std::vector<Part> takeSplit(NamedArrays& arrays, std::int64_t count, Dataset& dataset)
{
    std::vector<Part> parts;
    for (const auto& [part, masks, lists] :
         {std::tuple(Part::Test, "test_mask test_masks", "test_idx idx_test test_index"),
          std::tuple(Part::Validation, "val_mask valid_mask val_masks", "val_idx valid_idx idx_val val_index"),
          std::tuple(Part::Training, "train_mask train_masks", "train_idx idx_train train_index")}) {
        if (const std::optional<Array> mask = arrays.take(masks)) {
            parts.resize(count);
            markPart(*mask, part, parts);
            if (mask->size() > count) {
                dataset.attributes.push_back(mask->packed(arrays.latestName() + "_all"));
            }
            if (mask->size() > count && part == Part::Training) {
                dataset.assumptions.emplace_back("The masks hold several splits. The first is used.");
            }
        } else if (const std::optional<Array> list = arrays.take(lists)) {
            list->requireRows(list->rows(), "node");
            parts.resize(count);
            for (std::int64_t row = 0; row < list->rows(); ++row) {
                parts[list->indexAt(row, 0, count)] = part;
            }
        }
    }
    return parts;
}

} // namespace gnnscope
