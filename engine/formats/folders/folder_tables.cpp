#include "engine/formats/folders/folder_tables.h"

#include "engine/formats/folders/choose_file.h"
#include "engine/formats/folders/dgl_meta.h"
#include "support/text.h"

#include <algorithm>
#include <map>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

using Slot = std::optional<Location> FolderTables::*;

/// The names of the files under `edge_data`, `node_data` and `graph_data`.
std::map<std::string, std::string> filesInMeta(const std::vector<Location>& files)
{
    std::map<std::string, std::string> names;
    if (const std::optional<DglMeta> meta = findDglMeta(files); meta && !meta->isTyped()) {
        for (const auto& [section, tables] : {std::pair("edge_data", meta->edges), std::pair("node_data", meta->nodes),
                                              std::pair("graph_data", meta->graphs)}) {
            names[section] = tables.empty() ? "" : tables.front().fileName();
        }
    }
    return names;
}

/// Where the file's name says that it belongs, and whether the name says nothing else.
std::pair<Slot, bool> slotOf(const Location& file)
{
    const fs::path name = file.plainName();
    std::string stem = name.stem();
    std::ranges::replace_if(stem, [](char letter) { return letter == '-' || letter == '.'; }, '_');
    const std::vector<std::string_view> words = split(stem, '_');
    const auto has = [&](std::string_view wanted) {
        return std::ranges::any_of(words, [&](std::string_view word) { return isOneOf(word, wanted); });
    };
    const bool plain = words.size() == 1;
    if (name.extension() == ".npz") {
        return {has("split splits") ? &FolderTables::split : nullptr, stem.ends_with("_0")};
    }
    if (!isOneOf(name.extension().string(), ".csv .tsv .txt .npy .pt .parquet .xlsx .emb") ||
        (has("edge edges") && stem != "group_edges")) {
        return {};
    }
    const bool ofFeatures =
        has("feature features feat feats attributes embedding embeddings") || stem == "x" || name.extension() == ".emb";
    const bool ofLabels = has("label labels class classes target targets") || stem == "y" || stem == "group_edges";
    if (has("graphs") || (has("graph") && ofLabels)) {
        return {&FolderTables::graphs, plain};
    }
    if (ofFeatures != ofLabels) {
        return {ofFeatures ? &FolderTables::features : &FolderTables::labels, plain};
    }
    return {ofFeatures || has("node nodes nodelist vertices") ? &FolderTables::nodes : nullptr, plain};
}

} // namespace

std::vector<Location> FolderTables::all() const
{
    std::vector<Location> files;
    for (const std::optional<Location>& file : {nodes, features, labels, split, graphs}) {
        if (file) {
            files.push_back(*file);
        }
    }
    return files;
}

bool isNamedLikeSideFile(const Location& file)
{
    return slotOf(file).first != nullptr;
}

std::optional<Location> declaredEdges(const std::vector<Location>& files)
{
    const Location* found = findFile(files, filesInMeta(files)["edge_data"]);
    return found != nullptr ? std::optional(*found) : std::nullopt;
}

FolderTables findFolderTables(const Location& edges, const std::vector<Location>& files)
{
    std::vector<Location> beside;
    std::ranges::copy_if(files, std::back_inserter(beside), [&](const Location& file) {
        return file != edges && fs::path(file.text()).parent_path() == fs::path(edges.text()).parent_path();
    });
    FolderTables tables{.layout = edges.plainName() == "out1_graph_edges.txt" ? "Geom-GCN" : ""};
    if (std::map<std::string, std::string> declared = filesInMeta(beside); declared["edge_data"] == edges.plainName()) {
        for (const auto& [section, slot] :
             {std::pair("node_data", &FolderTables::nodes), std::pair("graph_data", &FolderTables::graphs)}) {
            if (const Location* file = findFile(beside, declared[section])) {
                tables.*slot = *file;
            } else if (!declared[section].empty()) {
                throw edges.error("meta.yaml names a file that is not beside it: " + inQuotes(declared[section]));
            }
        }
        tables.layout = "DGL";
        return tables;
    }
    std::erase_if(beside, isProse);
    for (const Slot slot : {&FolderTables::nodes, &FolderTables::features, &FolderTables::labels, &FolderTables::split,
                            &FolderTables::graphs}) {
        std::vector<Location> found;
        std::ranges::copy_if(beside, std::back_inserter(found),
                             [&](const Location& file) { return slotOf(file).first == slot; });
        if (found.size() > 1) {
            std::erase_if(found, [](const Location& file) { return !slotOf(file).second; });
        }
        tables.*slot = found.size() == 1 ? std::optional(found.front()) : std::nullopt;
    }
    return tables;
}

} // namespace gnnscope
