#include "engine/temporal/shrinking.h"

#include <bit>

namespace gnnscope {
namespace {

/// `moved` has the new row of each present one.
void redirect(StageRows& stage, std::vector<NodeId> moved)
{
    if (stage.rowOf.empty()) {
        stage.rowOf = std::move(moved);
        return;
    }
    for (NodeId& row : stage.rowOf) {
        row = moved[row];
    }
}

void keepRow(StageRows& stage, std::int64_t row, NodeId place)
{
    stage.nodes[place] = stage.nodes[row];
    stage.times[place] = stage.times[row];
}

void keepFirst(StageRows& stage, NodeId count)
{
    stage.nodes.resize(count);
    stage.times.resize(count);
}

} // namespace

void removeRepeats(StageRows& stage, bool nodesAlone)
{
    constexpr NodeId vacant = -1;
    // Open addressing, at most half full. A cell holds a kept row, whose key is read from the stage.
    const int bits = std::bit_width(2 * stage.nodes.size() + 1);
    std::vector<NodeId> cells(std::size_t{1} << bits, vacant);
    const auto keyOf = [&](std::int64_t row) {
        return TimedNode{stage.nodes[row], nodesAlone ? 0 : stage.times[row]}.key();
    };
    std::vector<NodeId> moved(stage.nodes.size());
    NodeId kept = 0;
    for (std::int64_t row = 0; row < stage.computed(); ++row) {
        const std::uint64_t key = keyOf(row);
        std::size_t cell = ((key ^ (key >> 29)) * 0x9e3779b97f4a7c15) >> (64 - bits);
        while (cells[cell] != vacant && keyOf(cells[cell]) != key) {
            cell = (cell + 1) & (cells.size() - 1);
        }
        if (cells[cell] == vacant) {
            keepRow(stage, row, cells[cell] = kept++);
        }
        moved[row] = cells[cell];
    }
    keepFirst(stage, kept);
    redirect(stage, std::move(moved));
}

void MemoKeys::recall(StageRows& stage)
{
    std::vector<NodeId> moved(stage.nodes.size());
    NodeId kept = 0;
    for (std::int64_t row = 0; row < stage.computed(); ++row) {
        if (const auto known = m_slots.find(TimedNode{stage.nodes[row], stage.times[row]}.key());
            known != m_slots.end()) {
            moved[row] = ~static_cast<NodeId>(stage.recalledSlots.size());
            stage.recalledSlots.push_back(known->second);
        } else {
            keepRow(stage, row, moved[row] = kept++);
        }
    }
    keepFirst(stage, kept);
    for (NodeId& row : moved) {
        row = row < 0 ? kept + ~row : row;
    }
    redirect(stage, std::move(moved));

    // No more than the table holds, so that no slot is written twice.
    for (NodeId row = 0; row < kept && std::ssize(stage.storedRows) < m_capacity; ++row) {
        const std::uint64_t key = TimedNode{stage.nodes[row], stage.times[row]}.key();
        const auto slot = static_cast<NodeId>(m_stored % m_capacity);
        if (!m_slots.emplace(key, slot).second) {
            continue;
        }
        if (m_stored++ < m_capacity) {
            m_keys.push_back(key);
        } else {
            m_slots.erase(std::exchange(m_keys[slot], key));
        }
        stage.storedRows.push_back(row);
        stage.storedSlots.push_back(slot);
    }
}

} // namespace gnnscope
