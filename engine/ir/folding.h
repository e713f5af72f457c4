#pragma once

#include "engine/ir/model.h"

#include <set>

namespace gnnscope {

/// Attention whose keys and values are projections of the same row z of each edge. Since q · (K z) = (Kᵀ q) · z, and
/// the weighted sum of V z is V times the weighted sum of z, both projections move from the edges to their target.
struct Folding {
    /// The order of its step's further parameters.
    enum Parameter : std::uint8_t { KeyWeight, KeyBias, ValueWeight, ValueBias, Frequencies, Phases, ParameterCount };
    static constexpr std::size_t mostParts = 4;

    std::vector<int> parts; ///< the operators that give z, side by side
    std::set<int> inPlace;  ///< those that the kernel gathers or encodes itself
    int block = none;
    int depth = 0; ///< the width of z
    int heads = 1;
    double scale = 1;
    double slope = 1;

    bool operator==(const Folding&) const = default;
};

} // namespace gnnscope
