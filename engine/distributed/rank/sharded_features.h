#pragma once

#include "engine/distributed/rank/row_transfer.h"

namespace gnnscope {

/// The features of a graph whose ranks each hold their own nodes', and perhaps copies of some others'.
class ShardedFeatures {
public:
    /// A batch's rows on their way.
    struct Gathering {
        Buffer features;
        std::vector<NodeId> places;     ///< that are still to come, in ascending order
        std::vector<NodeId> rowOfPlace; ///< where each goes
    };

    /// The first three must outlive it.
    ShardedFeatures(Communicator& communicator, Kernels& kernels, const Ownership& ownership, const FloatTable& own);

    /// Keeps that share of the other ranks' vectors: those with the most `reads`, by node.
    void fillCache(std::span<const int> reads, int percent);

    /// Copies the rows that are at hand.
    Gathering gatherLocal(std::span<const NodeId> nodes);
    /// Fetches the rest, and serves the other ranks.
    Buffer fetchRemote(Gathering gathering);

    // Since they were last set to zero.
    std::int64_t remoteReads = 0;
    std::int64_t cacheHits = 0;

private:
    /// `places` ascend.
    void fetch(std::span<const NodeId> places, Matrix rows);

    Communicator& m_communicator;
    Kernels& m_kernels;
    const Ownership& m_ownership;
    NodeId m_ownNodes;
    Buffer m_held;               ///< its own rows, and then the cache's
    std::vector<NodeId> m_rowOf; ///< in that, by node; -1 if it is not there
};

} // namespace gnnscope
