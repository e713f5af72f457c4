#include "engine/formats/parts/parts_writer.h"

#include "engine/bundles/dataset_fields.h"
#include "engine/formats/arrays/npy.h"
#include "engine/formats/open_graph.h"
#include "engine/formats/parts/edge_scanner.h"
#include "engine/formats/parts/parts_folder.h"
#include "engine/formats/tables/node_rows.h"
#include "engine/graph/completion.h"
#include "engine/graph/feature_rows.h"
#include "engine/graph/partition.h"
#include "support/json.h"
#include "support/quantities.h"
#include "support/random.h"

#include <cstring>
#include <format>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

/// A `.npy` file of one name in each part, which grows row by row. None stays open, since there may be thousands.
template <class Number>
class PartFiles {
public:
    /// `rowShape` is empty for one number.
    PartFiles(fs::path folder, int parts, std::string name, Shape rowShape)
        : m_folder(std::move(folder)),
          m_name(std::move(name)),
          m_rowShape(std::move(rowShape)),
          m_pending(parts),
          m_rows(parts)
    {
        for (int part = 0; part < parts; ++part) {
            write(part, std::ios::trunc, headerOf(part));
        }
    }

    void add(int part, std::span<const Number> row)
    {
        constexpr std::size_t mostPendingBytes = 8 << 20;
        m_pending[part].append(reinterpret_cast<const char*>(row.data()), row.size_bytes());
        ++m_rows[part];
        if (m_pending[part].size() * m_pending.size() >= mostPendingBytes) {
            write(part, std::ios::app, std::exchange(m_pending[part], {}));
        }
    }
    void add(int part, Number number) { add(part, std::span<const Number>(&number, 1)); }

    /// Returns the rows of each.
    std::vector<std::int64_t> finish()
    {
        for (int part = 0; part < std::ssize(m_rows); ++part) {
            write(part, std::ios::app, m_pending[part]);
            write(part, std::ios::in, headerOf(part));
        }
        return m_rows;
    }

private:
    std::string headerOf(int part) const
    {
        Shape shape{m_rows[part]};
        std::ranges::copy(m_rowShape, std::back_inserter(shape));
        return npyHeader(std::is_integral_v<Number> ? "<i4" : "<f4", shape);
    }
    void write(int part, std::ios::openmode mode, const std::string& bytes) const
    {
        std::ofstream file(fileOfPart(m_folder, part, m_name), std::ios::binary | mode);
        if (!(file << bytes).flush()) {
            throw std::runtime_error(std::format("the parts cannot be written: {}", std::strerror(errno)));
        }
    }

    fs::path m_folder;
    std::string m_name;
    Shape m_rowShape;
    std::vector<std::string> m_pending;
    std::vector<std::int64_t> m_rows;
};

/// Unless another file may describe the nodes before it does.
bool canStreamFeatures(const GraphChoice& graph)
{
    if (graph.featureFile.empty() || !graph.nodeFile.empty() || graph.featureFile == graph.labelFile) {
        return false;
    }
    const Location file = locate(graph.featureFile);
    if (holdsFiles(file) || Input(file).readUpTo(npyMagic.size()) != npyMagic) {
        return false;
    }
    const NpyRows rows(file);
    return rows.isRowMajor() && rows.shape().size() == 2 && rows.shape()[1] > 0 && rows.shape()[1] <= widestRow;
}

class PartsWriter {
public:
    PartsWriter(const Workload& workload, const PartitionChoice& choice, const ReadListener& listener, fs::path folder)
        : m_workload(workload),
          m_listener(listener),
          m_folder(std::move(folder)),
          m_manifest{.parts = choice.parts, .method = choice.method}
    {
    }

    WrittenParts write()
    {
        readAllButWhatStreams();
        complete();
        m_manifest.nodes = m_dataset.graph.nodeCount();
        if (m_manifest.parts > m_manifest.nodes) {
            throw InputError(std::format("{} has {}, which cannot fill {} parts", m_dataset.title,
                                         formatCount(m_manifest.nodes, "node"), m_manifest.parts));
        }
        m_listener.onProgress("Partitioning", 0);
        m_partOf = partition(m_dataset.graph, m_manifest.method, m_manifest.parts, m_workload.seed);
        for (int part = 0; part < m_manifest.parts; ++part) {
            fs::create_directories(fileOfPart(m_folder, part, ""));
        }
        writeNodes();
        writeEdges();
        writeFeatures();
        writeTables();
        return m_written;
    }

private:
    void readAllButWhatStreams()
    {
        const GraphChoice& graph = m_workload.graph;
        if (m_manifest.method != "metis") {
            m_scanner = EdgeScanner::ifPlainList(graph);
        }
        const bool streamsFeatures = canStreamFeatures(graph);
        if (!m_scanner && !streamsFeatures) {
            m_dataset = openGraph(graph, m_workload.seed, m_listener, m_workload.threads);
            return;
        }
        GraphChoice bare = graph;
        bare.featureFile = bare.labelFile = bare.graphFile = "";
        m_dataset =
            m_scanner ? m_scanner->nodes(m_listener) : openGraph(bare, m_workload.seed, m_listener, m_workload.threads);
        GraphChoice beside = graph;
        if (streamsFeatures && m_dataset.types.empty()) {
            const Location file = locate(std::exchange(beside.featureFile, ""));
            const Shape& shape = m_featureFile.emplace(file).shape();
            rowsByPosition(file, shape[0], m_dataset);
            replaceFeatures({.width = static_cast<int>(shape[1])}, m_dataset);
            m_dataset.featuresOnDisk = true;
        }
        beside.nodeColumns = m_scanner ? beside.nodeColumns : "";
        addSideFiles(beside, m_listener, m_dataset);
    }

    void complete()
    {
        const Completion completion = completionOf(m_dataset, m_workload.graph);
        m_seedsFeatures = completion.features > 0 && m_dataset.events.times.empty();
        if (m_seedsFeatures) {
            m_dataset.features.width = completion.features;
        }
        completeDataset(m_dataset, m_workload.graph, m_workload.seed);
        std::ranges::copy_if(std::array{completion.featureNote, completion.classNote},
                             std::back_inserter(m_dataset.assumptions), std::not_fn(&std::string::empty));
        m_written.notes = m_dataset.warnings;
        std::ranges::copy(completion.warnings, std::back_inserter(m_written.notes));
        std::ranges::copy(m_dataset.assumptions, std::back_inserter(m_written.notes));
    }

    void writeNodes()
    {
        PartFiles<NodeId> files(m_folder, m_manifest.parts, "nodes.npy", {});
        for (NodeId node = 0; node < m_manifest.nodes; ++node) {
            files.add(m_partOf[node], node);
        }
        m_written.nodes = files.finish();
    }

    /// An edge goes to the part of its target.
    void writeEdges()
    {
        const Graph& graph = m_dataset.graph;
        m_manifest.weighted =
            m_scanner ? m_scanner->hasWeights() && !m_workload.graph.unweighted : !graph.weights.empty();
        m_manifest.numberedEdges = !graph.rows.empty();
        m_manifest.undirected = m_scanner && (m_scanner->isUndirected() || m_workload.graph.undirected);
        PartFiles<NodeId> ends(m_folder, m_manifest.parts, "edges.npy", {2});
        PartFiles<float> weights(m_folder, m_manifest.weighted ? m_manifest.parts : 0, "weights.npy", {});
        PartFiles<EdgeRow> rows(m_folder, m_manifest.numberedEdges ? m_manifest.parts : 0, "rows.npy", {});
        const auto add = [&](NodeId source, NodeId target, float weight, EdgeRow row) {
            const int part = m_partOf[target];
            m_written.cutEdges += m_partOf[source] != part ? 1 : 0;
            ends.add(part, std::array{source, target});
            if (m_manifest.weighted) {
                weights.add(part, weight);
            }
            if (m_manifest.numberedEdges) {
                rows.add(part, row);
            }
        };
        if (m_scanner) {
            m_scanner->scan("Writing the edges", m_listener,
                            [&](std::uint64_t source, std::uint64_t target, float weight) {
                                add(nodeNumbered(source), nodeNumbered(target), weight, noRow);
                            });
        }
        for (NodeId target = 0; target < graph.nodeCount(); ++target) {
            for (EdgeIndex edge = graph.offsets[target]; edge < graph.offsets[target + 1]; ++edge) {
                add(graph.sources[edge], target, graph.weight(edge), graph.row(edge));
            }
        }
        weights.finish();
        rows.finish();
        m_written.edges = ends.finish();
        m_written.streamedEdges = m_scanner.has_value();
        m_written.lacksReverseEdges = m_manifest.undirected;
    }

    NodeId nodeNumbered(std::uint64_t id) const
    {
        const std::vector<std::uint64_t>& ids = m_dataset.ids.numbers;
        const bool hasNoGaps = ids.back() - ids.front() + 1 == ids.size();
        const std::uint64_t node = hasNoGaps ? id - ids.front() : std::ranges::lower_bound(ids, id) - ids.begin();
        if (node >= ids.size() || ids[node] != id) {
            throw InputError(std::format("{} changed while it was read", m_dataset.title));
        }
        return static_cast<NodeId>(node);
    }

    /// The next of them, in the order of the nodes. Those of a type are padded to the widest type's.
    FloatTable featuresOfBlock(NodeId first, NodeId count)
    {
        const std::size_t width = m_manifest.features;
        if (m_featureFile) {
            return m_featureFile->next(count).table();
        }
        FloatTable block{.width = m_manifest.features, .values = std::vector<float>(count * width)};
        if (m_seedsFeatures) {
            std::ranges::generate(block.values, [this] { return m_seededFeatures.within(1); });
            return block;
        }
        const auto copyFrom = [&](const FloatTable& table, NodeId start) {
            const auto end = static_cast<NodeId>(std::min<std::int64_t>(first + count, start + table.rowCount()));
            for (NodeId node = std::max(first, start); node < end; ++node) {
                std::ranges::copy(table.row(node - start), &block.values[(node - first) * width]);
            }
        };
        copyFrom(m_dataset.features, 0);
        for (const NodeType& type : m_dataset.types.ofNodes) {
            copyFrom(type.features, type.first);
        }
        return block;
    }

    void writeFeatures()
    {
        constexpr int numbersInBlock = 1 << 20;
        int& width = m_manifest.features = m_dataset.features.width;
        for (const NodeType& type : m_dataset.types.ofNodes) {
            width = std::max(width, type.features.width);
        }
        PartFiles<float> files(m_folder, m_manifest.parts, "features.npy", {width});
        const NodeId rowsInBlock = std::max(1, numbersInBlock / std::max(1, width));
        double zeros = 0;
        for (NodeId first = 0; first < m_manifest.nodes; first += rowsInBlock) {
            m_listener.onProgress("Writing the features", static_cast<double>(first) / m_manifest.nodes);
            const NodeId count = std::min(rowsInBlock, m_manifest.nodes - first);
            const FloatTable block = featuresOfBlock(first, count);
            zeros += static_cast<double>(std::ranges::count(block.values, 0.0F));
            for (NodeId row = 0; row < count; ++row) {
                files.add(m_partOf[first + row], block.row(row));
            }
        }
        files.finish();
        m_manifest.featureDensity = 1 - (zeros / m_manifest.nodes / std::max(1, width));
        m_written.streamedFeatures = m_featureFile || m_seedsFeatures;
    }

    void writeTables()
    {
        m_dataset.graph = {.offsets = std::vector<EdgeIndex>(m_manifest.nodes + 1)};
        m_dataset.features.values = {};
        for (NodeType& type : m_dataset.types.ofNodes) {
            type.features.values = {};
        }
        std::erase_if(m_dataset.attributes, [](const Attribute& attribute) { return attribute.name == "x"; });
        m_dataset.parts.reset();
        saveBundle(m_folder / PartsManifest::tablesName, m_dataset);
        writeFileWhole(m_folder / PartsManifest::fileName, jsonText(m_manifest, 2) + '\n');
    }

    const Workload& m_workload;
    const ReadListener& m_listener;
    fs::path m_folder;
    PartsManifest m_manifest;
    Dataset m_dataset; ///< without what streams
    std::optional<EdgeScanner> m_scanner;
    std::optional<NpyRows> m_featureFile;
    bool m_seedsFeatures = false;
    Random m_seededFeatures = seededFeatureDraws(m_workload.seed);
    std::vector<int> m_partOf;
    WrittenParts m_written;
};

} // namespace

WrittenParts writeParts(const Workload& workload, const PartitionChoice& choice, const ReadListener& listener)
{
    const fs::path folder = (fs::absolute(choice.folder) / "").lexically_normal().parent_path();
    if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
        throw InputError(
            std::format("{} is there already, and is no empty folder. Name another, or delete it", folder.string()));
    }
    fs::create_directories(folder.parent_path());
    const TemporaryFolder unfinished(folder.parent_path());
    WrittenParts written = PartsWriter(workload, choice, listener, unfinished.path() / "parts").write();
    fs::rename(unfinished.path() / "parts", folder);
    return written;
}

} // namespace gnnscope
