#include "engine/sampling/feature_cache.h"

#include "support/parallel.h"
#include "support/random.h"

#include <algorithm>

namespace gnnscope {

FeatureCache::FeatureCache(CachePolicy policy, NodeId nodes, NodeId capacity, std::span<const NodeId> ranking,
                           const Trace& future)
    : m_policy(policy),
      m_capacity(capacity),
      m_priority(nodes),
      m_slotOf(nodes, -1),
      m_holder(capacity, -1),
      m_freeSlots(capacity)
{
    std::iota(m_freeSlots.rbegin(), m_freeSlots.rend(), 0);
    for (const NodeId pinned : ranking.first(ranking.empty() ? 0 : capacity)) {
        m_priority[pinned] = 1;
    }
    if (policy == CachePolicy::Belady) {
        // The sooner a row is needed again, the higher its priority.
        std::vector<int> soonest(nodes);
        m_nextPriorities.resize(future.size());
        for (int fromEnd = 1; fromEnd <= std::ssize(future); ++fromEnd) {
            std::ranges::transform(future.end()[-fromEnd], std::back_inserter(m_nextPriorities.end()[-fromEnd]),
                                   [&](NodeId node) { return std::exchange(soonest[node], fromEnd); });
        }
    }
}

FeatureCache::Service FeatureCache::serve(std::span<const NodeId> batch)
{
    Service service;
    for (NodeId place = 0; place < std::ssize(batch); ++place) {
        const NodeId node = batch[place];
        if (m_policy == CachePolicy::Lru || m_policy == CachePolicy::Belady) {
            m_priority[node] = m_policy == CachePolicy::Lru ? m_served + 1 : m_nextPriorities[m_served][place];
        }
        const NodeId slot = m_slotOf[node];
        RowMoves& moves = slot >= 0 ? service.hits : service.misses;
        moves.from.push_back(slot >= 0 ? slot : node);
        moves.to.push_back(place);
        if (slot < 0 && m_priority[node] > 0) {
            service.fills.from.push_back(place);
        }
    }
    ++m_served;
    if (service.fills.from.size() > m_freeSlots.size()) {
        makeRoom(batch, service.fills.from);
    }
    for (const NodeId place : service.fills.from) {
        const NodeId slot = service.fills.to.emplace_back(m_freeSlots.back());
        m_freeSlots.pop_back();
        m_holder[slot] = batch[place];
        m_slotOf[batch[place]] = slot;
    }
    return service;
}

void FeatureCache::makeRoom(std::span<const NodeId> batch, std::vector<NodeId>& places)
{
    // Priorities are batch numbers, so counting them finds the lowest one that is kept.
    std::vector<NodeId> counts(std::max<std::size_t>(m_served, m_nextPriorities.size()) + 1);
    for (const NodeId holder : m_holder) {
        counts[holder >= 0 ? m_priority[holder] : 0] += holder >= 0 ? 1 : 0;
    }
    std::ranges::for_each(places, [&](NodeId place) { ++counts[m_priority[batch[place]]]; });
    auto lowest = static_cast<int>(counts.size()) - 1;
    NodeId roomForLowest = m_capacity;
    while (counts[lowest] <= roomForLowest) {
        roomForLowest -= counts[lowest--];
    }
    // Among equals, a row that is there already stays.
    const auto stays = [&](NodeId node) {
        return m_priority[node] > lowest || (m_priority[node] == lowest && roomForLowest-- > 0);
    };
    for (NodeId slot = 0; slot < m_capacity; ++slot) {
        if (m_holder[slot] >= 0 && !stays(m_holder[slot])) {
            m_slotOf[std::exchange(m_holder[slot], -1)] = -1;
            m_freeSlots.push_back(slot);
        }
    }
    std::erase_if(places, [&](NodeId place) { return !stays(batch[place]); });
}

bool looksAhead(CachePolicy policy)
{
    return policy == CachePolicy::BestStatic || policy == CachePolicy::Belady;
}

std::vector<NodeId> withQuotas(std::vector<NodeId> ranking, std::span<const int> groupOf)
{
    std::vector<double> sizes(std::ranges::max(groupOf) + 1);
    std::vector<double> placeInGroup(groupOf.size());
    for (const NodeId node : ranking) {
        placeInGroup[node] = sizes[groupOf[node]]++;
    }
    std::ranges::stable_sort(ranking, {},
                             [&](NodeId node) { return (placeInGroup[node] + 0.5) / sizes[groupOf[node]]; });
    return ranking;
}

std::vector<NodeId> rankNodes(CachePolicy policy, const Graph& graph, const Trace& trace, std::uint64_t seed)
{
    if (policy == CachePolicy::Lru || policy == CachePolicy::Belady) {
        return {};
    }
    if (policy == CachePolicy::Random) {
        return Random(seed, "cached rows").permutation(graph.nodeCount());
    }
    std::vector<NodeId> ranking = orderNodes(graph, NodeOrder::Degree, seed);
    if (policy != CachePolicy::Degree) {
        std::vector<int> reads(graph.nodeCount());
        for (const std::vector<NodeId>& batch : trace) {
            std::ranges::for_each(batch, [&](NodeId node) { ++reads[node]; });
        }
        std::ranges::stable_sort(ranking, std::greater(), [&](NodeId node) { return reads[node]; });
    }
    return ranking;
}

std::vector<PolicyCurve> replayPolicies(const Graph& graph, const Trace& epoch, const Trace& trial, std::uint64_t seed,
                                        int threads, const Cancellation& cancellation)
{
    std::vector<PolicyCurve> curves(policyNames.size());
    parallelFor(static_cast<int>(curves.size()), threads, [&](int index) {
        const auto policy = static_cast<CachePolicy>(index);
        const std::vector<NodeId> ranking = rankNodes(policy, graph, looksAhead(policy) ? epoch : trial, seed);
        curves[index] = {.policy = std::string(policyNames.at(index)), .points = {{0, 0}}};
        for (const int percent : {1, 5, 10, 25, 50, 100}) {
            cancellation.throwIfRequested();
            FeatureCache cache(policy, graph.nodeCount(), capacityFor(graph.nodeCount(), percent), ranking, epoch);
            double hits = 0;
            double reads = 0;
            for (const std::vector<NodeId>& batch : epoch) {
                hits += static_cast<double>(cache.serve(batch).hits.to.size());
                reads += static_cast<double>(batch.size());
            }
            curves[index].points.emplace_back(percent / 100.0, hits / reads);
        }
    });
    return curves;
}

} // namespace gnnscope
