#include "engine/formats/graphs/described_graph.h"

#include "engine/formats/graphs/readers.h"
#include "engine/formats/tables/item_table.h"
#include "support/quantities.h"
#include "support/text.h"

#include <format>

namespace gnnscope {

DescribedGraph::DescribedGraph(GraphReading& reading) : m_reading(reading) {}

void DescribedGraph::addNode(std::string_view id, const Properties& properties)
{
    add(m_nodes, {std::string(id)}, properties);
}

void DescribedGraph::addEdge(std::string_view source, std::string_view target, bool directed,
                             const Properties& properties)
{
    add(m_edges, {std::string(source), std::string(target), directed ? "directed" : "undirected"}, properties);
}

void DescribedGraph::add(Table& table, Cells row, const Properties& properties) const
{
    constexpr int mostAttributes = 10'000;
    constexpr double checkEvery = 1 << 20;
    for (const auto& [name, value] : properties) {
        const std::size_t column = table.header.size() + table.attributes.findOrAdd(name.empty() ? "unnamed" : name);
        if (table.attributes.count() > mostAttributes) {
            throw m_reading.file.error(
                std::format("it has more attributes than the limit of {}", formatCount(mostAttributes)));
        }
        row.resize(std::max(row.size(), column + 1));
        row[column] = trimmed(value);
    }
    table.cells += static_cast<double>(row.size());
    if (table.cells > checkEvery) {
        requireMemory(m_reading.file.text(), 4 * std::exchange(table.cells, 0) * sizeof(std::string));
    }
    table.rows.push_back(std::move(row));
}

MadeTable DescribedGraph::made(Table& table, std::string rowName)
{
    MadeTable text{.rowName = std::move(rowName), .headerRows = 1};
    table.header.insert(table.header.end(), table.attributes.names().begin(), table.attributes.names().end());
    text.addRow(table.header);
    for (const Cells& row : std::exchange(table.rows, {})) {
        text.addRow(row);
    }
    return text;
}

Dataset DescribedGraph::read(std::string format)
{
    if (m_edges.rows.empty()) {
        throw m_reading.file.error("the file holds no edges");
    }
    Dataset dataset = readEdgesWithAttributes(m_reading, made(m_edges, "edge"));
    dataset.format = std::move(format);
    if (!m_nodes.rows.empty()) {
        const TableChoice own{m_reading.choice.nodeColumns, m_reading.listener.onSample};
        addNodeTable(m_reading.file.withTable(made(m_nodes, "node")), Purpose::Whatever,
                     m_reading.choice.nodeFile.empty() ? own : TableChoice(), dataset);
    }
    return dataset;
}

} // namespace gnnscope
