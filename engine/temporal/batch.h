#pragma once

#include "engine/graph/stream.h"

#include <map>

// A batch of events as a chain of blocks, after TGLite (Wang and Mendis, 2024). It is only indices, on the host.
namespace gnnscope {

struct TimedNode {
    NodeId node;
    TimeRank time;

    std::uint64_t key() const { return (static_cast<std::uint64_t>(node) << 32) | static_cast<std::uint32_t>(time); }
};

/// The rows of one BlockShape. A vector is empty where that kind has no such thing.
struct BlockRows {
    std::vector<EdgeIndex> offsets; ///< of the edges into each of the stage's rows, or of each row's members
    std::vector<NodeId> targets; ///< each one's place in `offsets`; for the batch's own links, a row of the last stage
    std::vector<NodeId> sources; ///< a row of the stage below
    std::vector<NodeId> events;  ///< or rows of the store
    std::vector<double> ages;

    // For what a batch writes.
    std::vector<NodeId> members; ///< rows of the parent block
    std::vector<TimedNode> receivers;
    std::vector<NodeId> senders;
};

/// A stage is asked for the rows of the stage above, and then for their sampled neighbours. Its result is the rows that
/// it computes, and then those that it recalls.
struct StageRows {
    std::int64_t requested = 0;
    std::vector<NodeId> rowOf; ///< for each request; empty if nothing was merged or recalled
    std::vector<NodeId> nodes;
    std::vector<TimeRank> times;
    std::vector<NodeId> recalledSlots;
    std::vector<NodeId> storedRows;
    std::vector<NodeId> storedSlots;
    std::map<int, BlockRows> blocks;

    std::int64_t computed() const { return std::ssize(nodes); }
    NodeId resultRow(std::int64_t request) const
    {
        return rowOf.empty() ? static_cast<NodeId>(request) : rowOf[request];
    }
};

/// One StoreWrite of one batch.
struct RowWrites {
    std::vector<NodeId> from;
    std::vector<NodeId> to;
    std::vector<TimeRank> times;
};

/// The last stage of nodes is asked for the events' sources, their targets and the negatives. One more follows it,
/// which has only blocks.
struct EventBatch {
    EventId first = 0;
    EventId count = 0;
    std::vector<StageRows> stages;
    std::vector<RowWrites> writes;
};

} // namespace gnnscope
