#include "engine/traversal/chooser.h"

#include "support/errors.h"

#include <algorithm>
#include <format>

namespace gnnscope {

Chooser::Chooser(const SearchTuning& tuning, Processors processors, DecisionTree tree)
    : m_strategy(tuning.strategy), m_processors(processors), m_tree(std::move(tree))
{
    for (const auto& [level, name] : tuning.forced) {
        const Candidate& candidate = *std::ranges::find(candidates, name, &Candidate::name);
        if (candidate.onGpu && processors == Processors::Cpu) {
            throw InputError(std::format("force: {} needs the back end cuda or hybrid", name));
        }
        m_forced.resize(level + 1, -1);
        m_forced[level] = candidateFor(candidate.method, candidate.onGpu || processors == Processors::Gpu);
    }
}

SearchMethod Chooser::byRule(const SearchState& state) const
{
    // Waking a thread takes about as long as this many edges.
    constexpr std::int64_t tinyFrontier = 2048;
    // The direction rule of the GAP benchmark suite (Beamer, Asanović and Patterson, 2012).
    constexpr std::int64_t edgeShareToPull = 15;
    constexpr std::int64_t nodeShareToPush = 18;
    if (m_strategy == SearchStrategy::Pull) {
        return SearchMethod::Pull;
    }
    if (m_strategy == SearchStrategy::Heuristic) {
        const bool pulling = candidates[state.previous].method == SearchMethod::Pull;
        if (pulling ? state.frontier >= state.frontierBefore || state.frontier > state.nodes / nodeShareToPush
                    : state.frontierEdges > (state.unvisitedEdges + state.frontierEdges) / edgeShareToPull) {
            return SearchMethod::Pull;
        }
    }
    if (state.frontierEdges < tinyFrontier) {
        return SearchMethod::Serial;
    }
    return m_strategy == SearchStrategy::Bucket ? SearchMethod::Bucket : SearchMethod::Push;
}

int Chooser::place(SearchMethod method, const SearchState& state) const
{
    // Guesses, for want of a calibration on the GPU at hand. The gap between them keeps it from going to and fro.
    constexpr std::int64_t workToGoThere = 1 << 16;
    constexpr std::int64_t workToStay = 1 << 13;
    if (m_processors != Processors::Both) {
        return candidateFor(method, m_processors == Processors::Gpu);
    }
    const std::int64_t work = method == SearchMethod::Pull ? state.unvisited : state.frontierEdges;
    return candidateFor(method, work >= (state.whereabouts() == Whereabouts::Gpu ? workToStay : workToGoThere));
}

} // namespace gnnscope
