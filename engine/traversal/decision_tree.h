#pragma once

#include "engine/traversal/candidates.h"
#include "profiling/search_records.h"

#include <filesystem>

namespace gnnscope {

inline constexpr auto featureNames = std::to_array<std::string_view>(
    {"frontier", "frontier edges", "unvisited", "unvisited edges", "frontier / nodes",
     "frontier edges / unvisited edges", "frontier edges / unvisited", "frontier edges / nodes", "growth", "nodes",
     "mean degree", "skew", "after a pull", "on the GPU"});

/// Only the features that a walk asks for are worked out.
inline float featureOf(const SearchState& state, int feature)
{
    const auto ratio = [](std::int64_t part, std::int64_t whole) {
        return static_cast<float>(part) / static_cast<float>(whole + 1);
    };
    switch (feature) {
    case 0:
        return static_cast<float>(state.frontier);
    case 1:
        return static_cast<float>(state.frontierEdges);
    case 2:
        return static_cast<float>(state.unvisited);
    case 3:
        return static_cast<float>(state.unvisitedEdges);
    case 4:
        return ratio(state.frontier, state.nodes);
    case 5:
        return ratio(state.frontierEdges, state.unvisitedEdges);
    case 6:
        return ratio(state.frontierEdges, state.unvisited);
    case 7:
        return ratio(state.frontierEdges, state.nodes);
    case 8:
        return ratio(state.frontier, state.frontierBefore);
    case 9:
        return static_cast<float>(state.nodes);
    case 10:
        return ratio(state.edges, state.nodes);
    case 11:
        return state.skew;
    default:
        return state.whereabouts() == (feature == 12 ? Whereabouts::Bitmap : Whereabouts::Gpu) ? 1 : 0;
    }
}

struct DecisionTree {
    struct Node {
        int feature = -1; ///< negative in a leaf
        float threshold = 0;
        int atMost = 0; ///< the next node, or a leaf's candidate
        int above = 0;
    };

    /// A level, and the time that each candidate would lose there.
    struct Example {
        SearchState state;
        std::array<double, candidates.size()> losses{};
    };

    /// Greedily, for the least time lost.
    static DecisionTree train(const std::vector<Example>& examples, Processors processors);

    /// `path`, if given, gets the nodes on the way.
    int choose(const SearchState& state, std::vector<int>* path = nullptr) const
    {
        for (int index = 0;;) {
            const Node& node = nodes[index];
            if (path != nullptr) {
                path->push_back(index);
            }
            if (node.feature < 0) {
                return node.atMost;
            }
            index = featureOf(state, node.feature) <= node.threshold ? node.atMost : node.above;
        }
    }

    std::vector<TreeNodeRecord> records() const;
    std::string text() const;
    /// Throws InputError, which names `name`.
    static DecisionTree parse(std::string_view text, std::string_view name);

    std::vector<Node> nodes; ///< each before its children
    Processors processors = Processors::Cpu;
    std::string origin; ///< where and when it was trained
};

/// For this machine's processor.
std::filesystem::path treeFileFor(Processors processors, int threads);

/// The calibrated one, or else the CPU's calibrated one, or else the one that ships.
DecisionTree treeFor(Processors processors, int threads);

} // namespace gnnscope
