#include "engine/graph/tile_figures.h"

#include <algorithm>
#include <numeric>

namespace gnnscope {
namespace {

static_assert(TileFigures::rows == stripRows && TileFigures::columns == groupColumns);

/// Enough for a citation graph whole, and little beside the rest of a stored run.
constexpr std::size_t mostCells = 30'000;

void addCell(CellMap& map, std::int64_t row, std::int64_t column)
{
    if (map.cells.size() < mostCells) {
        map.cells.emplace_back(row, column);
    } else {
        map.whole = false;
    }
}

CellMap mapAsItLies(const Graph& matrix, std::span<const NodeId> order)
{
    CellMap map;
    const std::vector<NodeId> rows = inverted(order);
    for (NodeId node = 0; node < matrix.nodeCount() && map.whole; ++node) {
        for (const NodeId source : matrix.sourcesOf(rows[node])) {
            addCell(map, node, order[source]);
        }
    }
    return map;
}

/// Each strip's tiles side by side, without the empty ones.
CellMap mapOf(const Tiles& tiles)
{
    CellMap map;
    for (std::int64_t strip = 0; strip < std::ssize(tiles.targets) / stripRows && map.whole; ++strip) {
        std::int64_t firstColumn = 0;
        const std::int64_t panel = strip / stripsInPanel;
        for (std::int64_t group = tiles.groupStarts[panel]; group < tiles.groupStarts[panel + 1]; ++group) {
            const TileMask& mask = tiles.masks[(group * stripsInPanel) + (strip % stripsInPanel)];
            for (int cell = 0; cell < tileCells; ++cell) {
                if ((mask.words.at(cell / 32) >> (cell % 32) & 1) != 0) {
                    addCell(map, (strip * stripRows) + TileMask::rowOf(cell), firstColumn + TileMask::columnOf(cell));
                }
            }
            firstColumn += mask.empty() ? 0 : groupColumns;
        }
    }
    return map;
}

} // namespace

TileFigures figuresOf(const Tiles& tiles, const Graph& matrix, std::span<const NodeId> order)
{
    return {.tilesBefore = countAlignedTiles(matrix, order),
            .tiles = tiles.nonemptyCount(),
            .emptyTiles = std::ssize(tiles.masks) - tiles.nonemptyCount(),
            .cells = std::ssize(tiles.weights),
            .before = mapAsItLies(matrix, order),
            .after = mapOf(tiles),
            .groupSteps = tiles.groupSteps()};
}

void noteTileFigures(const TileFigures& figures, Readings& readings)
{
    readings.set(metric::tileCount, static_cast<double>(figures.tiles));
    for (const auto& [shown, share] :
         {std::pair(&metric::tileCompression,
                    1 - (static_cast<double>(figures.tiles) / static_cast<double>(figures.tilesBefore))),
          std::pair(&metric::tileFill, figures.fill()),
          std::pair(&metric::zeroWarps, static_cast<double>(figures.emptyTiles) /
                                            static_cast<double>(figures.emptyTiles + figures.tiles))}) {
        figures.tiles > 0 ? readings.set(*shown, share) : readings.setUnavailable(*shown, "The graph has no edges.");
    }
}

void dealToMultiprocessors(int multiprocessors, Run& run)
{
    if (!run.tiles) {
        return;
    }
    TileFigures& figures = *run.tiles;
    for (const bool balanced : {false, true}) {
        const BlockSchedule schedule =
            scheduleBlocks(figures.groupSteps, multiprocessors * BlockSchedule::blocksAtOnce, balanced);
        std::vector<std::int64_t>& loads = balanced ? figures.balancedLoads : figures.plainLoads;
        loads.assign(multiprocessors, 0);
        for (std::size_t worker = 0; worker < schedule.loads.size(); ++worker) {
            loads[worker % multiprocessors] +=
                schedule.loads[worker] * ((figures.width + groupColumns - 1) / groupColumns);
        }
    }
}

} // namespace gnnscope
