#pragma once

#include "engine/graph/dataset.h"
#include "support/random.h"

namespace gnnscope {

using EventId = std::int32_t;
/// The place of a time among the stream's distinct ones. It stands for the time in keys and comparisons, with all its
/// bits.
using TimeRank = std::int32_t;

/// The start of a data set's events, with a list for each node of those that it takes part in, in the order of time.
class Stream {
public:
    struct Entry {
        NodeId neighbour;
        EventId event;
        TimeRank time;
    };

    /// 0 takes every event. Throws InputError if the data set has none.
    Stream(const Dataset& dataset, std::int64_t events);

    EventId count() const { return static_cast<EventId>(m_times.size()); }
    NodeId nodeCount() const { return static_cast<NodeId>(m_offsets.size() - 1); }
    NodeId sourceOf(EventId event) const { return m_sources[event]; }
    NodeId targetOf(EventId event) const { return m_targets[event]; }
    TimeRank timeOf(EventId event) const { return m_times[event]; }
    /// Of a stream without weights, 1.
    float weightOf(EventId event) const { return m_weights.empty() ? 1 : m_weights[event]; }

    /// In units.
    double between(TimeRank earlier, TimeRank later) const { return m_elapsed[later] - m_elapsed[earlier]; }
    /// Of the file's. It is above 1 only where the stream is so long that a double would lose a time's phase.
    double unit() const { return m_unit; }

    /// The node's events strictly before that time, the oldest first.
    std::span<const Entry> before(NodeId node, TimeRank time) const;

    /// One of the nodes that have been a target up to that event. So it depends on nothing later, and in a stream from
    /// users to items it is an item.
    NodeId negativeFor(EventId event, std::uint64_t seed) const;

    /// The first 70% are for training, the next 15% for validation and the rest for the test.
    std::pair<EventId, EventId> rangeOf(Part part) const;

private:
    std::vector<NodeId> m_sources;
    std::vector<NodeId> m_targets;
    std::vector<TimeRank> m_times;
    std::vector<float> m_weights;
    std::vector<double> m_elapsed;
    double m_unit = 1;
    std::vector<EdgeIndex> m_offsets;
    std::vector<Entry> m_entries;
    std::vector<NodeId> m_candidates; ///< the distinct targets, by their first event
    std::vector<NodeId> m_candidatesAt;
};

/// Draws the same neighbours for the same node, time and stage, however often it is asked for.
Random neighbourDraws(std::uint64_t seed, NodeId node, TimeRank time, int stage);

} // namespace gnnscope
