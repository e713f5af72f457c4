#include "engine/formats/recognise.h"

#include "engine/formats/arrays/npy.h"
#include "engine/formats/arrays/torch_file.h"
#include "engine/formats/folders/choose_file.h"
#include "engine/formats/foreign.h"
#include "engine/formats/graphs/readers.h"
#include "engine/formats/tables/table_file.h"
#include "support/text.h"

#include <algorithm>
#include <array>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

struct Format {
    std::string_view name;
    std::string_view otherNames;
    Reader read;
};

constexpr auto allFormats = std::to_array<Format>({
    {"edges", "edge-list edgelist snap csv tsv networkx events dyglib tgl parquet xlsx dgl geom-gcn", readEdgeTable},
    {"konect", "", readEdgeTable},
    {"jodie", "", readEdgeTable},
    {"triples", "", readEdgeTable},
    {"matrix-market", "mtx matrixmarket mm", readMatrixMarket},
    {"metis", "", readMetis},
    {"dimacs", "gr", readDimacs},
    {"linqs", "", readLinqs},
    {"numpy", "npz npy", readNumpy},
    {"planetoid", "", readPlanetoid},
    {"ogb", "", readOgb},
    {"tu", "", readTu},
    {"adjacency-list", "adjlist", readAdjacencyList},
    {"adjacency-matrix", "dense", readAdjacencyMatrix},
    {"two-rows", "", readTwoRows},
    {"pyg", "torch pt", readPyg},
    {"graphml", "", readGraphMl},
    {"gexf", "", readGexf},
    {"gml", "", readGml},
    {"pajek", "net", readPajek},
    {"matlab", "mat", readMatlab},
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

/// For the formats that their first bytes tell. `start` is in lower case.
Reader readerOfStart(std::string_view start, std::string_view extension)
{
    const auto hasElement = [&](std::string_view name) {
        return start.starts_with('<') && start.find(name) != std::string_view::npos;
    };
    if (start.starts_with(lowercase(npyMagic))) {
        return readNumpy;
    }
    if (start.starts_with("matlab 5.0") || start.starts_with("matlab 7.3")) {
        return readMatlab;
    }
    if (hasElement("<graphml") || hasElement("<gexf")) {
        return hasElement("<graphml") ? readGraphMl : readGexf;
    }
    while (isComment(start) && start.find('\n') != std::string_view::npos) {
        start = trimmed(start.substr(start.find('\n')));
    }
    if (start.starts_with("*vertices") || start.starts_with("*network")) {
        return readPajek;
    }
    const bool opensGraph =
        start.starts_with("graph") && trimmed(start.substr(std::string_view("graph").size())).starts_with('[');
    return opensGraph || start.starts_with("creator \"") ||
                   (extension == ".gml" && start.find('[') != std::string_view::npos)
               ? readGml
               : nullptr;
}

Dataset readSingleFile(GraphReading& reading)
{
    const Location& file = reading.file;
    if (TableFile::isBinary(file)) {
        return readEdgeTable(reading);
    }
    const std::string start = startOf(file);
    const std::string extension = fs::path(file.plainName()).extension();
    if (const Reader read = readerOfStart(start, extension)) {
        return read(reading);
    }
    refuseForeign(file);
    if (start.empty()) {
        throw file.error("the file is empty: it holds no edges");
    }
    if (isOneOf(extension, ".npz .npy .zip .tar .pt .parquet .xlsx")) {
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
    std::optional<Dataset> metis =
        reading.choice.columns.empty() && extension != ".adjlist" ? readIfMetis(reading) : std::nullopt;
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
        if (TorchFile::isOne(reading.file)) {
            reading.used.push_back(reading.file);
            reading.nearby = reading.inFolder;
            return readPyg(reading);
        }
        if (TableFile::isBinary(reading.file) || membershipOf(reading.file).leader == "data.npz") {
            break;
        }
        const std::vector<Location> files = filesIn(reading.file);
        const auto isArray = [](const Location& file) { return file.plainName().ends_with(".npy"); };
        if (!files.empty() && std::ranges::all_of(files, isArray)) {
            reading.used.push_back(reading.file);
            return readNumpy(reading);
        }
        if (findFile(files, "[content_types].xml") != nullptr || findFile(files, "mimetype") != nullptr) {
            throw reading.file.error(
                "this is an office document, or a spreadsheet that is not .xlsx. Save the edges as CSV");
        }
        reading.inFolder.insert(reading.inFolder.end(), files.begin(), files.end());
        if (std::optional<Dataset> typed = readIfTypedFolder(reading, files)) {
            return std::move(*typed);
        }
        refuseTypedFolder(reading.file, files);
        reading.file = chooseFile(reading.file, files);
    }
    reading.used.push_back(reading.file);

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
            if (membershipOf(part).leader == membership.leader && membership.leader != "data.npz") {
                refuseForeign(part, membership.read == readPlanetoid);
            }
        }
        return membership.read(reading);
    }
    return chosen != nullptr ? chosen(reading) : readSingleFile(reading);
}

} // namespace gnnscope
