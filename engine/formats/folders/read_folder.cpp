#include "engine/formats/folders/read_folder.h"

#include "engine/formats/folders/choose_file.h"
#include "engine/formats/folders/folder_tables.h"
#include "engine/formats/graphs/array_graph.h"
#include "engine/formats/recognise.h"
#include "engine/formats/side_files.h"
#include "engine/formats/tables/labels.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <set>

namespace gnnscope {
namespace {

/// Without those that the user's own files replace.
FolderTables tablesToRead(GraphReading& reading, Dataset& dataset)
{
    const GraphChoice& choice = reading.choice;
    const bool namedAlone = reading.inFolder.empty();
    // Users and items may have the same ids, so no table can say which it describes.
    const bool isBipartite = dataset.ids.names.empty() && dataset.ids.numbers.empty() && dataset.ids.first == 0;
    if (isBipartite || (namedAlone && reading.file.plainName().find("edge") == std::string::npos)) {
        return {};
    }
    const std::vector<Location> files = namedAlone ? siblingsOf(reading.file) : reading.inFolder;
    FolderTables tables = findFolderTables(reading.file, files);
    const auto isUsed = [&](const std::optional<Location>& file) {
        return file && std::ranges::count(reading.used, *file) > 0;
    };
    const bool hasOwnNodes = !choice.nodeFile.empty();
    tables.nodes = hasOwnNodes || isUsed(tables.nodes) ? std::nullopt : tables.nodes;
    tables.features =
        hasOwnNodes || !choice.featureFile.empty() || isUsed(tables.features) ? std::nullopt : tables.features;
    tables.labels = hasOwnNodes || !choice.labelFile.empty() ? std::nullopt : tables.labels;
    tables.graphs = choice.graphFile.empty() ? tables.graphs : std::nullopt;
    if (tables.layout == "DGL") {
        reading.used.push_back(*findFile(files, "meta.yaml"));
    }
    if (!namedAlone || !tables.layout.empty()) {
        return tables;
    }
    if (tables.nodes && choice.featureFile.empty() && choice.labelFile.empty()) {
        dataset.assumptions.push_back(std::format(
            "{} lies beside it, and is not used. Open the folder, or pass it with --nodes.", tables.nodes->fileName()));
    }
    return {};
}

void addTables(const FolderTables& tables, GraphReading& reading, Dataset& dataset)
{
    const GraphChoice& choice = reading.choice;
    TableChoice ofNodes{choice.nodeColumns, reading.listener.onSample};
    for (const auto& [file, purpose] :
         {std::pair(tables.nodes, Purpose::Whatever), std::pair(tables.features, Purpose::Features),
          std::pair(tables.labels, Purpose::Labels)}) {
        if (file) {
            addNodeFile(*file, purpose, std::exchange(ofNodes, {}), dataset);
        }
    }
    if (tables.split) {
        NamedArrays masks;
        masks.addArchive(*tables.split);
        replaceLabels({.split = takeSplit(masks, dataset.graph.nodeCount(), dataset)}, dataset.nodeLabels);
    }
    if (tables.graphs) {
        addGraphTable(*tables.graphs, {choice.graphColumns, reading.listener.onSample}, dataset);
    }
    std::vector<std::string> names;
    for (const Location& file : tables.all()) {
        names.push_back(reading.used.emplace_back(file).fileName());
    }
    if (!names.empty()) {
        dataset.assumptions.push_back(std::format("These files are read with the edges: {}.", someOf(names)));
    }
    dataset.format = tables.layout.empty() ? dataset.format : tables.layout;
}

void noteUnusedFiles(const Location& place, const GraphReading& reading, Dataset& dataset)
{
    std::set<std::string> used;
    for (Location file : reading.used) {
        for (used.insert(file.text()); !file.entries.empty(); used.insert(file.text())) {
            file.entries.pop_back();
        }
    }
    GraphChoice choice = reading.choice;
    std::ranges::for_each(choice.sideFiles(), [&](const std::string* name) { used.insert(*name); });
    std::vector<std::string> unused;
    for (const Location& file : reading.inFolder) {
        if (!used.contains(file.text()) && !isProse(file) && !file.plainName().starts_with("pre_")) {
            unused.push_back(std::filesystem::path(file.text()).lexically_relative(place.text()));
        }
    }
    if (!unused.empty()) {
        dataset.assumptions.push_back(std::format("These files are not used: {}.", someOf(unused)));
    }
}

} // namespace

Dataset readPlace(const Location& place, const GraphChoice& choice, const ReadListener& listener, int threads)
{
    bool isTable = false;
    const ReadListener watching{.onProgress = listener.onProgress, .onSample = [&](const TableSample& sample) {
                                    isTable = true;
                                    listener.onSample(sample);
                                }};
    GraphReading reading{.file = place, .choice = choice, .listener = watching, .threads = threads};
    Dataset dataset = recogniseAndRead(reading);
    if (!isTable &&
        (!choice.columns.empty() || !choice.edgeFeatureFile.empty() || choice.headerRows >= 0 || choice.namedIds)) {
        throw place.error(
            std::format("--columns, --header-rows, --named-ids and --edge-features are for tables of edges, "
                        "and this is {}. --format edges reads a text file as such a table",
                        dataset.format));
    }
    if (isTable && reading.file != place) {
        dataset.assumptions.insert(dataset.assumptions.begin(),
                                   std::format("The edges are those of {}.", reading.file.fileName()));
    }
    const FolderTables tables = isTable ? tablesToRead(reading, dataset) : FolderTables();
    try {
        addTables(tables, reading, dataset);
    } catch (const InputError& error) {
        // Only their names said that these files belong to the edges, so the graph must not be lost over them.
        if (!tables.layout.empty() || !choice.nodeColumns.empty() || dynamic_cast<const TooLarge*>(&error) != nullptr) {
            throw;
        }
        reading.file = place;
        reading.inFolder.clear();
        dataset = recogniseAndRead(reading);
        dataset.warnings.push_back(
            std::format("Only the edges are used, since a file beside them does not fit. {}.", error.what()));
    }
    noteUnusedFiles(place, reading, dataset);
    dataset.title = place.fileName();
    std::ranges::transform(reading.used, std::back_inserter(dataset.files), &Location::path);
    dataset.files.push_back(place.path);
    return dataset;
}

} // namespace gnnscope
