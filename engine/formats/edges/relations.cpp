#include "engine/formats/edges/relations.h"

#include "engine/formats/edges/cell_kinds.h"
#include "support/text.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace gnnscope {
namespace {

/// "movie" for the column `movieId`.
std::string typeNameOf(const EdgeLayout& layout, Role end, std::string_view usual)
{
    std::string name = columnKey(cellAt(layout.header, findFamily(layout.roles, end).value_or(0)));
    if (name.ends_with("id")) {
        name.resize(name.size() - 2);
    }
    return name.size() > 1 && !isNumber(name) ? name : std::string(usual);
}

std::vector<NodeType> nodeTypesOf(const EdgeLayout& layout, const EdgeRows& rows, NodeId sources, bool ofTriples)
{
    if (!rows.itemIds.fromEdges) {
        return {{.name = ofTriples ? "entity" : "node"}};
    }
    std::vector<NodeType> types{{.name = typeNameOf(layout, Role::Source, "user"), .count = sources, .ids = rows.ids},
                                {.name = typeNameOf(layout, Role::Target, "item"),
                                 .first = sources,
                                 .count = rows.edges.nodes - sources,
                                 .ids = rows.itemIds}};
    if (types[0].name == types[1].name) {
        types[0].name = "user";
        types[1].name = "item";
    }
    return types;
}

/// Numbers ascend, so that relation 3 here is relation 3 in the user's script. Names keep the order of the file.
std::vector<int> orderOfRelations(const std::vector<std::string>& relations)
{
    std::vector<int> order(relations.size());
    std::iota(order.begin(), order.end(), 0);
    if (std::ranges::all_of(relations, [](const std::string& name) { return wholeNumber(name).has_value(); })) {
        std::ranges::stable_sort(order, {}, [&](int relation) { return wholeNumber(relations[relation]); });
    }
    return order;
}

} // namespace

bool namesRelation(std::string_view cell)
{
    return isOneOf(columnKey(cell), "relation relationtype rel predicate edgetype etype");
}

bool holdsTriples(std::span<const Cells> rows)
{
    std::array<std::set<std::string_view>, 3> values;
    for (std::size_t column = 0; column < values.size(); ++column) {
        if (columnKind(rows, column) != CellKind::Text) {
            return false;
        }
        for (const Cells& row : rows) {
            values.at(column).insert(cellAt(row, column));
        }
    }
    const auto share = [&](std::size_t one, std::size_t other) {
        return std::ranges::any_of(values.at(one), [&](std::string_view id) { return values.at(other).contains(id); });
    };
    return !share(1, 0) && !share(1, 2) && (share(0, 2) || 2 * values[1].size() <= values[2].size());
}

Types typesOfTable(const EdgeLayout& layout, const EdgeRows& rows, NodeId sources, const GraphReading& reading)
{
    const bool hasItems = rows.itemIds.fromEdges;
    if (rows.relations.size() < 2 && !(hasItems && reading.choice.typed)) {
        return {};
    }
    if (hasItems && !rows.graphOf.empty()) {
        refuseHeterogeneous(reading.file, "it is a collection of several typed graphs");
    }
    Types types{.ofNodes = nodeTypesOf(layout, rows, sources, layout.ofTriples)};
    const std::vector<std::string> relations = rows.relations.empty() ? std::vector<std::string>{"to"} : rows.relations;
    const std::vector<int> order = orderOfRelations(relations);
    for (const int relation : order) {
        types.ofEdges.push_back({.relation = relations[relation], .target = hasItems ? 1 : 0});
    }
    const std::vector<int> typeOf = inverted(order);
    types.ofRows.resize(rows.edges.count());
    std::ranges::transform(rows.relationOf, types.ofRows.begin(), [&](int relation) { return typeOf[relation]; });
    return types;
}

} // namespace gnnscope
