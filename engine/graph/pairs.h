#pragma once

#include "engine/graph/dataset.h"
#include "support/random.h"

namespace gnnscope {

/// Pairs of nodes that are linked, or are not. The linked ones come first.
struct Pairs {
    std::vector<NodeId> firsts;
    std::vector<NodeId> seconds;
    std::vector<float> linked;  ///< 1 or 0
    std::vector<int> relations; ///< empty on a plain graph, whose pairs have no direction
    std::vector<Time> times;    ///< empty if the edges have none

    std::int64_t count() const { return std::ssize(linked); }
    std::int64_t linkedCount() const;
    int relation(std::int64_t pair) const { return relations.empty() ? 0 : relations[pair]; }
    /// With all that `from` has for it. That may be this.
    void append(const Pairs& from, std::int64_t pair);
    void keepFirst(std::int64_t kept);
};

/// How unlinked pairs are drawn.
struct NegativeDraws {
    int forEachLink = 1;
    bool atEitherEnd = false; ///< of a link, and not only at its target
};

/// In either direction.
bool areNeighbours(const Graph& graph, NodeId first, NodeId second);

bool hasTypedEdge(const Dataset& dataset, NodeId source, int relation, NodeId target);

/// Replaces the unlinked pairs. Each new one is a link with one end changed to another node of the same type, so that
/// it is no edge of the data set. Where a node is linked to nearly all, it may be one all the same.
void corruptLinks(Pairs& pairs, const Dataset& dataset, const NegativeDraws& draws, Random& random);

} // namespace gnnscope
