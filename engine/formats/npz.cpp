#include "engine/formats/npz.h"

#include "engine/formats/npy.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <set>

namespace gnnscope {
namespace {

class NpzReader {
public:
    explicit NpzReader(const std::filesystem::path& path) : m_file(path.string())
    {
        const std::set<std::string> used{"edge_index", "x", "y", "edge_weight", "train_mask", "num_nodes"};
        ArchiveReader archive(path, ArchiveReader::Kind::Zip);
        while (const std::optional<std::string> entry = archive.nextEntry()) {
            const std::string name = lowercase(std::filesystem::path(*entry).stem().string());
            if (used.contains(name)) {
                m_arrays.try_emplace(name, archive, m_file + ": " + name);
            } else {
                m_unused.push_back(inQuotes(name));
            }
        }
    }

    Dataset read()
    {
        const NpyArray* index = find("edge_index");
        if (index == nullptr) {
            fail("there is no array named edge_index, only " +
                 (m_unused.empty() ? "node data" : joined(m_unused, ", ")));
        }
        if (!m_unused.empty()) {
            m_dataset.warnings.push_back(std::format("These arrays are not used: {}.", joined(m_unused, ", ")));
        }
        readEdges(*index);
        if (const NpyArray* features = findForNodes("x")) {
            readFeatures(*features);
        }
        if (const NpyArray* labels = findForNodes("y")) {
            readLabels(*labels);
        }
        if (const NpyArray* mask = findForNodes("train_mask"); mask != nullptr && m_dataset.classes > 0) {
            readSplit(*mask);
        }
        return std::move(m_dataset);
    }

private:
    [[noreturn]] void fail(std::string_view cause) const { throw InputError(std::format("{}: {}", m_file, cause)); }

    const NpyArray* find(const std::string& name) const
    {
        const auto found = m_arrays.find(name);
        return found != m_arrays.end() ? &found->second : nullptr;
    }

    const NpyArray* findForNodes(const std::string& name) const
    {
        const NpyArray* array = find(name);
        if (array != nullptr && array->rows() != m_dataset.graph.nodeCount()) {
            fail(std::format("{} has {}, but the graph has {}", name, formatCount(array->rows(), "row"),
                             formatCount(m_dataset.graph.nodeCount(), "node")));
        }
        return array;
    }

    float finite(double value, std::string_view name, std::int64_t row) const
    {
        if (std::isnan(value) || std::abs(value) > std::numeric_limits<float>::max()) {
            fail(std::format("{}, row {}: {} is not a finite 32-bit number", name, row, value));
        }
        return static_cast<float>(value);
    }

    std::optional<double> statedNodeCount() const
    {
        if (const NpyArray* count = find("num_nodes"); count != nullptr && count->rows() * count->columns() == 1) {
            return finite(count->at(0), "num_nodes", 0);
        }
        const NpyArray* table = find("x") != nullptr ? find("x") : find("y");
        return table != nullptr ? std::optional(static_cast<double>(table->rows())) : std::nullopt;
    }

    void readEdges(const NpyArray& index)
    {
        const bool edgePerRow = index.rows() != 2;
        if (index.dimensions() != 2 || (edgePerRow && index.columns() != 2)) {
            fail(std::format("edge_index is {} by {}, but must be 2 by the number of edges", index.rows(),
                             index.columns()));
        }
        const std::int64_t count = edgePerRow ? index.rows() : index.columns();
        const std::optional<double> stated = statedNodeCount();
        const double limit = stated.value_or(mostNodes);
        if (limit > mostNodes || count > mostEdges) {
            fail(std::format("a graph may have at most {} nodes and {} edges", formatCount(mostNodes),
                             formatCount(mostEdges)));
        }
        EdgeList edges{.nodes = static_cast<NodeId>(std::max(0.0, stated.value_or(0)))};
        const auto endOf = [&](std::int64_t edge, int end) {
            const double id = edgePerRow ? index.at(edge, end) : index.at(end, edge);
            if (id < 0 || id >= limit || id != std::floor(id)) {
                fail(std::format("edge_index, edge {}: {} is not a node from 0 to {:.0f}", edge, id, limit - 1));
            }
            edges.nodes = std::max(edges.nodes, static_cast<NodeId>(id) + 1);
            return static_cast<NodeId>(id);
        };
        for (std::int64_t edge = 0; edge < count; ++edge) {
            edges.add(endOf(edge, 0), endOf(edge, 1));
        }
        if (const NpyArray* weights = find("edge_weight")) {
            if (weights->rows() != count || weights->columns() != 1) {
                fail(std::format("edge_weight must have one number for each of the {}", formatCount(count, "edge")));
            }
            for (std::int64_t edge = 0; edge < count; ++edge) {
                edges.weights.push_back(finite(weights->at(edge), "edge_weight", edge));
            }
        }
        if (edges.nodes == 0) {
            fail("the graph has no nodes");
        }
        if (edgePerRow) {
            m_dataset.assumptions.emplace_back("Each row of edge_index is taken for one edge.");
        }
        requireMemory(m_file, 24.0 * edges.nodes);
        m_dataset.graph = buildGraph(edges);
    }

    void readFeatures(const NpyArray& features)
    {
        if (features.columns() > widestRow) {
            fail(std::format("x has more columns than the limit of {}", formatCount(widestRow)));
        }
        requireMemory(m_file + ": x", static_cast<double>(features.rows() * features.columns()) * sizeof(float));
        m_dataset.featureWidth = static_cast<int>(features.columns());
        m_dataset.features.reserve(features.rows() * features.columns());
        for (std::int64_t row = 0; row < features.rows(); ++row) {
            for (std::int64_t column = 0; column < features.columns(); ++column) {
                m_dataset.features.push_back(finite(features.at(row, column), "x", row));
            }
        }
    }

    void readLabels(const NpyArray& labels)
    {
        if (labels.columns() != 1) {
            fail("y must hold one class for each node. Save y.argmax(1) if it is one-hot");
        }
        for (std::int64_t row = 0; row < labels.rows(); ++row) {
            const double label = labels.at(row);
            const bool unlabelled = std::isnan(label) || label < 0;
            if (!unlabelled && (label >= widestRow || label != std::floor(label))) {
                fail(std::format("y, row {}: {} is not a class, a whole number below {}", row, label,
                                 formatCount(widestRow)));
            }
            m_dataset.labels.push_back(unlabelled ? noLabel : static_cast<int>(label));
        }
        m_dataset.classes = std::ranges::max(m_dataset.labels) + 1;
    }

    void readSplit(const NpyArray& mask)
    {
        if (mask.columns() == 0) {
            fail("train_mask is empty");
        }
        if (mask.columns() > 1) {
            m_dataset.assumptions.emplace_back("train_mask holds several splits. The first is used.");
        }
        for (std::int64_t row = 0; row < mask.rows(); ++row) {
            m_dataset.trainingTargets.push_back(mask.at(row) != 0 ? m_dataset.labels[row] : noLabel);
        }
    }

    std::string m_file;
    std::map<std::string, NpyArray> m_arrays;
    std::vector<std::string> m_unused;
    Dataset m_dataset{.format = "NumPy archive"};
};

} // namespace

Dataset readNpz(const std::filesystem::path& path)
{
    return NpzReader(path).read();
}

} // namespace gnnscope
