#pragma once

#include "engine/kernels/cpu/search.h"

#include <functional>

namespace gnnscope {

/// Gives memory that lives as long as the search does, so that its owner can count it and put it on huge pages.
using Allocate = std::function<void*(std::size_t bytes)>;

/// A graph in the host's memory, and the state of one search of it.
class HostSearch {
public:
    /// The two may be the same object. With `hubsFirst`, a pull tries each node's source of highest degree first.
    HostSearch(const Graph& outgoing, const Graph& incoming, bool hubsFirst, Allocate allocate);

    LevelCounts start(NodeId source);
    /// Turns a pull's frontier into a list, if it is not one.
    void listFrontier();
    LevelCounts advance(const KernelContext& context, SearchMethod method, int depth);

    /// `visited` is how many nodes it has visited since it last received or started.
    HandOver send(std::int64_t visited);
    void receive(const HandOver& news, const LevelCounts& frontier);
    /// Takes what a GPU has visited at that depth.
    void adopt(int depth, std::span<const Arrival> arrivals);

    /// Null for a node that was not reached.
    const Visit* visitOf(NodeId node) const { return hasNode(m_level.visited, node) ? m_level.visits + node : nullptr; }
    std::int64_t reachableCount() const { return m_reachableCount; }
    bool isReachable(NodeId node) const { return hasNode(m_pull.reachable, node); }

private:
    template <class Item>
    Item* room(std::int64_t count)
    {
        return static_cast<Item*>(m_allocate(std::max<std::int64_t>(count, 1) * sizeof(Item)));
    }

    std::pair<SearchEdges, NodeId*> copyOf(const Graph& graph);

    Allocate m_allocate;
    std::int64_t m_words;
    SearchLevel m_level;
    PullInputs m_pull;
    std::int64_t m_reachableCount = 0;
    BitWord* m_before; ///< the visited nodes before the last pull
    NodeId* m_frontier;
    NodeId* m_next;
    LevelCounts m_size;
    bool m_listed = true;
    std::span<Offer> m_offers;
    std::vector<BitWord> m_shared; ///< what a GPU knows to be visited; empty until one takes part
};

} // namespace gnnscope
