#include "engine/formats/edge_list.h"

#include "engine/formats/node_names.h"
#include "engine/formats/text_table.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <cctype>
#include <format>

namespace gnnscope {
namespace {

struct Layout {
    std::size_t rowsAbove = 0; ///< a title and a header
    std::size_t source = 0;
    std::size_t target = 1;
    std::optional<std::size_t> weight;
    std::size_t columns = 0;
    bool numericIds = false;
};

/// Ignores case, spaces and underscores.
std::optional<std::size_t> findColumn(const Fields& header, std::string_view names)
{
    for (std::size_t column = 0; column < header.size(); ++column) {
        std::string name = lowercase(header[column]);
        std::erase_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; });
        if (std::ranges::count(split(names, ' '), name) > 0) {
            return column;
        }
    }
    return std::nullopt;
}

std::optional<Layout> layoutFromHeader(const std::vector<Fields>& rows, Dataset& notes)
{
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const Fields& header = rows[row];
        const auto source = findColumn(header, "source src from sourceid srcid fromid fromnodeid node1 id1");
        const auto target = findColumn(header, "target dst dest destination to targetid dstid toid tonodeid node2 id2");
        if (!source || !target) {
            continue;
        }
        const Layout layout{.rowsAbove = row + 1,
                            .source = *source,
                            .target = *target,
                            .weight = findColumn(header, "weight weights edgeweight w value")};
        for (std::size_t column = 0; column < header.size(); ++column) {
            if (column != source && column != target && column != layout.weight && !header[column].empty()) {
                notes.warnings.push_back(std::format("The column {} is not used.", inQuotes(header[column])));
            }
        }
        return layout;
    }
    return std::nullopt;
}

bool hasNumericIds(const Fields& row, const Layout& layout)
{
    return row.size() > std::max(layout.source, layout.target) && wholeNumber(row[layout.source]) &&
           wholeNumber(row[layout.target]);
}

/// Without known column names, a title or header is what stands above the data and does not look like it.
Layout layoutFromData(const TextTable& table, const std::vector<Fields>& rows, Dataset& notes)
{
    Layout layout;
    const bool numeric = hasNumericIds(rows.back(), layout) || hasNumericIds(rows[rows.size() / 2], layout);
    const auto isAboveData = [&](const Fields& row) {
        const auto isNumber = [&](std::string_view field) { return table.number(field).has_value(); };
        if (numeric) {
            return row.empty() ||
                   (!isNumber(row[0]) && (row.size() < 2 || !isNumber(row[1]) || row.size() > rows.back().size()));
        }
        return row.size() != rows.back().size() && row.size() != rows[rows.size() / 2].size();
    };
    for (; layout.rowsAbove + 1 < rows.size() && isAboveData(rows[layout.rowsAbove]); ++layout.rowsAbove) {
        const Fields& row = rows[layout.rowsAbove];
        notes.assumptions.push_back(std::format("The line {} is taken for a title or header.",
                                                inQuotes(joined({row.begin(), row.end()}, " "))));
    }
    const Fields& first = rows[layout.rowsAbove];
    if (first.size() > 2 && table.number(first[2])) {
        layout.weight = 2;
        notes.assumptions.emplace_back("The third column is taken for the edge's weight.");
    }
    if (const std::size_t used = layout.weight ? 3 : 2; first.size() > used) {
        notes.warnings.push_back(std::format("Only the first {} columns are used.", used));
    }
    return layout;
}

Layout findLayout(const TextTable& table, Dataset& notes)
{
    const std::vector<Fields> rows = table.sample();
    if (rows.empty()) {
        return {};
    }
    const std::optional<Layout> named = layoutFromHeader(rows, notes);
    Layout layout = named ? *named : layoutFromData(table, rows, notes);
    const auto data = std::span(rows).subspan(layout.rowsAbove);
    layout.columns = rows[named ? layout.rowsAbove - 1 : layout.rowsAbove].size();
    const auto numericRows = std::ranges::count_if(data, [&](const Fields& row) { return hasNumericIds(row, layout); });
    layout.numericIds = 2 * numericRows >= std::ssize(data);
    return layout;
}

/// Replaces each id by its rank among the distinct ids. `ends` holds source and target in turn.
void numberAscending(const std::vector<std::int64_t>& ends, EdgeList& edges, Dataset& notes)
{
    const auto [least, most] = std::ranges::minmax(ends);
    std::vector<std::int64_t> ids;
    std::vector<NodeId> rankByOffset;
    // A table is much quicker than sorting, and no larger than the input when ids are this dense.
    if (most - least < 2 * std::ssize(ends)) {
        rankByOffset.resize(most - least + 1);
        for (const std::int64_t id : ends) {
            rankByOffset[id - least] = 1;
        }
        for (NodeId& entry : rankByOffset) {
            edges.nodes += std::exchange(entry, edges.nodes);
        }
    } else {
        ids = ends;
        std::ranges::sort(ids);
        ids.erase(std::ranges::unique(ids).begin(), ids.end());
        edges.nodes = static_cast<NodeId>(ids.size());
    }
    const auto rank = [&](std::int64_t id) {
        return ids.empty() ? rankByOffset[id - least]
                           : static_cast<NodeId>(std::ranges::lower_bound(ids, id) - ids.begin());
    };
    for (std::size_t end = 0; end < ends.size(); end += 2) {
        edges.add(rank(ends[end]), rank(ends[end + 1]));
    }
    if (least != 0 || most != edges.nodes - 1) {
        notes.assumptions.push_back(
            std::format("Ids run from {} to {}. The nodes are those that occur, in ascending order.", least, most));
    }
}

std::int64_t numericId(const TextTable& table, std::string_view field)
{
    const std::optional<std::int64_t> id = wholeNumber(field);
    if (!id || *id < 0) {
        throw table.error(std::format(
            "{} is not a node id: the ids of this file are whole numbers, from 0 and below 2^63", inQuotes(field)));
    }
    return *id;
}

float weightIn(const TextTable& table, const Fields& row, std::size_t column)
{
    if (column >= row.size()) {
        throw table.error("the edge has no weight, though the first one has");
    }
    const std::optional<float> weight = table.number(row[column]);
    if (!weight) {
        throw table.error(std::format("the weight {} is not a finite number", inQuotes(row[column])));
    }
    return *weight;
}

} // namespace

Dataset readEdgeList(const std::filesystem::path& path)
{
    TextTable table(path);
    Dataset dataset{.format = "edge list"};
    const Layout layout = findLayout(table, dataset);
    for (std::size_t row = 0; row < layout.rowsAbove; ++row) {
        table.next();
    }

    EdgeList edges;
    NodeNames names;
    std::vector<std::int64_t> numericEnds;
    EdgeIndex count = 0;
    while (const Fields* fields = table.next()) {
        const Fields& row = *fields;
        if (row.size() <= std::max(layout.source, layout.target) || row[layout.source].empty() ||
            row[layout.target].empty()) {
            throw table.error(std::format("an edge needs a source and a target, but the line has only {}",
                                          inQuotes(joined({row.begin(), row.end()}, " "))));
        }
        // Such a field could be a weight, or half of a name. Columns that are ignored anyway may vary.
        if (row.size() > layout.columns && layout.columns == (layout.weight ? 3U : 2U)) {
            throw table.error(std::format("the line has more fields than the {} of the first", layout.columns));
        }
        if (++count > mostEdges) {
            throw table.error(std::format("more edges than the limit of {}", formatCount(mostEdges)));
        }
        if (layout.numericIds) {
            numericEnds.push_back(numericId(table, row[layout.source]));
            numericEnds.push_back(numericId(table, row[layout.target]));
        } else {
            const NodeId source = names.findOrAdd(row[layout.source]);
            edges.add(source, names.findOrAdd(row[layout.target]));
        }
        if (layout.weight) {
            edges.weights.push_back(weightIn(table, row, *layout.weight));
        }
    }
    if (count == 0) {
        throw InputError(std::format("{}: the file holds no edges", path.string()));
    }
    if (layout.numericIds) {
        numberAscending(numericEnds, edges, dataset);
    } else {
        edges.nodes = names.count();
        dataset.assumptions.emplace_back("Ids are names. Nodes are in the order of their first appearance.");
    }
    dataset.graph = buildGraph(edges);
    return dataset;
}

} // namespace gnnscope
