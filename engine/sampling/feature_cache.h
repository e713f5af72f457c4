#pragma once

#include "engine/sampling/batch_stream.h"
#include "profiling/records.h"

namespace gnnscope {

/// Rows to copy: row `from[i]` of one matrix to row `to[i]` of another.
struct RowMoves {
    std::vector<NodeId> from;
    std::vector<NodeId> to;
};

/// Decides what a feature cache holds, and holds no rows itself. Under every policy it starts empty, and after each
/// batch keeps the most wanted of the rows that it had or has just fetched.
class FeatureCache {
public:
    struct Service {
        RowMoves hits;   ///< from the cache's slots to the batch
        RowMoves misses; ///< from the whole features to the batch
        RowMoves fills;  ///< afterwards, from the batch to the slots
    };

    /// `ranking` is what rankNodes() gave. `future` is needed by Belady, and must be what serve() is then given.
    FeatureCache(CachePolicy policy, NodeId nodes, NodeId capacity, std::span<const NodeId> ranking,
                 const Trace& future);

    /// No node may stand twice in a batch.
    Service serve(std::span<const NodeId> batch);

private:
    /// Frees the slots of the least wanted rows, and drops the least wanted of these places in the batch.
    void makeRoom(std::span<const NodeId> batch, std::vector<NodeId>& places);

    CachePolicy m_policy;
    NodeId m_capacity;
    int m_served = 0;
    std::vector<int> m_priority;  ///< by node; at zero it is never kept
    std::vector<NodeId> m_slotOf; ///< by node, or -1
    std::vector<NodeId> m_holder; ///< by slot, or -1
    std::vector<NodeId> m_freeSlots;
    std::vector<std::vector<int>> m_nextPriorities; ///< of each node of each batch, once that is served
};

/// Whether the policy must know the epoch's own batches.
bool looksAhead(CachePolicy policy);

/// The nodes in the order in which a static policy pins them; empty for the others. `trace` is a trial epoch for
/// Presample, and the epoch itself for BestStatic.
std::vector<NodeId> rankNodes(CachePolicy policy, const Graph& graph, const Trace& trace, std::uint64_t seed);

/// The ranking with the groups taking turns, so that each has its share of the nodes in any stretch from the start.
std::vector<NodeId> withQuotas(std::vector<NodeId> ranking, std::span<const int> groupOf);

/// Every policy's hit rate on the epoch, at several capacities.
std::vector<PolicyCurve> replayPolicies(const Graph& graph, const Trace& epoch, const Trace& trial, std::uint64_t seed,
                                        int threads, const Cancellation& cancellation);

inline NodeId capacityFor(NodeId nodes, int percent)
{
    return static_cast<NodeId>(std::int64_t{nodes} * percent / 100);
}

} // namespace gnnscope
