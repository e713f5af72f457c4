#include "profiling/picture.h"

#include <algorithm>
#include <cmath>
#include <string_view>

namespace gnnscope {

AdjacencyPicture shadedPicture(std::span<const std::int64_t> cells, int side, double darkestCount)
{
    constexpr std::string_view digits = "0123456789abcdef";
    AdjacencyPicture picture{.side = side};
    for (const std::int64_t count : cells) {
        const double density = std::log1p(static_cast<double>(count)) / std::log1p(std::max(1.0, darkestCount));
        picture.shades += digits[static_cast<int>(std::ceil(std::min(density, 1.0) * AdjacencyPicture::darkest))];
    }
    return picture;
}

} // namespace gnnscope
