// Tables that hold a graph in another shape than an edge on each row.
#include "engine/formats/edges/cell_kinds.h"
#include "engine/formats/edges/id_space.h"
#include "engine/formats/edges/plausibility.h"
#include "engine/formats/graphs/readers.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <ranges>

namespace gnnscope {
namespace {

/// Collects edges by their ends' ids, and nodes that may have none.
class EdgesById {
public:
    EdgesById(const GraphReading& reading, const TextTable& table, bool named)
        : m_reading(reading), m_table(table), m_ids(named)
    {
    }

    std::uint64_t addNode(std::string_view id) { return m_keys[0].emplace_back(m_ids.keyOf(id, m_table)); }

    void addEdge(std::uint64_t source, std::string_view target)
    {
        m_sources.push_back(source);
        m_keys[1].push_back(m_ids.keyOf(target, m_table));
        requireRoomFor(m_reading.file, std::ssize(m_sources), std::ssize(m_sources) - 1);
    }

    void addTo(Dataset& dataset)
    {
        const auto count = std::ssize(m_sources);
        if (count == 0) {
            throw m_reading.file.error("the file holds no edges");
        }
        // The nodes are numbered along with the sources, and then cut off.
        m_sources.insert(m_sources.end(), m_keys[0].begin(), m_keys[0].end());
        EdgeList edges;
        const std::array<IdSpace::Column, 2> ends{{{m_sources, edges.sources}, {m_keys[1], edges.targets}}};
        dataset.ids = m_ids.number(ends, 0, m_reading.threads);
        edges.sources.resize(count);
        edges.nodes = static_cast<NodeId>(dataset.ids.names.size() + dataset.ids.numbers.size());
        dataset.graph = m_reading.build(edges);
    }

private:
    const GraphReading& m_reading;
    const TextTable& m_table;
    IdSpace m_ids;
    IdKeys m_sources;
    std::array<IdKeys, 2> m_keys; ///< of the nodes, and of the targets
};

std::string_view withoutColon(std::string_view id)
{
    return id.substr(0, id.size() - (id.ends_with(':') ? 1 : 0));
}

} // namespace

Dataset readAdjacencyList(GraphReading& reading)
{
    TableFile file(reading.file);
    TextTable& table = file.text();
    const bool named = std::ranges::any_of(table.sample(), [](const Cells& row) {
        return std::ranges::any_of(
            row, [](const std::string& cell) { return kindOf(withoutColon(cell)) == CellKind::Text; });
    });
    EdgesById edges(reading, table, named);
    while (const Fields* row = table.next()) {
        const std::uint64_t source = edges.addNode(withoutColon(cellAt(*row, 0)));
        std::ranges::for_each(*row | std::views::drop(1),
                              [&](std::string_view target) { edges.addEdge(source, target); });
    }
    Dataset dataset{
        .format = "adjacency list",
        .assumptions = {"Each row lists a node and the targets of its edges. NetworkX lists an undirected edge "
                        "only once, so pass --undirected for such a graph."}};
    edges.addTo(dataset);
    return dataset;
}

Dataset readTwoRows(GraphReading& reading)
{
    TableFile file(reading.file);
    TextTable& table = file.text();
    const std::vector<Cells>& rows = table.sample();
    if (rows.size() != 2 || rows[0].size() != rows[1].size()) {
        throw reading.file.error("expected two rows that are equally long: the sources, and the targets");
    }
    EdgesById edges(reading, table,
                    !std::ranges::all_of(rows[0], [](const std::string& cell) { return isNumber(cell); }));
    for (std::size_t edge = 0; edge < rows[0].size(); ++edge) {
        edges.addEdge(edges.addNode(rows[0][edge]), rows[1][edge]);
    }
    Dataset dataset{.format = "edge list",
                    .assumptions = {"The first row is taken for the sources, and the second for the targets."}};
    edges.addTo(dataset);
    return dataset;
}

Dataset readAdjacencyMatrix(GraphReading& reading)
{
    TableFile file(reading.file);
    TextTable& table = file.text();
    const std::optional<MatrixFrame> frame = findMatrix(file);
    if (!frame) {
        throw reading.file.error(
            "expected a square matrix of numbers, perhaps with the same labels above its columns and before its rows");
    }
    const std::size_t size = frame->size;
    const Cells header = frame->rowsAbove > 0 ? table.sample()[frame->rowsAbove - 1] : Cells();
    NameTable labels;
    std::ranges::for_each(std::span(header).last(header.size() >= size ? size : 0),
                          [&](const std::string& label) { labels.findOrAdd(label); });
    EdgeList edges{.nodes = static_cast<NodeId>(size)};
    std::vector<bool> hasRow(size);
    for (std::size_t passed = 0; const Fields* row = table.next(); ++passed) {
        if (passed < frame->rowsAbove) {
            continue;
        }
        table.requireFields(*row, size + (frame->labelledRows ? 1 : 0), std::format("{} numbers", size));
        const std::optional<int> source =
            frame->labelledRows ? labels.find(row->front()) : static_cast<int>(passed - frame->rowsAbove);
        if (!source || hasRow[*source]) {
            throw table.error(std::format("{} is not the label of a column, or has two rows", inQuotes(row->front())));
        }
        hasRow[*source] = true;
        const EdgeIndex before = edges.count();
        for (NodeId target = 0; target < edges.nodes; ++target) {
            if (const float weight = table.finiteNumber((*row)[row->size() - size + target], "entry"); weight != 0) {
                edges.add(*source, target);
                edges.weights.push_back(weight);
            }
        }
        requireRoomFor(reading.file, edges.count(), before);
    }
    if (std::ranges::count(edges.weights, 1.0F) == edges.count()) {
        edges.weights.clear();
    }
    Dataset dataset{
        .format = "adjacency matrix",
        .graph = reading.build(edges),
        .assumptions = {"The table is a square matrix. An entry that is not 0 is an edge from its row to its column."}};
    if (labels.count() == edges.nodes) {
        dataset.ids.names.assign(labels.names().begin(), labels.names().end());
    }
    return dataset;
}

} // namespace gnnscope
