#pragma once

#include "engine/kernels/cpu/kernel.h"
#include "engine/kernels/interface/search.h"

namespace gnnscope {

// One level of a breadth-first search. Each kernel visits the nodes that the frontier leads to, at `depth`.

struct SearchLevel {
    NodeId nodes = 0;
    int depth = 0;
    BitWord* visited = nullptr;
    Visit* visits = nullptr;
    SearchEdges outgoing;
};

/// The frontier as a list, and room for the next one.
struct Frontiers {
    std::span<const NodeId> present;
    std::int64_t edges = 0; ///< out of it
    NodeId* next = nullptr;
};

/// On one thread, without atomics, for frontiers too small to be worth waking another.
LevelCounts pushSerially(const KernelContext& context, const SearchLevel& level, const Frontiers& frontiers);

/// Threads claim nodes with an atomic operation.
LevelCounts push(const KernelContext& context, const SearchLevel& level, const Frontiers& frontiers);

struct Offer {
    NodeId node;
    NodeId parent;
};

/// Without atomics, after Azad and Buluç (2017): the edges' ends are sorted into ranges of nodes, and each range has
/// one owner. `offers` has room for the frontier's edges.
LevelCounts pushByBuckets(const KernelContext& context, const SearchLevel& level, const Frontiers& frontiers,
                          Offer* offers);

struct PullInputs {
    SearchEdges incoming;
    const BitWord* reachable = nullptr; ///< the nodes that have an edge into them
    const NodeId* firsts = nullptr;     ///< each one's first source, apart; null to read it among the others
};

/// Each unvisited node looks for a visited source, and stops at the first. Any such source is in the frontier, or the
/// node would have been visited already. `level.visited` is only read, and `after` gets it with the new nodes.
LevelCounts pull(const KernelContext& context, const SearchLevel& level, const PullInputs& inputs, BitWord* after);

} // namespace gnnscope
