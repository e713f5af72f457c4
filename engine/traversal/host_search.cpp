#include "engine/traversal/host_search.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace gnnscope {
namespace {

template <class WordAt, class Take>
void forEachBit(std::int64_t words, const WordAt& wordAt, const Take& take)
{
    for (std::int64_t word = 0; word < words; ++word) {
        for (BitWord left = wordAt(word); left != 0; left &= left - 1) {
            take(static_cast<NodeId>((word * wordBits) + std::countr_zero(left)));
        }
    }
}

template <class Take>
void forEachNode(const NodeSet& set, const Take& take)
{
    if (set.isBitmap) {
        forEachBit(std::ssize(set.items), [&](std::int64_t word) { return set.items[word]; }, take);
    } else {
        std::ranges::for_each(set.items, [&](BitWord node) { take(static_cast<NodeId>(node)); });
    }
}

void add(BitWord* words, NodeId node)
{
    words[node / wordBits] |= bitOf(node);
}

} // namespace

HostSearch::HostSearch(const Graph& outgoing, const Graph& incoming, bool hubsFirst, Allocate allocate)
    : m_allocate(std::move(allocate)),
      m_words(wordsFor(outgoing.nodeCount())),
      m_level{.nodes = outgoing.nodeCount(),
              .visited = room<BitWord>(m_words),
              .visits = room<Visit>(outgoing.nodeCount())},
      m_before(room<BitWord>(m_words)),
      m_frontier(room<NodeId>(m_level.nodes)),
      m_next(room<NodeId>(m_level.nodes))
{
    const auto [edgesIn, sources] = copyOf(incoming);
    m_level.outgoing = &incoming == &outgoing ? edgesIn : copyOf(outgoing).first;
    auto* reachable = room<BitWord>(m_words);
    NodeId* firsts = hubsFirst ? room<NodeId>(m_level.nodes) : nullptr;
    std::fill_n(reachable, m_words, 0);
    for (NodeId node = 0; node < m_level.nodes; ++node) {
        const std::span own(sources + edgesIn.offsets[node], edgesIn.degreeOf(node));
        if (own.empty()) {
            continue;
        }
        add(reachable, node);
        ++m_reachableCount;
        if (hubsFirst) {
            // A hub is the likeliest to have been visited.
            const auto hub = std::ranges::max_element(own, {}, [&](NodeId source) { return edgesIn.degreeOf(source); });
            std::rotate(own.begin(), hub, hub + 1);
            firsts[node] = own.front();
        }
    }
    m_pull = {edgesIn, reachable, firsts};
}

std::pair<SearchEdges, NodeId*> HostSearch::copyOf(const Graph& graph)
{
    auto* offsets = room<std::uint32_t>(std::ssize(graph.offsets));
    auto* ends = room<NodeId>(graph.edgeCount());
    std::ranges::copy(graph.offsets, offsets);
    std::ranges::copy(graph.sources, ends);
    return {{offsets, ends}, ends};
}

LevelCounts HostSearch::start(NodeId source)
{
    std::fill_n(m_level.visited, m_words, 0);
    m_shared.clear();
    add(m_level.visited, source);
    m_level.visits[source] = {0, source};
    m_frontier[0] = source;
    m_listed = true;
    return m_size = {1, m_level.outgoing.degreeOf(source)};
}

void HostSearch::listFrontier()
{
    if (!std::exchange(m_listed, true)) {
        NodeId* next = m_frontier;
        forEachBit(
            m_words, [this](std::int64_t word) { return m_level.visited[word] ^ m_before[word]; },
            [&](NodeId node) { *next++ = node; });
    }
}

LevelCounts HostSearch::advance(const KernelContext& context, SearchMethod method, int depth)
{
    m_level.depth = depth;
    if (method == SearchMethod::Pull) {
        m_size = pull(context, m_level, m_pull, m_before);
        std::swap(m_level.visited, m_before);
        m_listed = false;
        return m_size;
    }
    listFrontier();
    const Frontiers frontiers{{m_frontier, static_cast<std::size_t>(m_size.nodes)}, m_size.edges, m_next};
    if (method == SearchMethod::Bucket) {
        if (std::ssize(m_offers) < m_size.edges) {
            const std::int64_t count =
                std::min<std::int64_t>(4 * m_size.edges, m_level.outgoing.offsets[m_level.nodes]);
            m_offers = {room<Offer>(count), static_cast<std::size_t>(count)};
        }
        m_size = pushByBuckets(context, m_level, frontiers, m_offers.data());
    } else {
        m_size = (method == SearchMethod::Serial ? pushSerially : push)(context, m_level, frontiers);
    }
    std::swap(m_frontier, m_next);
    return m_size;
}

HandOver HostSearch::send(std::int64_t visited)
{
    listFrontier();
    m_shared.resize(m_words);
    const auto setOf = [this](std::int64_t count, const auto& forEach) {
        NodeSet set{NodeSet::wantsBitmap(count, m_level.nodes)};
        set.items.resize(set.isBitmap ? m_words : 0);
        forEach([&](NodeId node) { set.isBitmap ? add(set.items.data(), node) : set.items.push_back(node); });
        return set;
    };
    const auto newsAt = [this](std::int64_t word) { return m_level.visited[word] & ~m_shared[word]; };
    return {setOf(m_size.nodes, [&](const auto& take) { std::for_each_n(m_frontier, m_size.nodes, take); }),
            setOf(visited, [&](const auto& take) { forEachBit(m_words, newsAt, take); })};
}

void HostSearch::receive(const HandOver& news, const LevelCounts& frontier)
{
    forEachNode(news.visited, [this](NodeId node) { add(m_level.visited, node); });
    m_shared.assign(m_level.visited, m_level.visited + m_words);
    NodeId* next = m_frontier;
    forEachNode(news.frontier, [&](NodeId node) { *next++ = node; });
    m_size = frontier;
    m_listed = true;
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the search, through views of its arrays
void HostSearch::adopt(int depth, std::span<const Arrival> arrivals)
{
    for (const auto [node, parent] : arrivals) {
        add(m_level.visited, node);
        m_level.visits[node] = {depth, parent};
    }
}

} // namespace gnnscope
