#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace gnnscope {

/// Counts on a square grid. For an adjacency matrix, targets run down and sources across.
struct AdjacencyPicture {
    static constexpr int darkest = 15;

    int side = 0;
    std::string shades; ///< a hexadecimal digit for each cell, row by row; 0 is empty
};

/// The shade rises with the logarithm of the count, up to `darkestCount`.
AdjacencyPicture shadedPicture(std::span<const std::int64_t> cells, int side, double darkestCount);

} // namespace gnnscope
