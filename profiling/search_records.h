#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What a breadth-first search's run leaves behind, beside the rest of its Run.
namespace gnnscope {

/// One step, from a frontier to the next.
struct LevelRecord {
    std::int64_t frontier = 0;
    std::int64_t frontierEdges = 0;
    std::int64_t examined = 0; ///< edges, by the kernel that ran
    int chosen = 0;            ///< of the candidates
    int best = 0;              ///< on the fastest path through all levels, switches included
    /// By candidate, from the same state, with the switch to it from the one before; absent where it was not tried.
    std::vector<std::optional<double>> milliseconds;
    std::int64_t movedBytes = 0; ///< between the processors, before it
    std::vector<int> treePath;   ///< the tree's nodes, from the root
};

struct TreeNodeRecord {
    std::string text; ///< its question, or a leaf's kernel
    int yes = -1;
    int no = -1;
};

/// A node of a small graph, placed in the unit square.
struct DrawnNode {
    std::string label;
    float x = 0;
    float y = 0;
    int depth = -1;
    int parent = -1;
};

/// Of the first source.
struct SearchFigures {
    std::string source;
    std::vector<std::string> candidates;
    std::vector<LevelRecord> levels;
    std::vector<TreeNodeRecord> tree; ///< only where one chooses
    std::string treeOrigin;
    std::vector<DrawnNode> nodes;
    std::vector<std::pair<int, int>> edges;
};

} // namespace gnnscope
