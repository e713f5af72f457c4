#pragma once

#include "engine/graph/dataset.h"
#include "engine/traversal/chooser.h"
#include "engine/traversal/level_times.h"
#include "profiling/records.h"

namespace gnnscope {

/// Later levels are one operator together.
inline constexpr int levelsNamed = 40;
/// The operators are "start", the levels and "finish".
constexpr int operatorOfLevel(int level)
{
    return 1 + std::min(level, levelsNamed);
}

/// One variant's searches. Nodes are numbered as the search has them.
struct SearchJob {
    Search& search;
    const Chooser& chooser;
    Processors processors;
    std::vector<NodeId> sources;
};

/// Searches from every source, and sets all that can be counted: the operators, and the first source's levels.
void countSearches(const SearchJob& job, const Cancellation& cancellation, Run& run);

/// Times every candidate on the first source's levels, and the choosing itself.
void timeCandidates(const SearchJob& job, const Cancellation& cancellation, Run& run);

/// Places a small graph's nodes in a column for each depth. A large one is not drawn.
void drawSearch(const Dataset& dataset, const std::vector<std::int32_t>& depths, const std::vector<NodeId>& parents,
                SearchFigures& figures);

} // namespace gnnscope
