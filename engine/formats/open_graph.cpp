#include "engine/formats/open_graph.h"

#include "engine/formats/published.h"
#include "engine/formats/recognise.h"
#include "engine/formats/side_files.h"
#include "engine/graph/generators.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

Dataset readFrom(const Location& place, const GraphChoice& choice, const ReadListener& listener, int threads)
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
    dataset.title = place.fileName();
    dataset.files.insert(dataset.files.end(), reading.used.begin(), reading.used.end());
    dataset.files.push_back(place.path);
    return dataset;
}

Dataset readPublished(const PublishedDataset& published, const GraphChoice& choice, const ReadListener& listener,
                      int threads)
{
    const std::vector<fs::path> fetched = fetchMissing(published, listener);
    try {
        const fs::path folder = folderOf(published);
        Dataset dataset = readFrom({.path = published.files.size() == 1 ? folder / published.files[0] : folder},
                                   {.name = choice.name}, listener, threads);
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
            refuseHeterogeneous({.path = name}, "it has several kinds of nodes or edges");
        }
        if (const std::string stem = name.substr(0, name.find(':')); stem.find_first_of("./") == std::string::npos) {
            std::vector<std::string> known = namesOf(generators());
            std::ranges::copy(namesOf(publishedDatasets()), std::back_inserter(known));
            throw InputError("no such file, and " + unknownName("graph", stem, known));
        }
    }
    return readFrom(locate(name), choice, listener, threads);
}

} // namespace

Dataset openGraph(const GraphChoice& choice, std::uint64_t seed, const ReadListener& listener, int threads)
{
    try {
        // A side file that is not there shows before a long read.
        const std::optional features =
            choice.featureFile.empty() ? std::nullopt : std::optional(locate(choice.featureFile));
        const std::optional labels = choice.labelFile.empty() ? std::nullopt : std::optional(locate(choice.labelFile));
        Dataset dataset = readOrGenerate(choice, seed, listener, threads);
        if (features) {
            addNodeFeatures(*features, dataset);
        }
        if (labels) {
            addNodeLabels(*labels, dataset);
        }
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
