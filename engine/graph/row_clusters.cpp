// Fills one strip after another, each time with the row that the strip's columns cover best.
#include "engine/graph/tiles.h"

#include <algorithm>
#include <numeric>

namespace gnnscope {
namespace {

class StripFiller {
public:
    explicit StripFiller(const Graph& graph)
        : m_graph(withoutRepeats({.offsets = graph.offsets, .sources = graph.sources})),
          m_readers(transposed(m_graph)),
          m_byDegree(graph.nodeCount()),
          m_shared(graph.nodeCount()),
          m_stripOfColumn(graph.nodeCount(), -1)
    {
        std::iota(m_byDegree.begin(), m_byDegree.end(), 0);
        std::ranges::stable_sort(m_byDegree, std::greater(), [this](NodeId row) { return m_graph.inDegree(row); });
    }

    std::vector<NodeId> run()
    {
        std::vector<NodeId> order;
        auto longest = m_byDegree.begin();
        auto shortest = m_byDegree.rbegin();
        const auto isFree = [this](NodeId row) { return m_shared[row] != placed; };
        while (order.size() < m_byDegree.size()) {
            if (order.size() % stripRows == 0) {
                std::ranges::for_each(m_candidates, [this](const Candidate& left) { m_shared[left.row] = 0; });
                m_candidates.clear();
                order.push_back(*(longest = std::find_if(longest, m_byDegree.end(), isFree)));
            } else if (m_candidates.empty()) {
                order.push_back(*(shortest = std::find_if(shortest, m_byDegree.rend(), isFree)));
            } else {
                order.push_back(takeBest());
            }
            place(order.back(), static_cast<int>((order.size() - 1) / stripRows));
        }
        return order;
    }

private:
    static constexpr int placed = -1;
    // These keep the time in proportion to the edges.
    static constexpr std::size_t mostCandidates = 256;
    static constexpr std::size_t mostReaders = 32;
    /// What each column of a row counts against it. This gave the fewest tiles on Cora and Citeseer.
    static constexpr float lengthCost = 0.4F;

    struct Candidate {
        NodeId row;
        float length;
    };

    NodeId takeBest()
    {
        const auto best = std::ranges::max_element(m_candidates, {}, [this](const Candidate& candidate) {
            return static_cast<float>(m_shared[candidate.row]) - (lengthCost * candidate.length);
        });
        const NodeId row = best->row;
        *best = m_candidates.back();
        m_candidates.pop_back();
        return row;
    }

    void place(NodeId row, int strip)
    {
        m_shared[row] = placed;
        for (const NodeId column : m_graph.sourcesOf(row)) {
            if (m_stripOfColumn[column] == strip) {
                continue;
            }
            m_stripOfColumn[column] = strip;
            // Of a hub's readers, each strip looks at another stretch.
            std::span<const NodeId> readers = m_readers.sourcesOf(column);
            if (readers.size() > mostReaders) {
                readers = readers.subspan(strip * mostReaders % (readers.size() - mostReaders + 1), mostReaders);
            }
            for (const NodeId reader : readers) {
                if (m_shared[reader] == 0 && m_candidates.size() < mostCandidates) {
                    m_candidates.push_back({reader, static_cast<float>(m_graph.inDegree(reader))});
                    m_shared[reader] = 1;
                } else if (m_shared[reader] > 0) {
                    ++m_shared[reader];
                }
            }
        }
    }

    Graph m_graph;
    Graph m_readers;
    std::vector<NodeId> m_byDegree;
    std::vector<int> m_shared; ///< how many of a candidate's columns the strip has; 0 for other rows, until placed
    std::vector<int> m_stripOfColumn;
    std::vector<Candidate> m_candidates;
};

} // namespace

std::vector<NodeId> clusterRows(const Graph& graph)
{
    return StripFiller(graph).run();
}

} // namespace gnnscope
