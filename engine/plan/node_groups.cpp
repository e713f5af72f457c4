#include "engine/plan/node_groups.h"

#include "engine/formats/arrays/array.h"
#include "engine/formats/tables/item_table.h"
#include "engine/formats/text/names.h"
#include "engine/graph/partition.h"
#include "engine/graph/summary.h"
#include "support/errors.h"
#include "support/text.h"

#include <format>

namespace gnnscope {
namespace {

NodeGroups groupsByDegree(const Graph& graph)
{
    NodeGroups groups;
    for (NodeId node = 0; node < graph.nodeCount(); ++node) {
        groups.ofNode.push_back(bandOf(graph.inDegree(node)));
        for (auto band = std::ssize(groups.names); band <= groups.ofNode.back(); ++band) {
            groups.names.push_back(band < 2 ? std::format("in-degree {}", band)
                                            : std::format("in-degree {} to {}", 1LL << (band - 1), (1LL << band) - 1));
        }
    }
    return groups;
}

/// Those without a number come last.
NodeGroups numberedGroups(std::string_view noun, int count, std::vector<int> numbers)
{
    NodeGroups groups{.ofNode = std::move(numbers)};
    for (int number = 0; number < count; ++number) {
        groups.names.push_back(std::format("{} {}", noun, number));
    }
    groups.names.push_back(std::format("no {}", noun));
    std::ranges::replace(groups.ofNode, noLabel, count);
    return groups;
}

std::optional<std::vector<std::string>> textsOfAttribute(const Dataset& dataset, const std::string& name)
{
    for (const Attribute& attribute : dataset.attributes) {
        if (attribute.ofEdges || lowercase(attribute.name) != lowercase(name)) {
            continue;
        }
        if (const FloatTable table = Array::of(attribute).table();
            table.width == 1 && table.rowCount() == dataset.graph.nodeCount()) {
            std::vector<std::string> texts;
            std::ranges::transform(table.values, std::back_inserter(texts),
                                   [](float value) { return std::format("{}", value); });
            return texts;
        }
    }
    return std::nullopt;
}

std::optional<std::vector<std::string>> textsOfColumn(const Dataset& dataset, const Workload& workload)
{
    const GraphChoice& choice = workload.graph;
    if (!choice.nodeFile.empty()) {
        return readNodeColumn({.path = choice.nodeFile}, workload.groups, {.columns = choice.nodeColumns}, dataset);
    }
    for (const std::filesystem::path& file : dataset.files) {
        try {
            if (auto texts =
                    readNodeColumn({.path = file}, workload.groups, {.columns = choice.nodeColumns}, dataset)) {
                return texts;
            }
        } catch (const InputError&) { // NOLINT(bugprone-empty-catch): most of a graph's files are no table of nodes
        }
    }
    return std::nullopt;
}

NodeGroups groupsByColumn(const Dataset& dataset, const Workload& workload)
{
    constexpr int mostGroups = 64;
    std::optional<std::vector<std::string>> texts = textsOfAttribute(dataset, workload.groups);
    if (!texts && dataset.types.ofNodes.size() < 2) {
        texts = textsOfColumn(dataset, workload);
    }
    if (!texts) {
        throw InputError(std::format("--groups: the nodes have no column {}. Choose degree, community, class, or a "
                                     "column of the table that --nodes names",
                                     inQuotes(workload.groups)));
    }
    NameTable values;
    NodeGroups groups;
    for (const std::string& text : *texts) {
        groups.ofNode.push_back(values.findOrAdd(text));
        if (values.count() > mostGroups) {
            throw InputError(std::format("--groups: the column {} has more than {} different values",
                                         inQuotes(workload.groups), mostGroups));
        }
    }
    if (const std::optional<std::string> twins = values.warningOfCase("groups")) {
        throw InputError(std::format("--groups: {} Spell them alike, or tell them further apart", *twins));
    }
    std::vector<std::string> sorted(values.names().begin(), values.names().end());
    std::ranges::sort(sorted);
    for (int& group : groups.ofNode) {
        group = static_cast<int>(std::ranges::lower_bound(sorted, values.names()[group]) - sorted.begin());
    }
    std::ranges::replace(sorted, std::string(), "no " + workload.groups);
    groups.names = std::move(sorted);
    return groups;
}

} // namespace

std::vector<GroupFigures> NodeGroups::emptyFigures() const
{
    std::vector<GroupFigures> figures;
    std::ranges::transform(names, std::back_inserter(figures),
                           [](const std::string& name) { return GroupFigures{.name = name}; });
    for (const int group : ofNode) {
        ++figures[group].nodes;
    }
    return figures;
}

NodeGroups groupNodes(const Dataset& dataset, const Workload& workload)
{
    const std::string choice = lowercase(workload.groups);
    if (choice == "degree") {
        return groupsByDegree(dataset.graph);
    }
    if (choice == "community") {
        // Few and even, so that each has enough test nodes.
        const int count = std::min(8, dataset.graph.nodeCount());
        return numberedGroups("community", count, partition(dataset.graph, "metis", count, 0));
    }
    if (choice != "class") {
        return groupsByColumn(dataset, workload);
    }
    if (dataset.nodeLabels.classes == 0) {
        throw InputError("--groups class: the nodes have no classes");
    }
    return numberedGroups("class", dataset.nodeLabels.classes, dataset.nodeLabels.values);
}

std::vector<GroupFigures> accuracyByGroup(const NodeGroups& groups, const Labels& labels,
                                          std::span<const int> predicted)
{
    std::vector<GroupFigures> figures = groups.emptyFigures();
    std::vector<double> right(figures.size());
    for (std::size_t node = 0; node < predicted.size(); ++node) {
        if (labels.split[node] == Part::Test && labels.values[node] != noLabel) {
            ++figures[groups.ofNode[node]].testNodes;
            right[groups.ofNode[node]] += predicted[node] == labels.values[node] ? 1 : 0;
        }
    }
    for (std::size_t group = 0; group < figures.size(); ++group) {
        if (figures[group].testNodes > 0) {
            figures[group].accuracy = right[group] / static_cast<double>(figures[group].testNodes);
        }
    }
    return figures;
}

std::optional<double> worstAccuracy(std::span<const GroupFigures> groups)
{
    std::optional<double> worst;
    for (const GroupFigures& group : groups) {
        if (group.testNodes >= fewestTestNodesOfGroup && (!worst || group.accuracy < worst)) {
            worst = group.accuracy;
        }
    }
    return worst;
}

} // namespace gnnscope
