// An adjacency matrix reshaped into dense tiles for tensor cores. The idea is Graphite's; the design is reconstructed
// from that paper's abstract, with condensed columns as in TC-GNN and masks as in Voltrix.
//
// Sixteen rows are a strip, and four strips a panel. A panel's columns come in groups of eight, and a group and a strip
// meet in a tile. One block of four warps takes a panel: it gathers a group's rows of the input once, and each warp
// multiplies them by its strip's tile.
#pragma once

#include "engine/graph/graph.h"

#include <array>

namespace gnnscope {

inline constexpr int stripRows = 16;
inline constexpr int groupColumns = 8;
inline constexpr int stripsInPanel = 4;
inline constexpr int panelRows = stripRows * stripsInPanel;
inline constexpr int tileCells = stripRows * groupColumns;

/// A bit for each cell that is not zero, in the order of the instruction mma.m16n8k8: bit l of word r is the cell that
/// lane l holds in its register r.
struct alignas(16) TileMask {
    std::array<std::uint32_t, 4> words{};

    constexpr bool empty() const { return (words[0] | words[1] | words[2] | words[3]) == 0; }

    // A cell's number is 32 times its word, plus its bit.
    static constexpr int cellAt(int row, int column)
    {
        return (column / 4 * 64) + (row / 8 * 32) + (row % 8 * 4) + (column % 4);
    }
    static constexpr int rowOf(int cell) { return (cell / 32 % 2 * 8) + (cell % 32 / 4); }
    static constexpr int columnOf(int cell) { return (cell / 64 * 4) + (cell % 4); }
};

struct Tiles {
    static constexpr NodeId padding = -1;

    std::vector<NodeId> targets;              ///< of each row of each panel
    std::vector<std::int32_t> groupStarts{0}; ///< of each panel, and then their end
    std::vector<NodeId> sources;              ///< of each column of each group
    std::vector<TileMask> masks;              ///< of each strip in each group
    std::vector<std::int32_t> weightStarts;   ///< likewise
    std::vector<float> weights;               ///< in the order of the cells' numbers; repeated edges are added up

    std::int64_t nonemptyCount() const;
    /// For each panel, what each of its groups does for every eight columns of the input: one gather, and its tiles.
    std::vector<std::vector<std::uint8_t>> groupSteps() const;
};

/// `order` gives the rows. Each strip gets the fewest tiles that its distinct columns fit in.
Tiles reshapeIntoTiles(const Graph& graph, std::span<const NodeId> order);

/// An order in which the rows of a strip share many columns.
std::vector<NodeId> clusterRows(const Graph& graph);

/// How many tiles are not empty if the matrix is cut as it lies, with node i at `positionOf[i]`.
std::int64_t countAlignedTiles(const Graph& graph, std::span<const NodeId> positionOf);

/// Some of a panel's groups.
struct PanelPart {
    static constexpr std::int32_t whole = -1;

    std::int32_t panel = 0;
    std::int32_t firstGroup = 0;
    std::int32_t endGroup = 0;
    std::int32_t partial = whole; ///< the number of its partial sum, if the panel has other parts
};

/// A panel whose partial sums a second kernel adds up.
struct SplitPanel {
    std::int32_t panel = 0;
    std::int32_t firstPartial = 0;
    std::int32_t endPartial = 0;
};

/// What each block does.
struct BlockSchedule {
    /// How many blocks of the kernel a multiprocessor runs at once.
    static constexpr int blocksAtOnce = 5;

    std::vector<std::int32_t> starts{0}; ///< of each block's parts, and then their end
    std::vector<PanelPart> parts;
    std::vector<SplitPanel> splitPanels;
    std::vector<std::int64_t> loads; ///< of each worker: its groups' steps, and one for each strip that it stores

    std::int32_t partialCount() const { return splitPanels.empty() ? 0 : splitPanels.back().endPartial; }
};

/// Balanced, there is one lasting block for each worker: a panel above the mean load is split along its groups, and
/// the parts are dealt largest first to the least loaded. Otherwise each panel is a block, and a free worker takes the
/// next.
BlockSchedule scheduleBlocks(std::span<const std::vector<std::uint8_t>> groupSteps, int workers, bool balanced);

} // namespace gnnscope
