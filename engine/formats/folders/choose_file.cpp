#include "engine/formats/folders/choose_file.h"

#include "engine/formats/folders/folder_tables.h"
#include "engine/formats/graphs/readers.h"
#include "engine/formats/text/numbers.h"
#include "engine/formats/typed/typed_readers.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <ranges>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

bool isInFolder(const Location& file, std::string_view name)
{
    return fs::path(file.text()).parent_path().filename() == name;
}

bool isNamedLikeEdges(const Location& file)
{
    const std::string name = file.plainName();
    const bool isSideFile =
        isOneOf(fs::path(name).extension().string(), ".npy .pt .json") || name.find("feat") != std::string::npos;
    return !isSideFile &&
           (name.starts_with("out.") || name.starts_with("ml_") || name.find("edge") != std::string::npos);
}

/// What a PyG data set makes of its raw files. One that saves each graph apart is read from the first.
bool isProcessed(const Location& file)
{
    const std::string name = file.plainName();
    const bool isLater =
        name.starts_with("data_") && name != "data_0.pt" && isDigits(fs::path(name).stem().string().substr(5));
    return isInFolder(file, "processed") && name.ends_with(".pt") && !name.starts_with("pre_") && !isLater;
}

/// Keeps the files that pass the first test which only one passes.
void narrowDown(std::vector<Location>& files)
{
    using Test = bool (*)(const Location&);
    const Test isCalledEdges = [](const Location& file) {
        return isOneOf(fs::path(file.plainName()).stem().string(), "edges edge edgelist edge_list links");
    };
    const Test isNoTable = [](const Location& file) { return !isNamedLikeSideFile(file); };
    for (const Test test : {&isNamedLikeEdges, isCalledEdges, &isProcessed, isNoTable}) {
        if (std::ranges::count_if(files, test) == 1) {
            std::erase_if(files, std::not_fn(test));
        }
    }
    if (std::ranges::any_of(files, isProcessed)) {
        std::erase_if(files, std::not_fn(isProcessed));
    }
}

} // namespace

Membership membershipOf(const Location& file)
{
    const std::string name = file.plainName();
    const std::string stem = fs::path(name).stem();
    const std::string extension = fs::path(name).extension();
    if (isOneOf(extension, ".content .cites")) {
        return {readLinqs, stem + ".cites"};
    }
    if (name.starts_with("ind.") && isOneOf(extension, ".x .y .tx .ty .allx .ally .graph .index")) {
        return {readPlanetoid, (extension == ".index" ? fs::path(stem).stem().string() : stem) + ".graph"};
    }
    if (name.ends_with("_a.txt") || name.ends_with("_graph_indicator.txt")) {
        return {readTu, name.substr(0, name.rfind(name.ends_with("_a.txt") ? "_a" : "_graph")) + "_a.txt"};
    }
    if (isOneOf(name, "edge.csv num-node-list.csv num-edge-list.csv")) {
        return {readOgb, "edge.csv"};
    }
    if (name == "data.npz" && isInFolder(file, "raw") && holdsFiles(file) &&
        findFile(filesIn(file), "num_nodes_list.npy") != nullptr) {
        return {readOgb, name};
    }
    return {};
}

bool isOrdinaryName(const Location& file)
{
    return file.plainName() == "edge.csv" || file.plainName().ends_with("_a.txt");
}

std::optional<Dataset> readIfTypedFolder(GraphReading& reading, const std::vector<Location>& files)
{
    constexpr std::string_view typeList = "triplet-type-list.csv";
    if (std::ranges::count(files, typeList, &Location::plainName) == 1) {
        return readTypedOgb(reading, *findFile(files, typeList));
    }
    if (const std::optional<DglMeta> meta = findDglMeta(files); meta && meta->isTyped()) {
        return readTypedDgl(reading, *meta);
    }
    // Beside another graph, train.txt and test.txt are only its split.
    const auto isGraph = [](const Location& file) {
        return isNamedLikeEdges(file) || membershipOf(file).read != nullptr;
    };
    const std::vector<Location> triples = reading.choice.format == "triples" || std::ranges::none_of(files, isGraph)
                                              ? findTripleFiles(files, reading.choice)
                                              : std::vector<Location>();
    return triples.empty() ? std::nullopt : std::optional(readTriples(reading, triples));
}

void refuseTypedFolder(const Location& place, const std::vector<Location>& files)
{
    for (const Location& file : files) {
        const fs::path folder = fs::path(file.text()).parent_path();
        if (isOneOf(file.plainName(), "triplet-type-list.csv nodetype-has-label.csv edge_reltype.csv num-node-dict.csv "
                                      "relations.dict relation2id.txt link.dat edge_index_dict.npz") ||
            (folder.parent_path().filename() == "relations" && folder.string().find("___") != std::string::npos)) {
            refuseHeterogeneous(place, std::format("it has {}", file.fileName()));
        }
    }
}

bool isProse(const Location& file)
{
    const std::string name = file.plainName();
    const std::string first = name.substr(0, name.find_first_of("._-"));
    return isOneOf(first, "readme license licence copying manifest release meta ent rel") ||
           isOneOf(fs::path(name).extension().string(), ".md .pdf .html .py .ipynb .png .jpg .bib .gnn .gnnscope");
}

Location chooseFile(const Location& place, const std::vector<Location>& files)
{
    const auto isLeader = [&](const Location& file) {
        const Membership membership = membershipOf(file);
        return membership.read != nullptr && !isOrdinaryName(file) &&
               (file.plainName() == membership.leader || isOneOf(file.plainName(), "num-node-list.csv") ||
                membership.read == readTu);
    };
    const auto isPart = [](const Location& file) {
        return membershipOf(file).read != nullptr && !isOrdinaryName(file);
    };
    const auto isData = [](const Location& file) { return !isProse(file); };

    if (std::optional<Location> declared = declaredEdges(files)) {
        return std::move(*declared);
    }
    std::vector<Location> found;
    std::ranges::copy_if(files, std::back_inserter(found), isLeader);
    if (const auto part = std::ranges::find_if(files, isPart); found.empty() && part != files.end()) {
        return *part;
    }
    if (found.empty()) {
        std::ranges::copy_if(files, std::back_inserter(found), isData);
        narrowDown(found);
    } else if (const fs::path home = fs::path(found.front().text()).parent_path(); found.size() == 1) {
        // A data set in a folder of its own does not hide the graphs that lie outside it.
        std::ranges::copy_if(files, std::back_inserter(found), [&](const Location& file) {
            return home != fs::path(place.text()) && isNamedLikeEdges(file) && isData(file) &&
                   !file.text().starts_with(home.parent_path().string());
        });
    }
    if (found.size() == 1) {
        return found.front();
    }
    constexpr int mostNamed = 6;
    std::vector<std::string> names;
    for (const Location& file : found | std::views::take(mostNamed)) {
        names.push_back(fs::path(file.text()).lexically_relative(place.text()));
    }
    throw place.error(found.empty()
                          ? "it holds no graph"
                          : std::format("it holds several files that may be graphs: {}{}. Name the one to open",
                                        joined(names, ", "), found.size() > mostNamed ? " and more" : ""));
}

} // namespace gnnscope
