// Deals formulas to loops. A reduction is whole only once its loop has ended, so what reads it waits for a later stage.
// Everything else is worked out inside each loop that needs it, unless it is cheaper to store.

#include "engine/fusion/schedule.h"

#include "engine/fusion/loop_writer.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

namespace gnnscope {
namespace {

/// Loops run in this order.
struct LoopKey {
    bool backward = false;
    int stage = 0;
    Space space = Space::Rows;
    bool bySource = false;

    auto operator<=>(const LoopKey&) const = default;
};

class Scheduler {
public:
    Scheduler(const Flow& flow, std::span<const int> results, int firstBackward, const ScheduleChoices& choices)
        : m_flow(flow),
          m_results(results),
          m_firstBackward(firstBackward),
          m_choices(choices),
          m_needed(flow.size()),
          m_stored(flow.size()),
          m_stages(flow.size())
    {
        markNeeded();
        findEarliestStages();
        postponeStages();
        dealToLoops();
    }

    Schedule schedule() const
    {
        std::vector<BlockLoop> loops;
        std::vector<bool> inMemory(m_flow.size());
        for (const auto& [key, outputs] : m_outputs) {
            loops.push_back(writeLoop(m_flow, {outputs.begin(), outputs.end()}, m_ties, inMemory));
            loops.back().space = key.space;
            loops.back().bySource = key.bySource;
        }
        noteLastReads(loops);
        const auto forward = std::ranges::count_if(m_outputs, [](const auto& loop) { return !loop.first.backward; });
        return {{loops.begin(), loops.begin() + forward}, {loops.begin() + forward, loops.end()}};
    }

private:
    /// Ties are counted on the way to their extreme, so they belong to the forward pass.
    bool isBackward(int index) const { return index >= m_firstBackward && m_flow[index].kind != Primitive::Ties; }

    bool isComputed(int index) const
    {
        return m_flow[index].kind != Primitive::Array && m_flow[index].kind != Primitive::Ties;
    }

    Space loopSpaceOf(int index) const
    {
        return m_flow[isReduction(m_flow[index].kind) ? m_flow[index].reads[0] : index].space;
    }

    /// Calls `visit(operand, wait)` for those of the same pass. `wait` is 1 if the operand's loop must have ended.
    template <class Visit>
    void forEachOperand(int index, const Visit& visit) const
    {
        const Formula& self = m_flow[index];
        for (int operand = 0; operand < std::ssize(self.reads); ++operand) {
            const int read = self.reads.at(operand);
            if (read != none && isComputed(read) && isBackward(read) == isBackward(index)) {
                visit(read, operand == self.readFromMemory() || isReduction(m_flow[read].kind) ? 1 : 0);
            }
        }
    }

    void markNeeded()
    {
        for (const int result : m_results) {
            m_needed[result] = m_stored[result] = true;
        }
        for (int index = m_flow.size() - 1; index >= 0; --index) {
            const Formula& self = m_flow[index];
            if (!m_needed[index]) {
                continue;
            }
            for (const int read : self.reads) {
                if (read != none) {
                    m_needed[read] = true;
                }
            }
            if (self.readFromMemory() != none) {
                m_stored[self.reads.at(self.readFromMemory())] = true;
            }
            if (self.kind == Primitive::Ties) {
                m_ties[self.reads[0]] = index;
            }
            m_stored[index] = m_stored[index] || isReduction(self.kind);
        }
    }

    void findEarliestStages()
    {
        for (int index = 0; index < m_flow.size(); ++index) {
            forEachOperand(
                index, [&](int read, int wait) { m_stages[index] = std::max(m_stages[index], m_stages[read] + wait); });
        }
    }

    /// What nothing waits for joins a later loop that runs anyway, which spares working out its operands twice.
    void postponeStages()
    {
        std::set<LoopKey> loops;
        for (int index = 0; index < m_flow.size(); ++index) {
            if (m_stored[index] && isComputed(index)) {
                loops.insert({isBackward(index), m_stages[index], loopSpaceOf(index)});
            }
        }
        std::vector<int> latest(m_flow.size(), INT32_MAX);
        for (int index = m_flow.size() - 1; index >= 0; --index) {
            if (!m_needed[index] || !isComputed(index)) {
                continue;
            }
            for (const LoopKey& loop : loops) {
                if (m_stored[index] && loop.backward == isBackward(index) && loop.space == loopSpaceOf(index) &&
                    loop.stage <= latest[index]) {
                    m_stages[index] = loop.stage;
                }
            }
            const int own = m_stored[index] ? m_stages[index] : latest[index];
            forEachOperand(index, [&](int read, int wait) { latest[read] = std::min(latest[read], own - wait); });
        }
    }

    /// Of a formula that several loops read.
    bool isWorthStoring(int index) const
    {
        // An edge gets at most a number for each head, as the scores of attention.
        constexpr int mostHeads = 8;
        const Formula& self = m_flow[index];
        if (!m_choices.recompute) {
            return !isView(self.kind);
        }
        if (self.space == Space::Edges) {
            return self.width <= mostHeads && (self.kind == Primitive::Product || self.kind == Primitive::HeadSum) &&
                   m_flow[self.reads[0]].width > mostHeads;
        }
        return self.kind == Primitive::Product;
    }

    void dealToLoops()
    {
        std::vector<std::set<LoopKey>> readers(m_flow.size());
        for (int index = m_flow.size() - 1; index >= 0; --index) {
            if (!m_needed[index] || !isComputed(index)) {
                continue;
            }
            const Formula& self = m_flow[index];
            std::set<LoopKey>& loops = readers[index];
            if (m_stored[index]) {
                loops = {{isBackward(index), m_stages[index], loopSpaceOf(index),
                          m_choices.bySource && self.kind == Primitive::SumAtSource}};
                m_outputs[*loops.begin()].insert(index);
            } else if (loops.size() > 1 && !loops.begin()->bySource && isWorthStoring(index)) {
                loops = {*loops.begin()};
                m_outputs[*loops.begin()].insert(index);
            }
            for (const int read : self.reads) {
                if (read != none) {
                    readers[read].insert(loops.begin(), loops.end());
                }
            }
        }
    }

    void noteLastReads(std::vector<BlockLoop>& loops) const
    {
        std::set<int> seen(m_results.begin(), m_results.end());
        for (BlockLoop& loop : loops | std::views::reverse) {
            for (const Instruction& instruction : loop.instructions) {
                if (instruction.input != none && seen.insert(instruction.input).second) {
                    loop.lastReads.push_back(instruction.input);
                }
            }
        }
    }

    const Flow& m_flow;
    std::span<const int> m_results;
    int m_firstBackward;
    ScheduleChoices m_choices;
    std::vector<bool> m_needed;
    std::vector<bool> m_stored; ///< of necessity
    std::vector<int> m_stages;
    std::map<int, int> m_ties; ///< by extreme
    std::map<LoopKey, std::set<int>> m_outputs;
};

} // namespace

Schedule scheduleLoops(const Flow& flow, std::span<const int> results, int firstBackward,
                       const ScheduleChoices& choices)
{
    return Scheduler(flow, results, firstBackward, choices).schedule();
}

} // namespace gnnscope
