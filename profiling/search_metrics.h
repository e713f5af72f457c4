#pragma once

#include "profiling/metric.h"

// Counts are of one search: the mean over the sources.
namespace gnnscope::metric {

inline constexpr Metric sources{"bfs.sources", "Sources", Unit::Count, Source::Counted,
                                "A pass searches from each, and its time is their mean."};
inline constexpr Metric reached{"bfs.reached", "Nodes reached", Unit::Count, Source::Counted,
                                "In one search, with its source."};
inline constexpr Metric levels{"bfs.levels", "Levels", Unit::Count, Source::Counted,
                               "The distinct depths of one search, with the source's own."};
inline constexpr Metric traversedEdges{"bfs.traversed_edges", "Edges traversed", Unit::Count, Source::Counted,
                                       "Those out of the nodes reached, whether the kernels examined them or not. An "
                                       "undirected edge counts once for each direction."};
inline constexpr Metric examinedEdges{
    "bfs.examined_edges", "Edges examined", Unit::Count, Source::Counted,
    "Those that the kernels looked at. A pull stops at a node's first visited source."};
inline constexpr Metric traversalRate{"bfs.edges_per_second", "Traversed edges per second", Unit::Rate,
                                      Source::Measured, "The edges traversed over the median time."};
inline constexpr Metric bestPathTime{"bfs.best_path_ms", "Time with the best kernels", Unit::Milliseconds,
                                     Source::Estimated,
                                     "How long the first source's search would take with the best kernel on every "
                                     "level, by the sum of their measured times."};
inline constexpr Metric timeLost{"bfs.time_lost", "Time lost to kernel choice", Unit::Share, Source::Estimated,
                                 "How much longer the chosen kernels take than the best ones would."};
inline constexpr Metric decisionShare{
    "bfs.decision_share", "Decision overhead", Unit::Share, Source::Measured,
    "The time to choose every level's kernel, over that of the first source's search."};
inline constexpr Metric movedBytes{"bfs.moved_bytes", "Moved between processors", Unit::Bytes, Source::Counted,
                                   "Frontiers and newly visited nodes at each switch, and the depths at the end."};
inline constexpr Metric switches{"bfs.switches", "Switches of processor", Unit::Number, Source::Counted,
                                 "A search starts and ends on the host, so a GPU's part takes at least two."};

} // namespace gnnscope::metric
