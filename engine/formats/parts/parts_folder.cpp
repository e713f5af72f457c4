#include "engine/formats/parts/parts_folder.h"

#include "engine/bundles/dataset_fields.h"
#include "engine/formats/arrays/npy.h"
#include "engine/graph/feature_rows.h"
#include "support/errors.h"
#include "support/json.h"

#include <format>
#include <numeric>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

PartsManifest readManifest(const fs::path& folder)
{
    constexpr std::uintmax_t longest = 1 << 20;
    const Location file{.path = folder / PartsManifest::fileName};
    try {
        const nlohmann::json json = parseJson(readSmallFile(file.path, longest));
        if (json.at("format").get<int>() > PartsManifest::newestFormat) {
            throw file.error("a newer gnnscope wrote these parts. Upgrade, or partition the graph again");
        }
        auto manifest = json.get<PartsManifest>();
        if (manifest.parts < 1 || manifest.nodes < 1 || manifest.nodes > mostNodes || manifest.features < 0 ||
            manifest.features > widestRow) {
            throw file.error("it is damaged: a count is out of range");
        }
        return manifest;
    } catch (const nlohmann::json::exception& error) {
        throw file.error(std::format("it is damaged: {}", error.what()));
    }
}

Location existingFileOfPart(const fs::path& folder, int part, std::string_view name)
{
    Location file{.path = fileOfPart(folder, part, name)};
    if (!fs::is_regular_file(file.path)) {
        throw file.error("it is missing. Copy the whole folder, or partition the graph again");
    }
    return file;
}

Ownership readOwnership(const fs::path& folder, const PartsManifest& manifest)
{
    std::vector<NodeId> nodeAt;
    Ownership ownership;
    for (int part = 0; part < manifest.parts; ++part) {
        const Array nodes = readNpy(existingFileOfPart(folder, part, "nodes.npy"));
        for (std::int64_t row = 0; row < nodes.rows(); ++row) {
            nodeAt.push_back(static_cast<NodeId>(nodes.indexAt(row, 0, manifest.nodes)));
        }
        ownership.starts.push_back(static_cast<NodeId>(nodeAt.size()));

        const Location features = existingFileOfPart(folder, part, "features.npy");
        const Shape shape{nodes.rows(), manifest.features};
        if (Input(features).readUpTo(npyHeaderBytes) != npyHeader("<f4", shape) ||
            fs::file_size(features.path) != npyHeaderBytes + (shape[0] * shape[1] * sizeof(float))) {
            throw features.error(std::format("it is cut short, or does not hold {} float32 numbers", shapeText(shape)));
        }
    }
    if (std::ssize(nodeAt) == manifest.nodes) {
        ownership.placeOf.assign(manifest.nodes, -1);
        for (NodeId place = 0; place < manifest.nodes; ++place) {
            ownership.placeOf[nodeAt[place]] = place;
        }
    }
    if (ownership.placeOf.empty() || std::ranges::min(ownership.placeOf) < 0) {
        throw Location{.path = folder}.error(
            "its parts do not hold each node once. They may be of different partitions");
    }
    return ownership;
}

/// The rows that every table of the edges has.
std::int64_t rowsOfEdgeTables(const Dataset& dataset)
{
    std::int64_t rows = mostEdges;
    for (const std::int64_t count :
         {std::ssize(dataset.types.ofRows), dataset.edgeFeatures.rowCount(), std::ssize(dataset.events.times)}) {
        rows = count > 0 ? std::min(rows, count) : rows;
    }
    return rows;
}

void readEdgesOfPart(const fs::path& folder, int part, const PartsManifest& manifest, std::int64_t tableRows,
                     EdgeList& edges)
{
    const Array ends = readNpy(existingFileOfPart(folder, part, "edges.npy"));
    if (ends.columns() != 2) {
        throw ends.error("it must have two columns");
    }
    constexpr double bytesToBuildEdge = 24;
    requireMemory(folder.string() + ": the edges", bytesToBuildEdge * static_cast<double>(ends.rows()));
    for (std::int64_t row = 0; row < ends.rows(); ++row) {
        edges.add(static_cast<NodeId>(ends.indexAt(row, 0, manifest.nodes)),
                  static_cast<NodeId>(ends.indexAt(row, 1, manifest.nodes)));
    }
    const auto column = [&](std::string_view name) {
        Array array = readNpy(existingFileOfPart(folder, part, name));
        array.requireRows(ends.rows(), "edge");
        return array;
    };
    if (manifest.weighted) {
        const Array weights = column("weights.npy");
        for (std::int64_t row = 0; row < weights.rows(); ++row) {
            edges.weights.push_back(weights.finiteAt(row));
        }
    }
    if (manifest.numberedEdges) {
        const Array rows = column("rows.npy");
        for (std::int64_t row = 0; row < rows.rows(); ++row) {
            edges.rows.push_back(static_cast<EdgeRow>(rows.indexAt(row, 0, tableRows)));
        }
    }
}

} // namespace

bool isPartsFolder(const fs::path& path)
{
    std::error_code ignored;
    return fs::exists(path / PartsManifest::fileName, ignored) && fs::exists(path / PartsManifest::tablesName, ignored);
}

Dataset readPartsFolder(const fs::path& folder, int threads)
{
    const PartsManifest manifest = readManifest(folder);
    auto dataset = loadBundle<Dataset>(folder / PartsManifest::tablesName);
    const auto parts =
        std::make_shared<const StoredParts>(fs::absolute(folder), manifest.method, readOwnership(folder, manifest),
                                            manifest.features, manifest.featureDensity);
    int widest = dataset.features.width;
    for (const NodeType& type : dataset.types.ofNodes) {
        widest = std::max(widest, type.features.width);
    }
    if (dataset.graph.nodeCount() != manifest.nodes || widest != manifest.features) {
        throw Location{.path = folder}.error("its files are of different graphs");
    }

    EdgeList edges{.nodes = manifest.nodes};
    for (int part = 0; part < manifest.parts; ++part) {
        readEdgesOfPart(folder, part, manifest, rowsOfEdgeTables(dataset), edges);
    }
    dataset.graph = buildGraph(edges, threads);
    if (manifest.undirected) {
        edges = {};
        dataset.graph = symmetrised(dataset.graph);
    }
    dataset.format = std::format("{} parts, by {}", manifest.parts, manifest.method);
    dataset.parts = parts;
    dataset.featuresOnDisk = true;
    dataset.files = {folder / PartsManifest::fileName, folder / PartsManifest::tablesName};
    return dataset;
}

void loadFeatures(Dataset& dataset)
{
    const auto read = [&](NodeId first, NodeId count, FloatTable& table) {
        std::vector<NodeId> nodes(count);
        std::iota(nodes.begin(), nodes.end(), first);
        const FloatTable padded = featureRowsOf(
            {.features = {.width = dataset.parts->width}, .parts = dataset.parts, .featuresOnDisk = true}, nodes);
        table.values.reserve(nodes.size() * table.width);
        for (NodeId row = 0; row < count; ++row) {
            std::ranges::copy(padded.row(row).first(table.width), std::back_inserter(table.values));
        }
    };
    if (dataset.features.width > 0) {
        std::vector<NodeId> all(dataset.graph.nodeCount());
        std::iota(all.begin(), all.end(), 0);
        dataset.features.values = featureRowsOf(dataset, all).values;
    }
    for (NodeType& type : dataset.types.ofNodes) {
        read(type.first, type.features.width > 0 ? type.count : 0, type.features);
    }
    dataset.featuresOnDisk = false;
}

} // namespace gnnscope
