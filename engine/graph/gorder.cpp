#include "engine/graph/node_order.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace gnnscope {
namespace {

/// The unplaced nodes, in one linked list for each score. A score changes by one at a time, in constant time.
class ScoreLists {
public:
    explicit ScoreLists(NodeId nodes) : m_entries(nodes), m_heads(1, nobody)
    {
        for (NodeId node = nodes - 1; node >= 0; --node) {
            link(node);
        }
    }

    void change(NodeId node, int step)
    {
        if (m_entries[node].score >= 0) {
            unlink(node);
            m_entries[node].score += step;
            link(node);
        }
    }

    void remove(NodeId node)
    {
        unlink(node);
        m_entries[node].score = -1;
    }

    NodeId best()
    {
        while (m_heads.size() > 1 && m_heads.back() == nobody) {
            m_heads.pop_back();
        }
        return m_heads.back();
    }

private:
    static constexpr NodeId nobody = -1;

    struct Entry {
        int score = 0; ///< negative once placed
        NodeId before = nobody;
        NodeId after = nobody;
    };

    void link(NodeId node)
    {
        Entry& entry = m_entries[node];
        if (entry.score == std::ssize(m_heads)) {
            m_heads.push_back(nobody);
        }
        entry.before = nobody;
        entry.after = std::exchange(m_heads[entry.score], node);
        if (entry.after != nobody) {
            m_entries[entry.after].before = node;
        }
    }

    void unlink(NodeId node)
    {
        const Entry& entry = m_entries[node];
        (entry.before != nobody ? m_entries[entry.before].after : m_heads[entry.score]) = entry.after;
        if (entry.after != nobody) {
            m_entries[entry.after].before = entry.before;
        }
    }

    std::vector<Entry> m_entries;
    std::vector<NodeId> m_heads;
};

} // namespace

std::vector<NodeId> gorder(const Graph& graph)
{
    constexpr std::size_t window = 5;
    const NodeId nodes = graph.nodeCount();
    const Graph outgoing = transposed({.offsets = graph.offsets, .sources = graph.sources});
    const auto hubDegree = static_cast<EdgeIndex>(std::sqrt(nodes));
    ScoreLists scores(nodes);
    // A node scores one for each edge with a node of the window, and one for each source that they share.
    const auto count = [&](NodeId node, int step) {
        const auto change = [&](NodeId other) { scores.change(other, step); };
        std::ranges::for_each(outgoing.sourcesOf(node), change);
        for (const NodeId source : graph.sourcesOf(node)) {
            change(source);
            if (outgoing.inDegree(source) <= hubDegree) {
                std::ranges::for_each(outgoing.sourcesOf(source), change);
            }
        }
    };
    std::vector<NodeId> order;
    while (std::ssize(order) < nodes) {
        order.push_back(order.empty() ? std::ranges::max(std::views::iota(0, nodes), {},
                                                         [&](NodeId node) { return graph.inDegree(node); })
                                      : scores.best());
        scores.remove(order.back());
        count(order.back(), 1);
        if (order.size() > window) {
            count(order[order.size() - 1 - window], -1);
        }
    }
    return order;
}

} // namespace gnnscope
