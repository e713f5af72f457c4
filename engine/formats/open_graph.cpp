#include "engine/formats/open_graph.h"

#include "engine/formats/folders/read_folder.h"
#include "engine/formats/parts/parts_folder.h"
#include "engine/formats/published.h"
#include "engine/formats/side_files.h"
#include "engine/graph/generators.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <set>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

Dataset readPublished(const PublishedDataset& published, const GraphChoice& choice, const ReadListener& listener,
                      int threads)
{
    const std::vector<fs::path> fetched = fetchMissing(published, listener);
    try {
        const fs::path folder = folderOf(published);
        Dataset dataset = readPlace({.path = published.files.size() == 1 ? folder / published.files[0] : folder},
                                    {.name = choice.name, .asStored = choice.asStored}, listener, threads);
        dataset.title = published.name;
        dataset.assumptions.insert(dataset.assumptions.begin(), std::format("This data is published by {}, at {}.",
                                                                            published.credit, published.address));
        return dataset;
    } catch (const TooLarge&) {
        throw;
    } catch (const InputError& error) {
        // A stream that broke off without a stated length must not stay as the data.
        std::ranges::for_each(fetched, [](const fs::path& file) { fs::remove(file); });
        throw InputError(
            std::format("{}. {}", error.what(),
                        fetched.empty() ? "Delete the file to download it again" : "The download was deleted"));
    }
}

Dataset readOrGenerate(const GraphChoice& choice, std::uint64_t seed, const ReadListener& listener, int threads)
{
    const std::string& name = choice.name;
    if (!fs::exists(name)) {
        if (std::optional<Dataset> generated = generate(name, seed)) {
            return std::move(*generated);
        }
        if (const PublishedDataset* published = findPublishedDataset(name)) {
            return readPublished(*published, choice, listener, threads);
        }
        if (isOneOf(lowercase(name),
                    "ogbn-mag ogbl-biokg ogbl-wikikg2 mag240m dblp imdb aifb fb15k fb15k-237 wn18rr")) {
            throw InputError(std::format(
                "{} is a typed data set, which is not downloaded by name. Download it, and name its folder or archive",
                name));
        }
        if (const std::string stem = name.substr(0, name.find(':')); stem.find_first_of("./") == std::string::npos) {
            std::vector<std::string> known = namesOf(generators());
            std::ranges::copy(namesOf(publishedDatasets()), std::back_inserter(known));
            throw InputError("no such file, and " + unknownName("graph", stem, known));
        }
    }
    return isPartsFolder(name) ? readPartsFolder(name, threads) : readPlace(locate(name), choice, listener, threads);
}

/// The files that the user names beside the graph.
class SideFiles {
public:
    /// One that is not there shows at once, before a long read.
    SideFiles(const GraphChoice& choice, const ReadListener& listener)
        : m_choice(choice),
          m_nodes(located(choice.nodeFile)),
          m_features(located(choice.featureFile)),
          m_labels(located(choice.labelFile)),
          m_graphs(located(choice.graphFile)),
          m_listener{listener.onProgress, [this, &listener](const TableSample& sample) {
                         m_shown.insert(sample.of);
                         listener.onSample(sample);
                     }}
    {
    }

    const ReadListener& listener() const { return m_listener; }

    void addTo(Dataset& dataset) const
    {
        if (dataset.types.ofNodes.size() > 1 && (m_nodes || m_features || m_labels || m_graphs)) {
            throw InputError("the graph has several node types, and a file beside it cannot say which it describes. "
                             "Save them as PyG's HeteroData, or in DGL's CSV layout");
        }
        const bool oneForBoth = m_features && m_features == m_labels;
        for (const auto& [file, purpose] :
             {std::pair(m_nodes, Purpose::Whatever),
              std::pair(m_features, oneForBoth ? Purpose::FeaturesAndLabels : Purpose::Features),
              std::pair(oneForBoth ? std::nullopt : m_labels, Purpose::Labels)}) {
            // The roles that the user gives, and the preview, are those of the first table of nodes.
            if (file) {
                const TableChoice first{m_choice.nodeColumns, m_listener.onSample};
                addNodeFile(*file, purpose, m_shown.contains(TableOf::Nodes) ? TableChoice() : first, dataset);
            }
        }
        if (m_graphs) {
            addGraphTable(*m_graphs, {m_choice.graphColumns, m_listener.onSample}, dataset);
        }
        for (const auto& [columns, of] :
             {std::pair(m_choice.nodeColumns, TableOf::Nodes), std::pair(m_choice.graphColumns, TableOf::Graphs)}) {
            if (!columns.empty() && !m_shown.contains(of)) {
                throw InputError(std::format("{} gives the roles of a table, and {} names none", columnsFlag(of),
                                             of == TableOf::Nodes ? "--nodes" : "--graphs"));
            }
        }
        if (m_features || m_labels || m_shown.contains(TableOf::Nodes)) {
            noteLeakedLabel(dataset);
        }
    }

private:
    static std::optional<Location> located(const std::string& name)
    {
        return name.empty() ? std::nullopt : std::optional(locate(name));
    }

    const GraphChoice& m_choice;
    std::optional<Location> m_nodes;
    std::optional<Location> m_features;
    std::optional<Location> m_labels;
    std::optional<Location> m_graphs;
    std::set<TableOf> m_shown;
    ReadListener m_listener;
};

void settleTypes(const GraphChoice& choice, Dataset& dataset)
{
    Types& types = dataset.types;
    if (choice.typed && types.empty()) {
        throw InputError("--typed needs a table of users and items, or one with several relations. --columns "
                         "source,item says that two columns hold different kinds of nodes");
    }
    if (choice.undirected && !types.empty()) {
        throw InputError("--undirected is not for a typed graph, where a reverse edge would be of another type. Use "
                         "--inverse-relations");
    }
    // A table of nodes may have added isolated ones.
    if (types.ofNodes.size() == 1) {
        types.ofNodes.front().count = dataset.graph.nodeCount();
    }
}

} // namespace

void addSideFiles(const GraphChoice& choice, const ReadListener& listener, Dataset& dataset)
{
    SideFiles sideFiles(choice, listener);
    sideFiles.addTo(dataset);
    settleTypes(choice, dataset);
}

Dataset openGraph(const GraphChoice& choice, std::uint64_t seed, const ReadListener& listener, int threads,
                  StoredFeatures stored)
{
    try {
        SideFiles sideFiles(choice, listener);
        Dataset dataset = readOrGenerate(choice, seed, sideFiles.listener(), threads);
        const bool mayGetFeatures = !choice.featureFile.empty() || !choice.nodeFile.empty();
        if (dataset.featuresOnDisk && (stored == StoredFeatures::Read || mayGetFeatures)) {
            loadFeatures(dataset);
        }
        sideFiles.addTo(dataset);
        settleTypes(choice, dataset);
        if (choice.unweighted) {
            dataset.graph.weights = {};
        }
        if (choice.undirected) {
            const EdgeIndex before = dataset.graph.edgeCount();
            dataset.graph = symmetrised(dataset.graph);
            dataset.assumptions.push_back(std::format("Making the graph undirected added {}.",
                                                      formatCount(dataset.graph.edgeCount() - before, "reverse edge")));
        }
        return dataset;
    } catch (const fs::filesystem_error& error) {
        throw InputError(std::format("{}: cannot be read: {}",
                                     error.path1().empty() ? choice.name : error.path1().string(),
                                     error.code().message()));
    }
}

} // namespace gnnscope
