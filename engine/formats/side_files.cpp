#include "engine/formats/side_files.h"

#include "engine/formats/arrays/npy.h"
#include "engine/formats/arrays/torch_file.h"
#include "engine/formats/foreign.h"
#include "engine/formats/tables/labels.h"
#include "engine/formats/tables/node_rows.h"
#include "engine/formats/text/columns.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

namespace gnnscope {
namespace {

/// Nothing for a table.
std::optional<Array> readArray(const Location& file)
{
    if (TableFile::isBinary(file)) {
        return std::nullopt;
    }
    if (Input input(file); !input.isArchive()) {
        if (input.readUpTo(npyMagic.size()) == npyMagic) {
            return readNpy(file);
        }
        refuseForeign(file);
        return std::nullopt;
    }
    if (const std::vector<Location> files = filesIn(file); files.size() == 1) {
        return readArray(files.front());
    }
    const TorchFile saved(file);
    return saved.tensor(saved.pickle().root(), file.text());
}

Location tableIn(const Location& file)
{
    return holdsFiles(file) && !TableFile::isBinary(file) ? tableIn(filesIn(file).front()) : file;
}

} // namespace

void addNodeFile(const Location& file, Purpose purpose, const TableChoice& choice, Dataset& dataset)
{
    const std::optional<Array> array = readArray(file);
    if (!array) {
        addNodeTable(tableIn(file), purpose, choice, dataset);
        return;
    }
    if (purpose != Purpose::Features && purpose != Purpose::Labels) {
        throw file.error("this is one array, which can be the features or the labels, but not a whole table of nodes");
    }
    if (array->size() == 0) {
        throw file.error(purpose == Purpose::Features ? "it holds no features" : "it holds no labels");
    }
    rowsByPosition(file, array->rows(), dataset);
    if (purpose == Purpose::Features) {
        replaceFeatures(array->table(), dataset);
    } else if (Labels labels = labelsFrom(*array); labels.empty()) {
        throw file.error("it holds no labels");
    } else {
        replaceLabels(std::move(labels), dataset.nodeLabels);
    }
    dataset.files.push_back(file.path);
}

void noteLeakedLabel(Dataset& dataset)
{
    constexpr NodeId fewestToTell = 8;
    const Labels& labels = dataset.nodeLabels;
    const FloatTable& features = dataset.features;
    const NodeId nodes = dataset.graph.nodeCount();
    if (nodes < fewestToTell || dataset.featuresOnDisk || (labels.classes < 2 && labels.targets.width != 1)) {
        return;
    }
    for (int column = 0; column < features.width - features.oneHotWidth; ++column) {
        // Classes may count from 1 in the file.
        std::optional<float> offset;
        NodeId compared = 0;
        const bool equal = std::ranges::all_of(std::views::iota(0, nodes), [&](NodeId node) {
            const float label =
                labels.classes > 0 ? static_cast<float>(labels.values[node]) : labels.targets.values[node];
            if (std::isnan(label) || (labels.classes > 0 && label < 0)) {
                return true;
            }
            ++compared;
            offset = offset.value_or(features.row(node)[column] - label);
            return features.row(node)[column] - label == offset;
        });
        if (equal && compared >= fewestToTell) {
            dataset.warnings.push_back(
                std::format("Feature {} equals the label of every node, so accuracy will mean nothing. "
                            "--node-columns can skip it.",
                            column + 1));
            return;
        }
    }
}

FloatTable readEdgeFeatures(const Location& file, EdgeIndex edges, bool padded)
{
    const std::optional<Array> array = readArray(file);
    if (!array && TableFile::isBinary(file)) {
        throw file.error("the edges' features must be text, .npy or .pt. Or put them into the table of edges");
    }
    if (!array) {
        return readNumbers(tableIn(file), edges, "edge");
    }
    const bool dropsFirst = padded && array->rows() == edges + 1;
    array->requireRows(dropsFirst ? edges + 1 : edges, "edge");
    FloatTable table = array->table();
    table.values.erase(table.values.begin(), table.values.begin() + (dropsFirst ? table.width : 0));
    return table;
}

} // namespace gnnscope
