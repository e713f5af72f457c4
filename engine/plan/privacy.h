// Edge-level differential privacy, reconstructed after GAP (Sajadmanesh and others, 2023). The edges are read only by a
// few noisy sums, and a model that trains on those learns nothing more of them.
#pragma once

#include "engine/graph/dataset.h"

namespace gnnscope {

/// Each hop sums rows of unit length, so one directed edge changes one sum by at most 1. All hops together are then one
/// Gaussian mechanism.
struct PrivacyAccount {
    int hops = 0;
    double delta = 0;
    bool undirected = false; ///< an edge is then two

    /// By Rényi accounting, for noise of that deviation.
    double epsilonOf(double noise) const;
    double noiseFor(double epsilon) const;
};

/// Each node's features and then its noisy sum of each hop, all scaled to unit length. Weights and repeats of edges
/// play no part, and neither do degrees, which would tell of the edges too.
FloatTable noisyPropagation(const Graph& graph, const FloatTable& features, int hops, double noise, std::uint64_t seed);

} // namespace gnnscope
