// MATLAB's files have no fixed names. These are those of SuiteSparse, DeepWalk's data, Facebook100 and their like.
#include "engine/formats/graphs/array_graph.h"
#include "engine/formats/graphs/readers.h"
#include "engine/formats/modules/module_file.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace gnnscope {
namespace {

constexpr std::string_view namesOfAdjacency = "a adj adjacency network net graph w";
constexpr std::string_view namesOfFeatures = "x features feature feat attributes attr attrb fea";
constexpr std::string_view namesOfLabels = "y label labels group gnd class";

std::string variableOf(const StoredArray& array)
{
    return array.name.substr(0, array.name.find('.'));
}

/// Empty if the file has edges in some other form, or none.
std::string findAdjacency(const std::vector<StoredArray>& arrays, const Location& file)
{
    std::vector<std::string> named;
    std::vector<std::string> others;
    for (const StoredArray& array : arrays) {
        const std::string key = lowercase(variableOf(array));
        const bool isSquare = array.shape.size() == 2 && array.shape[0] == array.shape[1] && array.shape[0] > 1;
        if (isOneOf(key, "edge_index edges src")) {
            return "";
        }
        if ((isSquare || array.name.ends_with(".shape")) && !isOneOf(key, namesOfFeatures) &&
            !isOneOf(key, namesOfLabels)) {
            (isOneOf(key, namesOfAdjacency) ? named : others).push_back(variableOf(array));
        }
    }
    const std::vector<std::string>& found = named.empty() ? others : named;
    if (found.size() > 1) {
        throw file.error(std::format(
            "it holds several matrices that may be the graph: {}. Save the one that you want as A", someOf(found)));
    }
    return found.empty() ? "" : found.front();
}

/// What other files call the features or the labels. Empty for any other variable.
std::string usualNameOf(const std::string& variable, bool isSparse)
{
    if (isOneOf(lowercase(variable), namesOfFeatures)) {
        return isSparse ? "attr" : "x";
    }
    return isOneOf(lowercase(variable), namesOfLabels) ? "label" : "";
}

/// MATLAB's classes count from 1.
Array countedFromZero(const Array& labels, const std::string& name)
{
    std::vector<double> classes;
    for (std::int64_t row = 0; row < labels.rows() && labels.columns() == 1; ++row) {
        classes.push_back(labels.at(row) - 1);
    }
    const bool fromOne = !classes.empty() && std::ranges::all_of(classes, [](double each) {
        return each >= 0 && each == std::floor(each);
    }) && std::ranges::min(classes) == 0;
    return fromOne ? Array::of(name, classes) : labels;
}

} // namespace

Dataset readMatlab(GraphReading& reading)
{
    std::vector<StoredArray> stored = ModuleFile(reading.file, "matlab").read();
    const std::string adjacency = findAdjacency(stored, reading.file);
    NamedArrays arrays;
    arrays.sparseFormats = {{"adj_", "csc"}, {"attr_", "csc"}, {"label_", "csc"}};
    for (StoredArray& each : stored) {
        const std::string variable = variableOf(each);
        const bool isSparse = variable != each.name;
        const std::string name = variable == adjacency ? "adj" : usualNameOf(variable, isSparse);
        if (each.unread || (isSparse && name.empty())) {
            if (std::ranges::count(arrays.unread, variable) == 0) {
                arrays.unread.push_back(variable);
            }
            continue;
        }
        // A vector is a matrix of one row there.
        if (each.shape.size() == 2 && each.shape[0] == 1) {
            each.shape.erase(each.shape.begin());
        }
        const std::string title = std::format("{}: {}", reading.file.text(), inQuotes(each.name));
        const Array array =
            Array::of({title, each.type, each.shape, std::make_shared<const std::string>(std::move(each.bytes))}, true);
        if (isSparse) {
            arrays.add(name + "_" + each.name.substr(variable.size() + 1), array);
        } else {
            arrays.add(name.empty() ? variable : name, name == "label" ? countedFromZero(array, title) : array);
        }
    }
    Dataset dataset = graphFromArrays(reading, std::move(arrays), "MATLAB");
    dataset.assumptions.push_back(adjacency.empty() ? "The ids in its array of edges are taken to count from 0."
                                                    : std::format("The graph is the matrix {}.", inQuotes(adjacency)));
    return dataset;
}

} // namespace gnnscope
