#include "engine/formats/tables/node_rows.h"

#include "engine/formats/tables/labels.h"
#include "engine/formats/text/numbers.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <climits>
#include <format>
#include <numeric>
#include <utility>

namespace gnnscope {
namespace {

/// Node i becomes `moved[i]`, of that many. The nodes have no features or labels yet.
void moveNodes(const std::vector<NodeId>& moved, NodeId nodes, Dataset& dataset)
{
    EdgeList edges = edgesOf(dataset.graph);
    edges.nodes = nodes;
    for (auto* ends : {&edges.sources, &edges.targets, &dataset.events.sources, &dataset.events.targets}) {
        std::ranges::transform(*ends, ends->begin(), [&](NodeId node) { return moved[node]; });
    }
    dataset.graph = buildGraph(edges);
    const std::vector<int> graphs =
        std::exchange(dataset.graphOf, std::vector<int>(dataset.graphOf.empty() ? 0 : nodes));
    for (std::size_t node = 0; node < graphs.size(); ++node) {
        dataset.graphOf[moved[node]] = graphs[node];
    }
}

/// `ids` are those of the graph and more.
void addIsolatedNodes(const Location& file, NodeIds ids, Dataset& dataset)
{
    const NodeId before = dataset.graph.nodeCount();
    const auto nodes = static_cast<NodeId>(ids.numbers.size() + ids.names.size());
    std::vector<NodeId> moved(before);
    for (NodeId node = 0; node < before; ++node) {
        moved[node] = ids.numbers.empty()
                          ? node
                          : static_cast<NodeId>(std::ranges::lower_bound(ids.numbers, dataset.ids.number(node)) -
                                                ids.numbers.begin());
    }
    moveNodes(moved, nodes, dataset);
    dataset.ids = std::move(ids);
    dataset.ids.fromEdges = false;
    // A name may show that the row is a total or a remark.
    const std::string example = dataset.ids.names.empty() ? "" : ", such as " + inQuotes(dataset.ids.names.back());
    dataset.warnings.push_back(std::format("{} describes {} that no edge names{}. Such a node is kept, isolated.",
                                           file.fileName(), formatCount(nodes - before, "node"), example));
}

void addUnknownIds(const Location& file, const std::vector<std::string>& texts, Dataset& dataset)
{
    NodeIds ids = dataset.ids;
    const NodeFinder finder(dataset);
    std::int64_t known = 0;
    for (const std::string& text : texts) {
        if (finder.find(text)) {
            ++known;
        } else if (!ids.names.empty()) {
            ids.names.push_back(text);
        } else if (const std::optional<std::int64_t> id = wholeNumber(text); id >= 0) {
            ids.numbers.push_back(id.value_or(0));
        }
    }
    std::ranges::sort(ids.numbers);
    if (known > 0 && known < std::ssize(texts)) {
        addIsolatedNodes(file, std::move(ids), dataset);
    }
}

} // namespace

NodeFinder::NodeFinder(const Dataset& dataset) : m_ids(dataset.ids), m_nodes(dataset.graph.nodeCount())
{
    for (NodeId node = 0; node < std::ssize(m_ids.names); ++node) {
        m_names.findOrAdd(m_ids.names[node]);
        m_nodeOfName.resize(m_names.count(), node);
    }
}

std::optional<NodeId> NodeFinder::find(std::string_view text) const
{
    if (!m_ids.names.empty()) {
        const std::optional<int> name = m_names.find(text);
        return name ? std::optional(m_nodeOfName[*name]) : std::nullopt;
    }
    const std::int64_t id = wholeNumber(text).value_or(-1);
    const std::int64_t node =
        m_ids.numbers.empty()
            ? std::max<std::int64_t>(id, -1) - static_cast<std::int64_t>(m_ids.first)
            : std::ranges::lower_bound(m_ids.numbers, static_cast<std::uint64_t>(id)) - m_ids.numbers.begin();
    const bool found = node >= 0 && node < m_nodes && std::cmp_equal(m_ids.number(static_cast<NodeId>(node)), id);
    return found ? std::optional(static_cast<NodeId>(node)) : std::nullopt;
}

std::vector<int> rowsByPosition(const Location& file, std::int64_t rows, Dataset& dataset)
{
    const NodeIds& ids = dataset.ids;
    const NodeId nodes = dataset.graph.nodeCount();
    if (rows == nodes) {
        dataset.assumptions.push_back(std::format("The rows of {} are taken to follow the nodes{}.", file.fileName(),
                                                  ids.names.empty() ? " in ascending order" : "' order"));
    } else {
        const auto count = static_cast<std::uint64_t>(rows);
        const bool fromOne = !ids.numbers.empty() && ids.numbers.front() > 0 && ids.numbers.back() == count;
        if (!ids.fromEdges || ids.numbers.empty() || rows > mostNodes || (ids.numbers.back() >= count && !fromOne)) {
            throw file.error(
                std::format("it has {}, but the graph has {}. A table with a column named id can say which is which",
                            formatCount(rows, "row"), formatCount(nodes, "node")));
        }
        dataset.assumptions.push_back(
            std::format("The rows of {} are taken for the ids from {} on.", file.fileName(), fromOne ? 1 : 0));
        NodeIds all{.numbers = std::vector<std::uint64_t>(rows)};
        std::iota(all.numbers.begin(), all.numbers.end(), fromOne ? 1 : 0);
        addIsolatedNodes(file, std::move(all), dataset);
    }
    dataset.ids.fromEdges = false;
    std::vector<int> order(rows);
    std::iota(order.begin(), order.end(), 0);
    return order;
}

std::vector<int> rowsById(const Location& file, const std::vector<std::string>& ids, Dataset& dataset)
{
    if (std::exchange(dataset.ids.fromEdges, false)) {
        addUnknownIds(file, ids, dataset);
    }
    const NodeFinder finder(dataset);
    std::vector<int> order(dataset.graph.nodeCount(), -1);
    std::int64_t unknown = 0;
    for (int row = 0; row < std::ssize(ids); ++row) {
        const std::optional<NodeId> node = finder.find(ids[row]);
        unknown += node ? 0 : 1;
        if (node && std::exchange(order[*node], row) >= 0) {
            throw file.error(std::format("the id {} is listed twice", inQuotes(ids[row])));
        }
    }
    if (unknown == std::ssize(ids)) {
        throw file.error(
            std::format("none of its ids is a node of the graph, whose first is {}", inQuotes(dataset.ids.text(0))));
    }
    NameTable spellings;
    for (const auto* names : {&std::as_const(dataset.ids.names), &ids}) {
        std::ranges::for_each(*names,
                              [&](const std::string& name) { spellings.findOrAdd(isDigits(name) ? "" : name); });
    }
    if (const std::optional<std::string> warning = spellings.warningOfCase("nodes");
        warning && std::ranges::count(dataset.warnings, *warning) == 0) {
        dataset.warnings.push_back(*warning);
    }
    if (unknown > 0) {
        dataset.warnings.push_back(std::format("{} has {} that the graph lacks. Such a row is not used.",
                                               file.fileName(), formatCount(unknown, "id")));
    }
    return order;
}

void putNodesInOrderOfRows(std::vector<int>& order, Dataset& dataset)
{
    const auto placeOf = [](int row) { return row < 0 ? INT_MAX : row; };
    std::vector<NodeId> nodes(order.size());
    std::iota(nodes.begin(), nodes.end(), 0);
    std::ranges::stable_sort(nodes, {}, [&](NodeId node) { return placeOf(order[node]); });
    moveNodes(inverted(nodes), static_cast<NodeId>(nodes.size()), dataset);
    std::vector<std::string> names;
    std::ranges::transform(nodes, std::back_inserter(names), [&](NodeId node) { return dataset.ids.names[node]; });
    dataset.ids.names = std::move(names);
    std::ranges::sort(order, {}, placeOf);
    std::erase_if(dataset.assumptions, [](const std::string& note) { return note.starts_with("Ids are names."); });
}

void replaceFeatures(FloatTable features, Dataset& dataset)
{
    dataset.features = std::move(features);
    std::erase_if(dataset.attributes, [](const Attribute& attribute) { return attribute.name == "x"; });
}

} // namespace gnnscope
