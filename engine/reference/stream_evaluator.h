#pragma once

#include "engine/reference/evidence.h"
#include "engine/reference/row_tape.h"

#include <set>

namespace gnnscope {

/// A temporal model in float64, one row at a time, by recursion from a link to what it reads. It shares no blocks,
/// sampler or plan with the back ends.
class StreamEvaluator {
public:
    explicit StreamEvaluator(const Problem& problem, const Rounding& rounding = {});

    /// Goes on from a variant's stores, since following all the batches before a late one would take too long.
    void adopt(const std::vector<StoreState>& stores);

    /// Of an event or of its negative, with the stores as they are. It starts the tape afresh.
    RowTape::Cell* score(EventId event, bool negative);
    /// Changes the stores as that batch does.
    void write(EventId first, EventId count);

    RowTape tape;

private:
    /// A node at the time of an event.
    using At = std::pair<NodeId, EventId>;

    struct Edge {
        At target;
        At source;
        int number = 0;       ///< among those of its target
        std::int64_t row = 0; ///< its event, or its row in the store
    };

    struct Written {
        Edge edge; ///< the target receives it
        std::vector<std::size_t> members;
    };

    struct StoredRow {
        Row numbers;
        EventId time = 0;
    };

    std::vector<Edge> edgesOf(const BlockShape& block, At target, int stage) const;
    RowTape::Cell* ofNode(int op, At at) { return valueOf(op, {at}); }
    RowTape::Cell* valueOf(int op, const Edge& edge);
    RowTape::Cell* compute(int op, const Edge& edge);
    RowTape::Cell* aggregate(const Operator& op, const Edge& edge);
    std::vector<RowTape::Cell*> overEdges(int op, At target);
    EventId timeOf(const Moment& moment, const Operator& op, const Edge& edge) const;
    StoredRow stored(int store, std::int64_t row) const;
    std::vector<Written> rowsOf(const BlockShape& block, EventId first, EventId count) const;
    std::set<NodeId> nodesRead(EventId first, EventId count) const;

    const Problem& m_problem;
    const Events& m_events;
    Temporal m_temporal;
    std::vector<std::vector<At>> m_met; ///< by node: whom, and in which event
    std::map<std::tuple<int, At, int>, RowTape::Cell*> m_known;
    std::map<int, std::vector<Written>> m_written; ///< by block, in the batch being written
    std::vector<std::map<std::int64_t, StoredRow>> m_stores;
    std::vector<std::map<NodeId, int>> m_writeCounts;
};

} // namespace gnnscope
