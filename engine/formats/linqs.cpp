#include "engine/formats/linqs.h"

#include "engine/formats/node_names.h"
#include "engine/formats/text_table.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <set>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

/// `cora.content` for `Cora.content.gz`.
fs::path plainName(const fs::path& path)
{
    const fs::path name = lowercase(path.filename().string());
    return name.extension() == ".gz" ? name.stem() : name;
}

fs::path findPart(const fs::path& chosen, std::string_view extension)
{
    const bool isFolder = fs::is_directory(chosen);
    const fs::path folder = isFolder ? chosen : fs::absolute(chosen).parent_path();
    std::set<fs::path> found;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        const fs::path name = plainName(entry.path());
        if (name.extension() == extension && !name.string().starts_with('.') &&
            (isFolder || name.stem() == plainName(chosen).stem())) {
            found.insert(entry.path());
        }
    }
    if (found.empty()) {
        throw InputError(std::format("{}: there is no {} file. A LINQS graph needs NAME.content and NAME.cites",
                                     folder.string(), extension));
    }
    if (plainName(*found.begin()) != plainName(*found.rbegin())) {
        throw InputError(
            std::format("{}: there are several {} files. Name the one to open", folder.string(), extension));
    }
    return *found.begin();
}

void readPapers(const fs::path& path, NodeNames& papers, Dataset& dataset)
{
    TextTable table(path);
    std::vector<std::string> classOfPaper;
    while (const Fields* fields = table.next()) {
        const Fields& row = *fields;
        if (papers.count() == 0) {
            if (row.size() < 3 || !table.number(row[1])) {
                dataset.assumptions.push_back(
                    std::format("The line that begins {} is taken for a title or header.", inQuotes(row.front())));
                continue;
            }
            dataset.featureWidth = static_cast<int>(row.size()) - 2;
        }
        if (std::ssize(row) != dataset.featureWidth + 2) {
            throw table.error(std::format("expected an id, {} and a class, but found {}",
                                          formatCount(dataset.featureWidth, "feature"),
                                          formatCount(std::ssize(row), "field")));
        }
        if (papers.findOrAdd(row.front()) != std::ssize(classOfPaper)) {
            throw table.error(std::format("the id {} is listed twice", inQuotes(row.front())));
        }
        for (const std::string_view field : std::span(row).subspan(1, dataset.featureWidth)) {
            const std::optional<float> value = table.number(field);
            if (!value) {
                throw table.error(std::format("the feature {} is not a finite number", inQuotes(field)));
            }
            dataset.features.push_back(*value);
        }
        classOfPaper.emplace_back(row.back());
    }
    if (classOfPaper.empty()) {
        throw InputError(std::format("{}: no line has an id, features and a class", path.string()));
    }
    NodeNames classes;
    for (const std::string& name : std::set(classOfPaper.begin(), classOfPaper.end())) {
        classes.findOrAdd(name);
    }
    dataset.classes = classes.count();
    for (const std::string& name : classOfPaper) {
        dataset.labels.push_back(classes.findOrAdd(name));
    }
}

EdgeList readCitations(const fs::path& path, NodeNames& papers, Dataset& dataset)
{
    TextTable table(path);
    EdgeList edges;
    bool anyRows = false;
    while (const Fields* fields = table.next()) {
        const Fields& row = *fields;
        anyRows = true;
        if (edges.sources.empty() && std::ranges::none_of(row, [&](auto id) { return papers.find(id).has_value(); }) &&
            !wholeNumber(row.front())) {
            dataset.assumptions.push_back(
                std::format("The line that begins {} is taken for a title or header.", inQuotes(row.front())));
            continue;
        }
        if (row.size() != 2) {
            throw table.error(std::format("expected a cited and a citing paper, but found {}",
                                          formatCount(std::ssize(row), "field")));
        }
        const NodeId cited = papers.findOrAdd(row[0]);
        edges.add(papers.findOrAdd(row[1]), cited);
    }
    if (anyRows && edges.sources.empty()) {
        throw InputError(std::format("{}: no line names a paper of the .content file", path.string()));
    }
    edges.nodes = papers.count();
    return edges;
}

} // namespace

bool isLinqsFile(const fs::path& path)
{
    const fs::path extension = plainName(path).extension();
    return extension == ".content" || extension == ".cites";
}

Dataset readLinqs(const fs::path& path)
{
    const fs::path content = findPart(path, ".content");
    const fs::path cites = findPart(content, ".cites");
    Dataset dataset{.format = "LINQS", .assumptions = {"An edge runs from the citing paper to the cited one."}};
    NodeNames papers;
    readPapers(content, papers, dataset);
    const NodeId described = papers.count();
    dataset.graph = buildGraph(readCitations(cites, papers, dataset));
    if (papers.count() > described) {
        dataset.warnings.push_back(
            std::format("{} names {} that {} lacks. They get zero features and no label.", cites.filename().string(),
                        formatCount(papers.count() - described, "paper"), content.filename().string()));
        const std::size_t values = static_cast<std::size_t>(papers.count()) * dataset.featureWidth;
        requireMemory(content.string(), static_cast<double>(values * sizeof(float)));
        dataset.features.resize(values);
        dataset.labels.resize(papers.count(), noLabel);
    }
    return dataset;
}

} // namespace gnnscope
