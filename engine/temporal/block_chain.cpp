#include "engine/temporal/block_chain.h"

#include <algorithm>

namespace gnnscope {
namespace {

using Kind = BlockShape::Kind;

/// A row for each distinct receiver or sender of the parent's rows, with the time of the last of them.
void groupByNode(const BlockRows& parent, bool bySender, BlockRows& block)
{
    std::vector<std::pair<NodeId, NodeId>> rows;
    rows.reserve(parent.receivers.size());
    for (NodeId row = 0; row < std::ssize(parent.receivers); ++row) {
        rows.emplace_back(bySender ? parent.senders[row] : parent.receivers[row].node, row);
    }
    std::ranges::sort(rows);
    block.offsets = {0};
    for (std::size_t index = 0; index < rows.size(); ++index) {
        const auto [node, row] = rows[index];
        const bool last = index + 1 == rows.size() || rows[index + 1].first != node;
        if (bySender || last) {
            block.members.push_back(row);
            block.targets.push_back(static_cast<NodeId>(block.receivers.size()));
        }
        if (last) {
            block.receivers.push_back({node, parent.receivers[row].time});
            block.offsets.push_back(std::ssize(block.members));
        }
    }
}

} // namespace

BlockChain::BlockChain(const Problem& problem, const StreamPlan& plan, std::uint64_t seed)
    : m_problem(problem),
      m_stream(*problem.stream),
      m_temporal(plan.temporal),
      m_plan(plan),
      m_seed(seed),
      m_memos(plan.stages.size(), MemoKeys(plan.memoCapacity))
{
    for (const StoreShape& store : m_temporal.stores) {
        m_storedTimes.emplace_back(static_cast<std::size_t>(m_stream.nodeCount()) * store.slots);
        m_nextSlots.emplace_back(m_stream.nodeCount());
    }
}

void BlockChain::applyWrites()
{
    for (std::size_t index = 0; index < m_batch.writes.size(); ++index) {
        const RowWrites& writes = m_batch.writes[index];
        for (std::size_t row = 0; row < writes.to.size(); ++row) {
            m_storedTimes[m_temporal.writes[index].store][writes.to[row]] = writes.times[row];
        }
    }
}

const EventBatch& BlockChain::next(EventId first, EventId count, const OnPhase& onPhase,
                                   std::optional<std::uint64_t> rivalSeed)
{
    onPhase(Phase::Sample);
    applyWrites();
    const int last = m_temporal.lastStage;
    m_batch = {.first = first, .count = count, .stages = std::vector<StageRows>(last + 2)};
    StageRows& roots = m_batch.stages[last];
    for (int row = 0; row < 3 * count; ++row) {
        const EventId event = first + (row % count);
        const NodeId end = row < count ? m_stream.sourceOf(event) : m_stream.targetOf(event);
        roots.nodes.push_back(row < 2 * count ? end : m_stream.negativeFor(event, rivalSeed.value_or(m_seed)));
        roots.times.push_back(m_stream.timeOf(event));
    }
    for (int index = last; index >= 0; --index) {
        StageRows& stage = m_batch.stages[index];
        stage.requested = stage.computed();
        onPhase(Phase::LookUp);
        if (m_plan.dedup) {
            removeRepeats(stage, m_plan.stages[index].nodesAlone);
        }
        if (m_plan.memoizes(index)) {
            m_memos[index].recall(stage);
        }
        if (index < last && !stage.rowOf.empty()) {
            for (auto& [number, block] : m_batch.stages[index + 1].blocks) {
                std::ranges::for_each(block.sources, [&](NodeId& source) { source = stage.rowOf[source]; });
            }
        }
        if (index == 0) {
            break;
        }
        onPhase(Phase::Sample);
        StageRows& below = m_batch.stages[index - 1];
        below = {.nodes = stage.nodes, .times = stage.times};
        for (const int number : m_plan.stages[index].blocks) {
            const BlockShape& shape = m_temporal.blocks[number];
            shape.samples() ? sample(index, shape, stage.blocks[number], below)
                            : listSlots(stage, shape, stage.blocks[number]);
        }
    }
    onPhase(Phase::Sample);
    listEventBlocks();
    for (const StoreWrite& write : rivalSeed ? std::span<const StoreWrite>() : m_temporal.writes) {
        m_batch.writes.push_back(writesOf(write));
    }
    return m_batch;
}

void BlockChain::listEventBlocks()
{
    std::map<int, BlockRows>& own = m_batch.stages.back().blocks;
    for (const int number : m_plan.stages.back().blocks) {
        const BlockShape& shape = m_temporal.blocks[number];
        if (shape.parent == none) {
            listOwnEvents(shape, own[number]);
        } else if (shape.kind == Kind::Onward) {
            sendOnward(own.at(shape.parent), shape.count, own[number]);
        } else {
            groupByNode(own.at(shape.parent), shape.kind == Kind::Sources, own[number]);
        }
    }
}

void BlockChain::sample(int stage, const BlockShape& shape, BlockRows& block, StageRows& below) const
{
    // Below this, waking a thread takes longer than the sampling.
    constexpr std::int64_t fewestRowsToShare = 256;
    const StageRows& rows = m_batch.stages[stage];
    const std::int64_t count = rows.computed();
    std::vector<std::span<const Stream::Entry>> earlier(count);
    block.offsets.resize(count + 1);
#pragma omp parallel for num_threads(m_problem.threads) if (count >= fewestRowsToShare)
    for (std::int64_t row = 0; row < count; ++row) {
        earlier[row] = m_stream.before(rows.nodes[row], rows.times[row]);
        block.offsets[row + 1] = std::min<std::int64_t>(shape.count, std::ssize(earlier[row]));
    }
    std::inclusive_scan(block.offsets.begin(), block.offsets.end(), block.offsets.begin());
    const std::int64_t start = below.computed();
    for (std::vector<NodeId>* column : {&block.targets, &block.sources, &block.events}) {
        column->resize(block.offsets.back());
    }
    block.ages.resize(block.offsets.back());
    below.nodes.resize(start + block.offsets.back());
    below.times.resize(below.nodes.size());
#pragma omp parallel for num_threads(m_problem.threads) if (count >= fewestRowsToShare)
    for (std::int64_t row = 0; row < count; ++row) {
        const auto all = static_cast<int>(earlier[row].size());
        const bool draws = shape.kind == Kind::Uniform && all > shape.count;
        Random random = draws ? neighbourDraws(m_seed, rows.nodes[row], rows.times[row], stage) : Random(0, "");
        for (EdgeIndex edge = block.offsets[row]; edge < block.offsets[row + 1]; ++edge) {
            const Stream::Entry entry = earlier[row][draws ? random.below(all) : all - (block.offsets[row + 1] - edge)];
            block.targets[edge] = static_cast<NodeId>(row);
            block.sources[edge] = static_cast<NodeId>(start + edge);
            block.events[edge] = entry.event;
            block.ages[edge] = m_stream.between(entry.time, rows.times[row]);
            below.nodes[start + edge] = entry.neighbour;
            below.times[start + edge] = entry.time;
        }
    }
}

void BlockChain::listSlots(const StageRows& stage, const BlockShape& shape, BlockRows& block) const
{
    block.offsets = {0};
    for (NodeId row = 0; row < stage.computed(); ++row) {
        for (int slot = 0; slot < shape.count; ++slot) {
            block.targets.push_back(row);
            block.events.push_back((stage.nodes[row] * shape.count) + slot);
            block.ages.push_back(m_stream.between(m_storedTimes[shape.store][block.events.back()], stage.times[row]));
        }
        block.offsets.push_back(std::ssize(block.targets));
    }
}

void BlockChain::listOwnEvents(const BlockShape& shape, BlockRows& block) const
{
    const StageRows& roots = m_batch.stages[m_temporal.lastStage];
    const int count = m_batch.count;
    for (int edge = 0; edge < 2 * count; ++edge) {
        if (shape.kind == Kind::Links) {
            block.sources.push_back(roots.resultRow(edge % count));
            block.targets.push_back(roots.resultRow(count + edge));
            continue;
        }
        const EventId event = m_batch.first + (edge / 2);
        const std::array rows{edge / 2, count + (edge / 2)};
        const std::array nodes{m_stream.sourceOf(event), m_stream.targetOf(event)};
        block.targets.push_back(roots.resultRow(rows.at(edge % 2)));
        block.sources.push_back(roots.resultRow(rows.at(1 - (edge % 2))));
        block.events.push_back(event);
        block.receivers.push_back({nodes.at(edge % 2), m_stream.timeOf(event)});
        block.senders.push_back(nodes.at(1 - (edge % 2)));
    }
}

void BlockChain::sendOnward(const BlockRows& parent, int count, BlockRows& block) const
{
    for (NodeId row = 0; row < std::ssize(parent.receivers); ++row) {
        const TimedNode from = parent.receivers[row];
        const std::span<const Stream::Entry> earlier = m_stream.before(from.node, from.time);
        for (const Stream::Entry& entry : earlier.last(std::min<std::size_t>(count, earlier.size()))) {
            block.members.push_back(row);
            block.receivers.push_back(from);
            block.senders.push_back(entry.neighbour);
        }
    }
}

RowWrites BlockChain::writesOf(const StoreWrite& write)
{
    const Operator& op = m_problem.model.operators[write.rows];
    const int slots = m_temporal.stores[write.store].slots;
    RowWrites writes;
    const auto add = [&](NodeId row, TimedNode receiver) {
        int& slot = m_nextSlots[write.store][receiver.node];
        writes.from.push_back(row);
        writes.to.push_back((receiver.node * slots) + std::exchange(slot, (slot + 1) % slots));
        writes.times.push_back(timeOf(write.time, receiver));
    };
    if (op.block != none) {
        const std::vector<TimedNode>& receivers = m_batch.stages.back().blocks.at(op.block).receivers;
        for (NodeId row = 0; row < std::ssize(receivers); ++row) {
            add(row, receivers[row]);
        }
        return writes;
    }
    const StageRows& deepest = m_batch.stages.front();
    std::vector<bool> met(m_stream.nodeCount());
    for (NodeId row = 0; row < deepest.computed(); ++row) {
        if (!met[deepest.nodes[row]]) {
            met[deepest.nodes[row]] = true;
            add(row, {deepest.nodes[row], 0});
        }
    }
    return writes;
}

TimeRank BlockChain::timeOf(const Moment& moment, TimedNode row) const
{
    if (moment.kind == Moment::Kind::Stored) {
        return m_storedTimes[moment.store][row.node];
    }
    return moment.kind == Moment::Kind::Now ? row.time : 0;
}

std::vector<double> BlockChain::spansOf(const TimeSpan& span, int stage) const
{
    const StageRows& rows = m_batch.stages[stage];
    std::vector<double> spans(rows.computed());
    for (std::size_t row = 0; row < spans.size(); ++row) {
        const TimedNode own{rows.nodes[row], rows.times[row]};
        spans[row] = m_stream.between(timeOf(span.earlier, own), timeOf(span.later, own));
    }
    return spans;
}

} // namespace gnnscope
