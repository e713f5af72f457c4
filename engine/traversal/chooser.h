#pragma once

#include "engine/optimizations/tuning.h"
#include "engine/traversal/decision_tree.h"

namespace gnnscope {

/// Picks each level's candidate by a variant's strategy.
class Chooser {
public:
    /// The tree is used only by the strategy `learned`. Throws InputError for a forced kernel that the processors lack.
    Chooser(const SearchTuning& tuning, Processors processors, DecisionTree tree);

    int choose(const SearchState& state, std::vector<int>* treePath = nullptr) const
    {
        if (state.level < std::ssize(m_forced) && m_forced[state.level] >= 0) {
            return m_forced[state.level];
        }
        if (m_strategy != SearchStrategy::Learned) {
            return place(byRule(state), state);
        }
        const int learned = m_tree.choose(state, treePath);
        return m_tree.processors == m_processors ? learned : place(candidates[learned].method, state);
    }

    /// Null unless it chooses.
    const DecisionTree* tree() const { return m_strategy == SearchStrategy::Learned ? &m_tree : nullptr; }

private:
    SearchMethod byRule(const SearchState& state) const;
    /// The method on the processor that its size calls for.
    int place(SearchMethod method, const SearchState& state) const;

    SearchStrategy m_strategy;
    Processors m_processors;
    DecisionTree m_tree;
    std::vector<int> m_forced; ///< by level; negative for none
};

} // namespace gnnscope
