#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// How a run uses caches and tiles.
namespace gnnscope {

inline constexpr std::array<std::string_view, 3> arrayNames{"features", "indices", "output"};

/// The share of the reads of features that came back to a line after this many distinct bytes, or more than half as
/// many. First reads are in no bin.
struct ReuseBin {
    std::int64_t bytes = 0;
    double share = 0;
};

/// What the nodes of one DegreeBand got.
struct BandFigures {
    std::optional<double> hitRate;        ///< of the rows read for them, before the last cache level
    std::optional<double> featureHitRate; ///< of their own rows, in a feature cache
    std::optional<double> accuracy;       ///< on the test part
    std::int64_t messages = 0;            ///< edges into them, in the graph or in one pass's batches
};

struct PolicyCurve {
    std::string policy;
    std::vector<std::pair<double, double>> points; ///< the share of the rows that the cache holds, and its hit rate
};

/// The cells of a matrix that are not zero, as rows and columns.
struct CellMap {
    std::vector<std::pair<std::int32_t, std::int32_t>> cells;
    bool whole = true; ///< or else its first rows
};

/// The first sum's matrix in tiles. All is counted.
struct TileFigures {
    static constexpr int rows = 16;
    static constexpr int columns = 8;

    std::int64_t tilesBefore = 0; ///< that are not empty, in the file's order
    std::int64_t tiles = 0;       ///< likewise after reshaping
    std::int64_t emptyTiles = 0;  ///< that warps meet beside those
    std::int64_t cells = 0;
    int width = 0; ///< of the sum
    CellMap before;
    CellMap after;
    // The steps of each multiprocessor.
    std::vector<std::int64_t> plainLoads;
    std::vector<std::int64_t> balancedLoads;
    std::vector<std::vector<std::uint8_t>> groupSteps; ///< which those come from; not stored

    double fill() const
    {
        return tiles > 0 ? static_cast<double>(cells) / static_cast<double>(tiles * rows * columns) : 0;
    }
};

} // namespace gnnscope
