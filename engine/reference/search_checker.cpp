#include "engine/reference/search_checker.h"

#include "support/quantities.h"

#include <algorithm>
#include <format>

namespace gnnscope {

SearchChecker::SearchChecker(const Problem& problem, const Cancellation& cancellation) : m_problem(problem)
{
    constexpr std::int64_t affordableEdges = 64'000'000;
    const Graph outgoing = transposed(problem.dataset->graph, problem.threads);
    const std::int64_t count = std::clamp<std::int64_t>(
        affordableEdges / (outgoing.edgeCount() + (4LL * outgoing.nodeCount())), 1, std::ssize(problem.sources));
    for (const NodeId source : std::span(problem.sources).first(count)) {
        cancellation.throwIfRequested();
        std::vector<std::int32_t>& depths = m_depths.emplace_back(outgoing.nodeCount(), -1);
        std::vector<NodeId> queue{source};
        depths[source] = 0;
        for (std::size_t place = 0; place < queue.size(); ++place) {
            for (const NodeId next : outgoing.sourcesOf(queue[place])) {
                if (depths[next] < 0) {
                    depths[next] = depths[queue[place]] + 1;
                    queue.push_back(next);
                }
            }
        }
    }
}

Check SearchChecker::check(const Evidence& evidence) const
{
    const Dataset& dataset = *m_problem.dataset;
    Check check{.worst = "the depths",
                .method = std::format("every depth and parent from {} against a serial search",
                                      formatCount(std::ssize(m_depths), "source"))};
    double wrong = 0;
    for (std::size_t index = 0; index < m_depths.size(); ++index) {
        const std::vector<std::int32_t>& depths = m_depths[index];
        const SearchEvidence found = evidence.search(m_problem.sources[index]);
        for (NodeId node = 0; node < dataset.graph.nodeCount(); ++node) {
            const NodeId parent = found.parents[node];
            const bool fits = depths[node] <= 0 ? parent == (depths[node] == 0 ? node : -1)
                                                : std::ranges::binary_search(dataset.graph.sourcesOf(node), parent) &&
                                                      depths[parent] == depths[node] - 1;
            if (found.depths[node] != depths[node] || !fits) {
                check.worst = std::format("the {} of node {}", fits ? "depth" : "parent", dataset.ids.text(node));
                ++wrong;
            }
        }
    }
    check.passed = wrong == 0;
    check.maxError = wrong / dataset.graph.nodeCount() / static_cast<double>(m_depths.size());
    return check;
}

} // namespace gnnscope
