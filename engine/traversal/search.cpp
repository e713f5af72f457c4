#include "engine/traversal/search.h"

#include <algorithm>
#include <utility>

namespace gnnscope {

Search::Search(const Graph& graph, const KernelContext& settings, bool hubsFirst, Gpu* gpu, const Allocate& allocate)
    : context(settings), m_state{.nodes = graph.nodeCount(), .edges = graph.edgeCount()}
{
    const Graph reversed = transposed(graph, context.threads);
    const Graph& outgoing = reversed.offsets == graph.offsets && reversed.sources == graph.sources ? graph : reversed;
    m_host = std::make_unique<HostSearch>(outgoing, graph, hubsFirst, allocate);
    if (gpu != nullptr) {
        m_device = gpu->prepareSearch(outgoing, graph);
    }
    EdgeIndex largest = 0;
    for (NodeId node = 0; node < graph.nodeCount(); ++node) {
        largest = std::max(largest, outgoing.inDegree(node));
    }
    m_state.skew = static_cast<float>(largest) * static_cast<float>(m_state.nodes) /
                   static_cast<float>(std::max<std::int64_t>(m_state.edges, 1));
}

void Search::start(NodeId source)
{
    m_state = {.nodes = m_state.nodes,
               .edges = m_state.edges,
               .skew = m_state.skew,
               .unvisited = m_host->reachableCount() + (m_host->isReachable(source) ? 0 : 1),
               .unvisitedEdges = m_state.edges};
    m_onGpu = false;
    m_unshared = m_movedBytes = m_switches = 0;
    takeFrontier(m_host->start(source));
}

void Search::takeFrontier(const LevelCounts& counts)
{
    m_state.frontierBefore = std::exchange(m_state.frontier, counts.nodes);
    m_state.frontierEdges = counts.edges;
    m_state.unvisited -= counts.nodes;
    m_state.unvisitedEdges -= counts.edges;
    m_unshared += counts.nodes;
}

void Search::switchTo(int candidate)
{
    if (const bool toGpu = candidates[candidate].onGpu; toGpu != m_onGpu) {
        if (m_switches++ == 0) {
            m_device->clear();
        }
        const HandOver news = toGpu ? m_host->send(m_unshared) : m_device->send(m_unshared);
        const LevelCounts frontier{m_state.frontier, m_state.frontierEdges};
        toGpu ? m_device->receive(news, frontier) : m_host->receive(news, frontier);
        m_movedBytes += news.bytes();
        m_unshared = 0;
        m_onGpu = toGpu;
    }
    if (candidates[candidate].leaves() == Whereabouts::List) {
        m_host->listFrontier();
    }
}

std::int64_t Search::advance(int candidate, bool counting)
{
    switchTo(candidate);
    const SearchMethod method = candidates[candidate].method;
    ++m_state.level;
    const LevelCounts counts =
        m_onGpu ? m_device->advance(method, m_state.level, counting) : m_host->advance(context, method, m_state.level);
    takeFrontier(counts);
    m_state.previous = candidate;
    return counts.examined;
}

void Search::finish()
{
    if (m_switches > 0) {
        // Coming back needs no hand-over, since no level follows.
        m_switches += std::exchange(m_onGpu, false) ? 1 : 0;
        m_device->download([this](int depth, std::span<const Arrival> arrivals) {
            m_host->adopt(depth, arrivals);
            m_movedBytes += static_cast<std::int64_t>(arrivals.size_bytes());
        });
    }
}

} // namespace gnnscope
