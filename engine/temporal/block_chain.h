#pragma once

#include "engine/temporal/shrinking.h"
#include "engine/temporal/stream_plan.h"

#include <functional>

namespace gnnscope {

/// Turns one batch of events after another into blocks, through one pass. It keeps all the state that is not a row of
/// numbers: the memo tables' keys, and the times and ring positions of the stores.
class BlockChain {
public:
    enum class Phase : std::uint8_t { Sample, LookUp };
    using OnPhase = std::function<void(Phase)>;

    /// The seed draws the negatives and uniform neighbours.
    BlockChain(const Problem& problem, const StreamPlan& plan, std::uint64_t seed);

    /// The batch before counts as written from now on.
    /// With a `rivalSeed`, it has the negatives of that seed and writes nothing, so the same events can follow again.
    const EventBatch& next(
        EventId first, EventId count, const OnPhase& onPhase = [](Phase) {},
        std::optional<std::uint64_t> rivalSeed = std::nullopt);

    /// For each row that a stage of the present batch computes.
    std::vector<double> spansOf(const TimeSpan& span, int stage) const;
    std::int64_t memoEntries(int stage) const { return m_memos[stage].size(); }
    /// The present batch counts as written from now on, as it does after next().
    void applyWrites();
    const std::vector<TimeRank>& storedTimes(int store) const { return m_storedTimes[store]; }
    const std::vector<int>& nextSlots(int store) const { return m_nextSlots[store]; }

private:
    void sample(int stage, const BlockShape& shape, BlockRows& block, StageRows& below) const;
    void listSlots(const StageRows& stage, const BlockShape& shape, BlockRows& block) const;
    void listEventBlocks();
    void listOwnEvents(const BlockShape& shape, BlockRows& block) const;
    void sendOnward(const BlockRows& parent, int count, BlockRows& block) const;
    RowWrites writesOf(const StoreWrite& write);
    TimeRank timeOf(const Moment& moment, TimedNode row) const;

    const Problem& m_problem;
    const Stream& m_stream;
    const Temporal& m_temporal;
    const StreamPlan& m_plan;
    std::uint64_t m_seed;
    std::vector<MemoKeys> m_memos;
    std::vector<std::vector<TimeRank>> m_storedTimes; ///< by store and row
    std::vector<std::vector<int>> m_nextSlots;        ///< by store and node
    EventBatch m_batch;
};

} // namespace gnnscope
