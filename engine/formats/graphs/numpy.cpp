// Three kinds of archive share the extension: PyG's names, SciPy's save_npz, and Shchur and others' adj_* and attr_*.
#include "engine/formats/arrays/npy.h"
#include "engine/formats/arrays/sparse.h"
#include "engine/formats/graphs/readers.h"
#include "engine/formats/labels.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>

namespace gnnscope {
namespace {

class NumpyReader {
public:
    explicit NumpyReader(const GraphReading& reading) : m_reading(reading)
    {
        if (!holdsFiles(reading.file)) {
            m_unread.emplace("edge_index", reading.file);
            return;
        }
        for (const Location& entry : filesIn(reading.file)) {
            std::string name = std::filesystem::path(entry.plainName()).stem();
            // Some publishers write adj_matrix.data for adj_data.
            if (const std::size_t at = name.find("_matrix."); at != std::string::npos) {
                name.replace(at, std::string_view("_matrix.").size(), "_");
            }
            m_unread.emplace(name, entry);
        }
    }

    Dataset read()
    {
        refuseTypes();
        readFeatures();
        const std::optional<Array> labels = take("y labels label node_labels node_label target");
        if (const std::optional<Array> index = take("edge_index edges")) {
            readEdgeIndex(*index, labels);
        } else if (std::optional<SparseMatrix> matrix = takeMatrix(m_unread.contains("adj_shape") ? "adj_" : "")) {
            readAdjacency(std::move(*matrix));
        } else {
            throw m_reading.file.error("there is no edge_index and no sparse matrix among its arrays: " +
                                       unreadNames());
        }
        const NodeId nodes = m_dataset.graph.nodeCount();
        if (m_dataset.features.width > 0 && m_dataset.features.rowCount() != nodes) {
            throw m_reading.file.error(std::format("the features have {}, but the graph has {}",
                                                   formatCount(m_dataset.features.rowCount(), "row"),
                                                   formatCount(nodes, "node")));
        }
        readMembership();
        if (labels) {
            m_ofGraphs = !m_dataset.graphOf.empty() && labels->rows() != nodes;
            labels->requireRows(m_ofGraphs ? m_dataset.graphs : nodes, m_ofGraphs ? "graph" : "node");
            (m_ofGraphs ? m_dataset.graphLabels : m_dataset.nodeLabels) = labelsFrom(*labels);
        }
        readPart(Part::Test, "test_mask test_masks", "test_idx idx_test test_index");
        readPart(Part::Validation, "val_mask valid_mask val_masks", "val_idx valid_idx idx_val val_index");
        readPart(Part::Training, "train_mask train_masks", "train_idx idx_train train_index");
        if (std::erase_if(m_unread, [](const auto& entry) { return entry.first.ends_with("_names"); });
            !m_unread.empty()) {
            m_dataset.warnings.push_back(std::format("These arrays are not used: {}.", unreadNames()));
        }
        return std::move(m_dataset);
    }

private:
    std::string unreadNames() const
    {
        constexpr int mostNamed = 12;
        std::vector<std::string> names;
        for (const auto& [name, entry] : m_unread | std::views::take(mostNamed)) {
            names.push_back(inQuotes(name));
        }
        return names.empty() ? "none other" : joined(names, ", ");
    }

    /// The first that there is of these names.
    std::optional<Array> take(std::string_view names)
    {
        for (const std::string_view name : split(names, ' ')) {
            if (const auto entry = m_unread.extract(std::string(name))) {
                return readNpy(entry.mapped());
            }
        }
        return std::nullopt;
    }

    Array need(const std::string& name)
    {
        if (std::optional<Array> array = take(name)) {
            return std::move(*array);
        }
        throw m_reading.file.error(std::format("its sparse matrix lacks the array {}", name));
    }

    void refuseTypes()
    {
        for (const char* name : {"node_type", "edge_type", "ntype", "etype"}) {
            const std::optional<Array> types = take(name);
            for (std::int64_t row = 1; types && types->columns() > 0 && row < types->rows(); ++row) {
                if (types->at(row) != types->at(0)) {
                    refuseHeterogeneous(m_reading.file, std::format("its array {} has several values", name));
                }
            }
        }
        const auto namesRelation = [](const auto& entry) {
            return entry.first.find("edge_index") != std::string::npos;
        };
        if (!m_unread.contains("edge_index") && std::ranges::count_if(m_unread, namesRelation) > 1) {
            refuseHeterogeneous(m_reading.file, "it has an edge_index for each of several relations");
        }
    }

    std::optional<SparseMatrix> takeMatrix(const std::string& prefix)
    {
        const std::optional<Array> shape = take(prefix + "shape");
        if (!shape) {
            return std::nullopt;
        }
        shape->requireRows(2, "dimension");
        const SparseMatrix matrix{.name = m_reading.file.text(),
                                  .rows = shape->indexAt(0, 0, mostNodes + 1),
                                  .columns = shape->indexAt(1, 0, mostNodes + 1)};
        const auto named = m_unread.extract(prefix + "format");
        const std::string format = named ? readNpyWord(named.mapped()) : "csr";
        if (!isOneOf(format, "csr csc coo")) {
            throw m_reading.file.error(
                std::format("the matrix has the format {}. Save matrix.tocsr()", inQuotes(format)));
        }
        m_unread.erase("_is_array");
        const std::optional<Array> values = take(prefix + "data");
        const Array* given = values ? &*values : nullptr;
        return m_unread.contains(prefix + "row")
                   ? fromCoordinates(matrix, need(prefix + "row"), need(prefix + "col"), given)
                   : fromCompressed(matrix, need(prefix + "indptr"), need(prefix + "indices"), given, format == "csc");
    }

    void readFeatures()
    {
        if (const std::optional<Array> dense = take("x features node_features node_feat feat attr_matrix")) {
            m_dataset.features = dense->table();
        } else if (const std::optional<SparseMatrix> sparse = takeMatrix("attr_")) {
            m_dataset.features = sparse->table();
        }
    }

    void readAdjacency(SparseMatrix matrix)
    {
        EdgeList& edges = matrix.entries;
        const bool bipartite = matrix.rows != matrix.columns;
        edges.nodes = declaredNodes(m_reading.file, matrix.rows + (bipartite ? matrix.columns : 0), edges.count());
        m_dataset.assumptions.emplace_back(bipartite
                                               ? "The matrix is not square, so it is read as a bipartite graph: rows "
                                                 "first, with edges to the columns."
                                               : "An entry is an edge from its row to its column.");
        for (NodeId& column : edges.targets) {
            column += bipartite ? static_cast<NodeId>(matrix.rows) : 0;
        }
        if (std::ranges::count(edges.weights, 1.0F) == edges.count()) {
            edges.weights.clear();
        }
        m_dataset.graph = m_reading.build(edges);
    }

    void readEdgeIndex(const Array& index, const std::optional<Array>& labels)
    {
        const bool edgePerRow = index.rows() != 2;
        if (index.shape().size() != 2 || (edgePerRow && index.columns() != 2)) {
            throw index.error(
                std::format("its shape is {}, but edges need [2, E] or [E, 2]", shapeText(index.shape())));
        }
        const EdgeIndex count = index.size() / 2;
        requireRoomFor(m_reading.file, count, 0);
        std::int64_t stated =
            m_dataset.features.width > 0 ? m_dataset.features.rowCount() : (labels ? labels->rows() : 0);
        if (const std::optional<Array> given = take("num_nodes")) {
            given->requireRows(1, "graph");
            stated = declaredNodes(m_reading.file, given->indexAt(0, 0, INT64_MAX), std::max(count, stated));
        }
        EdgeList edges{.nodes = declaredNodes(m_reading.file, stated, mostEdges)};
        const auto endOf = [&](std::int64_t edge, int end) {
            const auto node = static_cast<NodeId>(
                index.indexAt(edgePerRow ? edge : end, edgePerRow ? end : edge, stated > 0 ? stated : mostNodes));
            edges.nodes = std::max(edges.nodes, node + 1);
            return node;
        };
        for (EdgeIndex edge = 0; edge < count; ++edge) {
            edges.add(endOf(edge, 0), endOf(edge, 1));
        }
        declaredNodes(m_reading.file, edges.nodes, std::max(count, stated));
        readEdgeData(edges);
        if (edgePerRow) {
            m_dataset.assumptions.emplace_back("Each row of the edge array is taken for one edge.");
        }
        m_dataset.graph = m_reading.build(edges);
    }

    void readEdgeData(EdgeList& edges)
    {
        if (const std::optional<Array> weights = take("edge_weight edge_weights")) {
            weights->requireRows(edges.count(), "edge");
            if (weights->columns() != 1) {
                throw weights->error("it must have one number for each edge. Name it edge_attr to keep them all");
            }
            edges.weights = weights->table().values;
        }
        if (const std::optional<Array> features = take("edge_attr edge_feat edge_features")) {
            features->requireRows(edges.count(), "edge");
            m_dataset.edgeFeatures = features->table();
            edges.numberRows();
        }
    }

    void readMembership()
    {
        const NodeId nodes = m_dataset.graph.nodeCount();
        m_unread.erase("num_graphs");
        if (const std::optional<Array> batch = take("batch")) {
            batch->requireRows(nodes, "node");
            for (NodeId node = 0; node < nodes; ++node) {
                m_dataset.graphOf.push_back(static_cast<int>(batch->indexAt(node, 0, nodes)));
            }
            m_dataset.graphs = std::ranges::max(m_dataset.graphOf) + 1;
        }
    }

    void readPart(Part part, std::string_view masks, std::string_view lists)
    {
        const NodeId nodes = m_ofGraphs ? m_dataset.graphs : m_dataset.graph.nodeCount();
        std::vector<Part>& parts = (m_ofGraphs ? m_dataset.graphLabels : m_dataset.nodeLabels).split;
        if (const std::optional<Array> mask = take(masks)) {
            // Several splits stand in columns in PyG, and in rows elsewhere.
            const bool splitPerRow = mask->rows() != nodes && mask->rows() > 0 && mask->columns() == nodes;
            if (!splitPerRow) {
                mask->requireRows(nodes, "node");
            }
            if (mask->size() > nodes && part == Part::Training) {
                m_dataset.assumptions.emplace_back("The masks hold several splits. The first is used.");
            }
            parts.resize(nodes);
            for (NodeId node = 0; node < nodes; ++node) {
                parts[node] = (splitPerRow ? mask->at(0, node) : mask->at(node)) != 0 ? part : parts[node];
            }
        } else if (const std::optional<Array> list = take(lists)) {
            list->requireRows(list->rows(), "node");
            parts.resize(nodes);
            for (std::int64_t row = 0; row < list->rows(); ++row) {
                parts[list->indexAt(row, 0, nodes)] = part;
            }
        }
    }

    const GraphReading& m_reading;
    std::map<std::string, Location> m_unread;
    bool m_ofGraphs = false; ///< whether the labels and the masks are
    Dataset m_dataset{.format = "NumPy"};
};

} // namespace

Dataset readNumpy(GraphReading& reading)
{
    return NumpyReader(reading).read();
}

} // namespace gnnscope
