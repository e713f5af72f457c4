#include "engine/formats/recognise.h"

#include "engine/formats/arrays/npy.h"
#include "engine/formats/foreign.h"
#include "engine/formats/graphs/readers.h"
#include "engine/formats/text/table.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

using Reader = Dataset (*)(GraphReading&);

struct Format {
    std::string_view name;
    std::string_view otherNames;
    Reader read;
};

constexpr auto allFormats = std::to_array<Format>({
    {"edges", "edge-list edgelist snap csv tsv networkx events dyglib tgl", readEdgeTable},
    {"konect", "", readEdgeTable},
    {"jodie", "", readEdgeTable},
    {"matrix-market", "mtx matrixmarket mm", readMatrixMarket},
    {"metis", "", readMetis},
    {"dimacs", "gr", readDimacs},
    {"linqs", "", readLinqs},
    {"numpy", "npz npy", readNumpy},
    {"planetoid", "", readPlanetoid},
    {"ogb", "", readOgb},
    {"tu", "", readTu},
});

/// Null if the user leaves it to us.
Reader chosenReader(const GraphChoice& choice)
{
    if (choice.format.empty()) {
        return nullptr;
    }
    const auto* found = std::ranges::find_if(allFormats, [&](const Format& format) {
        return format.name == choice.format || isOneOf(choice.format, format.otherNames);
    });
    if (found == allFormats.end()) {
        throw InputError("--format: " + unknownName("format", choice.format, formatNames()));
    }
    return found->read;
}

/// For a data set of several files: its reader, and the name of the file that stands for it.
struct Membership {
    Reader read = nullptr;
    std::string leader;
};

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
    return {};
}

/// An ordinary edge list may be called edge.csv or part_a.txt too.
bool isOrdinaryName(const Location& file)
{
    return file.plainName() == "edge.csv" || file.plainName().ends_with("_a.txt");
}

void refuseTypedFolder(const Location& place, const std::vector<Location>& files)
{
    for (const Location& file : files) {
        const fs::path folder = fs::path(file.text()).parent_path();
        if (isOneOf(file.plainName(), "triplet-type-list.csv nodetype-has-label.csv edge_reltype.csv num-node-dict.csv "
                                      "relations.dict relation2id.txt link.dat") ||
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

/// The one file that holds the folder's graph, or that stands for its data set.
Location chooseFile(const Location& place, const std::vector<Location>& files)
{
    const auto isLeader = [&](const Location& file) {
        const Membership membership = membershipOf(file);
        return membership.read != nullptr && !isOrdinaryName(file) &&
               (file.plainName() == membership.leader || isOneOf(file.plainName(), "num-node-list.csv") ||
                membership.read == readTu);
    };
    const auto isNamedLikeEdges = [](const Location& file) {
        const std::string name = file.plainName();
        const bool isSideFile =
            isOneOf(fs::path(name).extension().string(), ".npy .pt .json") || name.find("feat") != std::string::npos;
        return !isSideFile &&
               (name.starts_with("out.") || name.starts_with("ml_") || name.find("edge") != std::string::npos);
    };
    const auto isPart = [](const Location& file) {
        return membershipOf(file).read != nullptr && !isOrdinaryName(file);
    };
    const auto isData = [](const Location& file) { return !isProse(file); };

    std::vector<Location> found;
    std::ranges::copy_if(files, std::back_inserter(found), isLeader);
    if (const auto part = std::ranges::find_if(files, isPart); found.empty() && part != files.end()) {
        return *part;
    }
    if (found.empty()) {
        std::ranges::copy_if(files, std::back_inserter(found), isData);
        if (std::ranges::count_if(found, isNamedLikeEdges) == 1) {
            std::erase_if(found, std::not_fn(isNamedLikeEdges));
        }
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

/// An edge list has the same number of fields on every line, so only a strict reading can tell a regular graph.
std::optional<Dataset> readIfMetis(GraphReading& reading)
{
    try {
        Dataset dataset = readMetis(reading);
        if (dataset.warnings.empty() && dataset.graph.edgeCount() > 0) {
            dataset.assumptions.emplace_back("The file is taken for METIS, whose every rule it fits.");
            return dataset;
        }
    } catch (const InputError&) {
        return std::nullopt;
    }
    return std::nullopt;
}

bool hasDimacsProblem(const Location& file)
{
    LineReader lines(file);
    Fields fields;
    for (auto line = lines.next(); line; line = lines.next()) {
        const std::string text = lowercase(trimmed(*line));
        if (!text.empty() && text != "c" && !text.starts_with("c ") && !text.starts_with("c\t") &&
            !text.starts_with("c-")) {
            splitFields(text, blanks, fields);
            return fields.size() == 4 && fields[0] == "p" && isOneOf(fields[1], "sp edge edges col max min asn");
        }
    }
    return false;
}

Dataset readSingleFile(GraphReading& reading)
{
    const Location& file = reading.file;
    const std::string start = startOf(file);
    const std::string extension = fs::path(file.plainName()).extension();
    if (start.starts_with(lowercase(npyMagic))) {
        return readNumpy(reading);
    }
    refuseForeign(file);
    if (start.empty()) {
        throw file.error("the file is empty: it holds no edges");
    }
    if (isOneOf(extension, ".npz .npy .zip .tar")) {
        throw file.error("damaged or cut short: it does not begin as such a file does");
    }
    if (extension == ".mtx" || std::string_view(start)
                                   .substr(std::min(start.find_first_not_of("% "), start.size()))
                                   .starts_with("matrixmarket")) {
        return readMatrixMarket(reading);
    }
    if (hasDimacsProblem(file)) {
        return readDimacs(reading);
    }
    if (isOneOf(extension, ".graph .metis") && reading.choice.columns.empty()) {
        return readMetis(reading);
    }
    std::optional<Dataset> metis = reading.choice.columns.empty() ? readIfMetis(reading) : std::nullopt;
    return metis ? std::move(*metis) : readEdgeTable(reading);
}

} // namespace

std::vector<std::string> formatNames()
{
    return namesOf(allFormats);
}

Dataset recogniseAndRead(GraphReading& reading)
{
    const Reader chosen = chosenReader(reading.choice);
    while (holdsFiles(reading.file)) {
        const std::vector<Location> files = filesIn(reading.file);
        const auto isArray = [](const Location& file) { return file.plainName().ends_with(".npy"); };
        if (!files.empty() && std::ranges::all_of(files, isArray)) {
            return readNumpy(reading);
        }
        if (findFile(files, "[content_types].xml") != nullptr || findFile(files, "mimetype") != nullptr) {
            throw reading.file.error("this is a spreadsheet or another office document. Save the edges as CSV");
        }
        if (findFile(files, "data.pkl") != nullptr) {
            throw reading.file.error(
                "this is a file of torch.save. Save the graph with numpy.savez(FILE, edge_index=..., x=..., y=...)");
        }
        refuseTypedFolder(reading.file, files);
        reading.file = chooseFile(reading.file, files);
    }
    reading.used.push_back(reading.file.path);

    const Membership membership = membershipOf(reading.file);
    if (membership.read != nullptr || chosen != nullptr) {
        reading.nearby = siblingsOf(reading.file);
    }
    const bool standsAlone =
        isOrdinaryName(reading.file) && std::ranges::none_of(reading.nearby, [&](const Location& file) {
            return !isOrdinaryName(file) && membershipOf(file).leader == membership.leader;
        });
    if (membership.read != nullptr && !standsAlone && (chosen == nullptr || chosen == membership.read)) {
        refuseTypedFolder(reading.file, reading.nearby);
        reading.file = reading.part(membership.leader, "This");
        for (const Location& part : reading.nearby) {
            if (membershipOf(part).leader == membership.leader) {
                refuseForeign(part, membership.read == readPlanetoid);
            }
        }
        return membership.read(reading);
    }
    return chosen != nullptr ? chosen(reading) : readSingleFile(reading);
}

} // namespace gnnscope
