#include "engine/graph/node_order.h"

#include "support/random.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace gnnscope {
namespace {

/// Each node takes the commonest label among its sources, unless that cluster is full. The limit keeps a graph without
/// communities from collapsing into one, which would say nothing about the order.
class LabelPropagation {
public:
    LabelPropagation(const Graph& graph, const std::vector<NodeId>& sizes, std::int64_t largestCluster)
        : m_graph(graph),
          m_sizes(sizes),
          m_largest(largestCluster),
          m_labels(sizes.size()),
          m_votes(sizes.size()),
          m_clusterSizes(sizes)
    {
        std::iota(m_labels.begin(), m_labels.end(), 0);
    }

    std::vector<NodeId> run(int mostSweeps, Random& random)
    {
        constexpr int settledOneIn = 100;
        for (int sweep = 0; sweep < mostSweeps; ++sweep) {
            NodeId moved = 0;
            for (NodeId node = 0; node < m_graph.nodeCount(); ++node) {
                moved += move(node, static_cast<std::uint32_t>(random.next()) | 1U) ? 1 : 0;
            }
            if (moved <= m_graph.nodeCount() / settledOneIn) {
                break;
            }
        }
        return std::move(m_labels);
    }

private:
    bool move(NodeId node, std::uint32_t tieBreaker)
    {
        const NodeId before = m_labels[node];
        m_clusterSizes[before] -= m_sizes[node];
        m_seen.clear();
        for (const NodeId source : m_graph.sourcesOf(node)) {
            m_seen.push_back(m_labels[source]);
        }
        // The votes stand above a scrambled label, so that one comparison also breaks ties at random.
        std::uint64_t bestScore = 0;
        NodeId best = before;
        for (const NodeId label : m_seen) {
            const std::uint64_t votes = ++m_votes[label];
            const std::uint32_t scrambled = (static_cast<std::uint32_t>(label) + 1) * tieBreaker;
            const std::uint64_t score =
                m_clusterSizes[label] + m_sizes[node] <= m_largest ? (votes << 32) | scrambled : 0;
            best = score > bestScore ? label : best;
            bestScore = std::max(score, bestScore);
        }
        for (const NodeId label : m_seen) {
            m_votes[label] = 0;
        }
        m_clusterSizes[best] += m_sizes[node];
        m_labels[node] = best;
        return best != before;
    }

    const Graph& m_graph;
    const std::vector<NodeId>& m_sizes;
    std::int64_t m_largest;
    std::vector<NodeId> m_labels;
    std::vector<std::uint32_t> m_votes;
    std::vector<NodeId> m_clusterSizes;
    std::vector<NodeId> m_seen;
};

/// Renumbers the labels from 0, by first appearance. Returns each cluster's size.
std::vector<NodeId> compact(std::vector<NodeId>& labels, const std::vector<NodeId>& sizes)
{
    std::vector<NodeId> numbers(labels.size(), -1);
    std::vector<NodeId> clusterSizes;
    for (std::size_t node = 0; node < labels.size(); ++node) {
        NodeId& number = numbers[labels[node]];
        if (number < 0) {
            number = static_cast<NodeId>(clusterSizes.size());
            clusterSizes.push_back(0);
        }
        labels[node] = number;
        clusterSizes[number] += sizes[node];
    }
    return clusterSizes;
}

/// The edges between clusters. With `mirror`, a node that only sends can join a cluster too.
Graph contracted(const Graph& graph, const std::vector<NodeId>& labels, NodeId clusters, bool mirror)
{
    EdgeList between{.nodes = clusters};
    for (NodeId target = 0; target < graph.nodeCount(); ++target) {
        for (const NodeId source : graph.sourcesOf(target)) {
            if (labels[source] != labels[target]) {
                between.add(labels[source], labels[target]);
                if (mirror && graph.inDegree(source) == 0) {
                    between.add(labels[target], labels[source]);
                }
            }
        }
    }
    return buildGraph(between);
}

} // namespace

std::vector<NodeId> communityOrder(const Graph& graph, std::uint64_t seed)
{
    // The first clusters' rows of 128 numbers fill a usual L2.
    std::int64_t largestCluster = 2048;
    Random random(seed, "communities");
    std::vector<std::vector<NodeId>> levels;
    std::vector<NodeId> sizes(graph.nodeCount(), 1);
    Graph coarse;
    for (bool goesOn = true; goesOn; largestCluster *= 2) {
        const bool first = levels.empty();
        const Graph& current = first ? graph : coarse;
        std::vector<NodeId> labels = LabelPropagation(current, sizes, largestCluster).run(first ? 12 : 3, random);
        sizes = compact(labels, sizes);
        const auto clusters = static_cast<NodeId>(sizes.size());
        goesOn = clusters > 1 && (first || clusters < 0.8 * current.nodeCount());
        coarse = goesOn ? contracted(current, labels, clusters, first) : Graph();
        levels.push_back(std::move(labels));
    }

    std::vector<NodeId> order(sizes.size());
    std::iota(order.begin(), order.end(), 0);
    for (const std::vector<NodeId>& labels : std::views::reverse(levels)) {
        const std::vector<NodeId> placeOfCluster = inverted(order);
        order.resize(labels.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, {}, [&](NodeId node) { return placeOfCluster[labels[node]]; });
    }
    return order;
}

} // namespace gnnscope
