#pragma once

#include <cstdint>

namespace gnnscope {

/// A score for each edge and head, perhaps their softmax, and the sum of the sources' rows that they weigh.
struct Attention {
    enum class Score : std::uint8_t {
        Given,    ///< as a row for each edge
        Additive, ///< leaky(the source's row + the target's), as in GAT
        Mixed,    ///< a learned row · leaky(the source's row + the target's), as in GATv2
        Dot,      ///< scale × (the source's row · the target's), as in a transformer
    };

    Score score = Score::Given;
    int heads = 1;
    double scale = 1; ///< or the leaky ReLU's slope
    bool softmax = false;

    bool operator==(const Attention&) const = default;
};

} // namespace gnnscope
