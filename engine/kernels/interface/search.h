#pragma once

#include "engine/graph/graph.h"

#include <functional>

// What the kernels of a breadth-first search share, on either processor.
namespace gnnscope {

/// Bit i of word w stands for node 32 w + i.
using BitWord = std::uint32_t;
inline constexpr int wordBits = 32;

constexpr std::int64_t wordsFor(std::int64_t nodes)
{
    return (nodes + wordBits - 1) / wordBits;
}

constexpr BitWord bitOf(NodeId node)
{
    return BitWord{1} << (static_cast<unsigned>(node) % wordBits);
}

constexpr bool hasNode(const BitWord* words, NodeId node)
{
    return (words[static_cast<unsigned>(node) / wordBits] & bitOf(node)) != 0;
}

/// Each node's edges in one direction. mostEdges lets the offsets have 32 bits.
struct SearchEdges {
    const std::uint32_t* offsets = nullptr;
    const NodeId* ends = nullptr;

    constexpr std::uint32_t degreeOf(NodeId node) const { return offsets[node + 1] - offsets[node]; }
};

/// It holds only for a node that the search has visited, so nothing needs clearing between searches.
struct Visit {
    std::int32_t depth;
    NodeId parent;
};

struct LevelCounts {
    std::int64_t nodes = 0;    ///< in the new frontier
    std::int64_t edges = 0;    ///< out of those
    std::int64_t examined = 0; ///< to find them
};

enum class SearchMethod : std::uint8_t { Serial, Push, Bucket, Pull };

/// Nodes on their way to the other processor: a list while that is shorter than a bitmap.
struct NodeSet {
    static bool wantsBitmap(std::int64_t count, std::int64_t nodes) { return count >= wordsFor(nodes); }

    bool isBitmap = false;
    std::vector<BitWord> items;
};

struct HandOver {
    NodeSet frontier;
    NodeSet visited; ///< since the hand-over before, the frontier among them

    std::int64_t bytes() const
    {
        return static_cast<std::int64_t>((frontier.items.size() + visited.items.size()) * sizeof(BitWord));
    }
};

/// A node, and the one that it was reached from.
struct Arrival {
    NodeId node;
    NodeId parent;
};

/// A graph on the GPU, and the state of one search of it.
class GpuSearch {
public:
    virtual ~GpuSearch() = default;

    virtual void clear() = 0;
    virtual void receive(const HandOver& news, const LevelCounts& frontier) = 0;
    /// Visits the next level, at that depth. Without `counting`, a pull does not count what it examines.
    virtual LevelCounts advance(SearchMethod method, int depth, bool counting) = 0;
    /// `visited` is how many nodes it has visited since it last received.
    virtual HandOver send(std::int64_t visited) = 0;
    /// Downloads the nodes that it has visited itself since clear(), and hands them over level by level.
    virtual void download(const std::function<void(int depth, std::span<const Arrival>)>& take) = 0;
    virtual std::int64_t heldBytes() const = 0;
};

} // namespace gnnscope
