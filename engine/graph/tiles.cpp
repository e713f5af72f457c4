#include "engine/graph/tiles.h"

#include <algorithm>
#include <bit>

namespace gnnscope {
namespace {

/// Reshapes one panel after another.
class TileWriter {
public:
    TileWriter(const Graph& graph, Tiles& tiles) : m_graph(graph), m_tiles(tiles), m_placeOf(graph.nodeCount(), -1) {}

    void addPanel(std::span<const NodeId> rows)
    {
        m_firstGroup = m_tiles.groupStarts.back();
        listColumns(rows);
        // Columns that several strips read are gathered once, but only in whole groups, which cost no strip a tile.
        for (const unsigned strips : {15U, 7U, 11U, 13U, 14U, 3U, 12U, 5U, 10U, 6U, 9U}) {
            const std::vector<int> shared = columnsWaitingFor(strips);
            for (std::size_t first = 0; first + groupColumns <= shared.size(); first += groupColumns) {
                addGroup(std::span(shared).subspan(first, groupColumns), strips);
            }
        }
        // The strips take turns, so that each warp has work among the groups that are gathered together.
        std::array<std::vector<int>, stripsInPanel> own;
        for (int strip = 0; strip < stripsInPanel; ++strip) {
            own.at(strip) = columnsWaitingFor(1U << strip);
        }
        for (std::size_t first = 0; first < m_columns.size(); first += groupColumns) {
            for (int strip = 0; strip < stripsInPanel; ++strip) {
                if (const std::span<const int> all = own.at(strip); first < all.size()) {
                    addGroup(all.subspan(first, std::min<std::size_t>(groupColumns, all.size() - first)), 1U << strip);
                }
            }
        }
        m_tiles.groupStarts.push_back(static_cast<std::int32_t>(m_tiles.sources.size() / groupColumns));
        addWeights(rows);
        std::ranges::for_each(m_columns, [&](const Column& column) { m_placeOf[column.source] = -1; });
    }

private:
    struct Column {
        NodeId source;
        unsigned waiting = 0;                   ///< a bit for each strip that reads it and has no group for it yet
        std::array<int, stripsInPanel> slots{}; ///< where each strip finds it among the panel's groups' columns
    };

    void listColumns(std::span<const NodeId> rows)
    {
        m_columns.clear();
        for (std::size_t row = 0; row < rows.size(); ++row) {
            for (const NodeId source : m_graph.sourcesOf(rows[row])) {
                if (m_placeOf[source] < 0) {
                    m_placeOf[source] = static_cast<int>(m_columns.size());
                    m_columns.push_back({source});
                }
                m_columns[m_placeOf[source]].waiting |= 1U << (row / stripRows);
            }
        }
    }

    std::vector<int> columnsWaitingFor(unsigned strips) const
    {
        std::vector<int> places;
        for (int place = 0; place < std::ssize(m_columns); ++place) {
            if ((m_columns[place].waiting & strips) == strips) {
                places.push_back(place);
            }
        }
        return places;
    }

    void addGroup(std::span<const int> places, unsigned strips)
    {
        for (const int place : places) {
            Column& column = m_columns[place];
            column.waiting &= ~strips;
            for (unsigned left = strips; left != 0; left &= left - 1) {
                column.slots.at(std::countr_zero(left)) =
                    static_cast<int>(std::ssize(m_tiles.sources) - (m_firstGroup * groupColumns));
            }
            m_tiles.sources.push_back(column.source);
        }
        m_tiles.sources.insert(m_tiles.sources.end(), groupColumns - places.size(), Tiles::padding);
    }

    template <class Visit>
    void forEachCell(std::span<const NodeId> rows, const Visit& visit) const
    {
        for (int row = 0; row < std::ssize(rows); ++row) {
            for (EdgeIndex edge = m_graph.offsets[rows[row]]; edge < m_graph.offsets[rows[row] + 1]; ++edge) {
                const int slot = m_columns[m_placeOf[m_graph.sources[edge]]].slots[row / stripRows];
                const int cell = TileMask::cellAt(row % stripRows, slot % groupColumns);
                visit(((m_firstGroup + (slot / groupColumns)) * stripsInPanel) + (row / stripRows), cell / 32,
                      1U << (cell % 32), edge);
            }
        }
    }

    void addWeights(std::span<const NodeId> rows)
    {
        std::vector<TileMask>& masks = m_tiles.masks;
        masks.resize(static_cast<std::size_t>(m_tiles.groupStarts.back()) * stripsInPanel);
        forEachCell(rows,
                    [&](std::int64_t tile, int word, unsigned bit, EdgeIndex) { masks[tile].words[word] |= bit; });
        const auto cellsBefore = [&](std::int64_t tile, int words) {
            int count = 0;
            for (int word = 0; word < words; ++word) {
                count += std::popcount(masks[tile].words[word]);
            }
            return count;
        };
        auto count = static_cast<std::int32_t>(m_tiles.weights.size());
        for (std::int64_t tile = m_firstGroup * stripsInPanel; tile < std::ssize(masks); ++tile) {
            m_tiles.weightStarts.push_back(count);
            count += cellsBefore(tile, 4);
        }
        m_tiles.weights.resize(count);
        forEachCell(rows, [&](std::int64_t tile, int word, unsigned bit, EdgeIndex edge) {
            m_tiles.weights[m_tiles.weightStarts[tile] + cellsBefore(tile, word) +
                            std::popcount(masks[tile].words[word] & (bit - 1))] += m_graph.weight(edge);
        });
    }

    const Graph& m_graph;
    Tiles& m_tiles;
    std::vector<int> m_placeOf; ///< of each node among the panel's columns, or -1
    std::vector<Column> m_columns;
    std::int64_t m_firstGroup = 0;
};

} // namespace

std::int64_t Tiles::nonemptyCount() const
{
    return std::ssize(masks) - std::ranges::count_if(masks, &TileMask::empty);
}

std::vector<std::vector<std::uint8_t>> Tiles::groupSteps() const
{
    std::vector<std::vector<std::uint8_t>> steps(groupStarts.size() - 1);
    for (std::size_t panel = 0; panel < steps.size(); ++panel) {
        for (std::int64_t group = groupStarts[panel]; group < groupStarts[panel + 1]; ++group) {
            const auto own = std::span(masks).subspan(group * stripsInPanel, stripsInPanel);
            steps[panel].push_back(1 + stripsInPanel - std::ranges::count_if(own, &TileMask::empty));
        }
    }
    return steps;
}

Tiles reshapeIntoTiles(const Graph& graph, std::span<const NodeId> order)
{
    Tiles tiles{.targets = {order.begin(), order.end()}};
    tiles.targets.resize((order.size() + panelRows - 1) / panelRows * panelRows, Tiles::padding);
    TileWriter writer(graph, tiles);
    for (std::size_t first = 0; first < order.size(); first += panelRows) {
        writer.addPanel(order.subspan(first, std::min<std::size_t>(panelRows, order.size() - first)));
    }
    return tiles;
}

std::int64_t countAlignedTiles(const Graph& graph, std::span<const NodeId> positionOf)
{
    const std::vector<NodeId> rows = inverted(positionOf);
    std::vector<int> lastStrip((graph.nodeCount() / groupColumns) + 1, -1);
    std::int64_t count = 0;
    for (NodeId row = 0; row < graph.nodeCount(); ++row) {
        for (const NodeId source : graph.sourcesOf(rows[row])) {
            int& last = lastStrip[positionOf[source] / groupColumns];
            count += last != row / stripRows ? 1 : 0;
            last = row / stripRows;
        }
    }
    return count;
}

} // namespace gnnscope
