// Sorts edges into rows. One pass deals them into buckets of neighbouring targets, and each bucket is then sorted on
// its own, in cache. A plain counting sort would miss the cache once or twice for every edge.
#include "engine/graph/graph.h"
#include "support/parallel.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <numeric>
#include <utility>

namespace gnnscope {
namespace {

struct Item {
    std::uint32_t source;
    std::uint32_t target;
    std::uint32_t edge;
};

int bitsFor(std::int64_t count)
{
    return std::bit_width(static_cast<std::uint64_t>(std::max<std::int64_t>(count, 1) - 1));
}

/// Stable. Returns whichever of the two holds the result.
std::span<Item> sortBySource(std::span<Item> items, std::span<Item> spare, int sourceBits)
{
    constexpr int widestDigit = 11;
    if (std::ranges::is_sorted(items, {}, &Item::source)) {
        return items;
    }
    const int passes = (sourceBits + widestDigit - 1) / widestDigit;
    const int digitBits = (sourceBits + passes - 1) / passes;
    std::vector<std::uint32_t> next(std::size_t{1} << digitBits);
    for (int shift = 0; shift < sourceBits; shift += digitBits) {
        const auto digit = [shift, mask = next.size() - 1](const Item& item) { return (item.source >> shift) & mask; };
        std::ranges::fill(next, 0);
        for (const Item& item : items) {
            ++next[digit(item)];
        }
        std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
        for (const Item& item : items) {
            spare[next[digit(item)]++] = item;
        }
        std::swap(items, spare);
    }
    return items;
}

class RowSorter {
public:
    RowSorter(const EdgeList& edges, int threads)
        : m_edges(edges),
          m_threads(static_cast<int>(std::clamp<EdgeIndex>(edges.count() / edgesPerBucket, 1, threads))),
          m_shift(
              std::max(0, bitsFor(edges.nodes) - std::min(mostBucketBits, bitsFor(edges.count() / edgesPerBucket)))),
          m_starts((edges.nodes >> m_shift) + 2),
          m_items(std::make_unique_for_overwrite<Item[]>(edges.count())) // NOLINT(modernize-avoid-c-arrays)
    {
    }

    Graph sort()
    {
        deal();
        m_graph.offsets.assign(static_cast<std::size_t>(m_edges.nodes) + 1, 0);
        m_graph.sources.resize(m_edges.count());
        m_graph.weights.resize(m_edges.weights.size());
        m_graph.rows.resize(m_edges.rows.size());
        parallelFor(bucketCount(), m_threads, [this](int bucket) { fillRows(bucket); });
        return std::move(m_graph);
    }

private:
    static constexpr EdgeIndex edgesPerBucket = 1 << 15;
    static constexpr int mostBucketBits = 11;

    int bucketCount() const { return static_cast<int>(m_starts.size()) - 1; }

    template <class Visit>
    void forEachEdgeInShares(std::vector<std::vector<EdgeIndex>>& counters, const Visit& visit) const
    {
        parallelFor(m_threads, m_threads, [&](int share) {
            EdgeIndex* own = counters[share].data();
            const EdgeIndex end = m_edges.count() * (share + 1) / m_threads;
            for (EdgeIndex edge = m_edges.count() * share / m_threads; edge < end; ++edge) {
                visit(edge, own[m_edges.targets[edge] >> m_shift]);
            }
        });
    }

    void deal()
    {
        std::vector counters(m_threads, std::vector<EdgeIndex>(bucketCount()));
        forEachEdgeInShares(counters, [](EdgeIndex, EdgeIndex& count) { ++count; });
        EdgeIndex total = 0;
        for (int bucket = 0; bucket < bucketCount(); ++bucket) {
            for (std::vector<EdgeIndex>& own : counters) {
                total += std::exchange(own[bucket], total);
            }
            m_starts[bucket + 1] = total;
        }
        forEachEdgeInShares(counters, [this](EdgeIndex edge, EdgeIndex& next) {
            m_items[next++] = {static_cast<std::uint32_t>(m_edges.sources[edge]),
                               static_cast<std::uint32_t>(m_edges.targets[edge]), static_cast<std::uint32_t>(edge)};
        });
    }

    void fillRows(int bucket)
    {
        std::vector<Item> spare(m_starts[bucket + 1] - m_starts[bucket]);
        const std::span<Item> items =
            sortBySource({m_items.get() + m_starts[bucket], spare.size()}, spare, bitsFor(m_edges.nodes));
        // Each row's counter runs from the row's start to its end, which is what the offsets then need.
        EdgeIndex* next = m_graph.offsets.data() + 1;
        for (const Item& item : items) {
            ++next[item.target];
        }
        const std::int64_t first = std::int64_t{bucket} << m_shift;
        const std::int64_t end = std::min<std::int64_t>(first + (std::int64_t{1} << m_shift), m_edges.nodes);
        std::exclusive_scan(next + first, next + end, next + first, m_starts[bucket]);
        for (const Item& item : items) {
            const EdgeIndex position = next[item.target]++;
            m_graph.sources[position] = static_cast<NodeId>(item.source);
            if (!m_edges.weights.empty()) {
                m_graph.weights[position] = m_edges.weights[item.edge];
            }
            if (!m_edges.rows.empty()) {
                m_graph.rows[position] = m_edges.rows[item.edge];
            }
        }
    }

    const EdgeList& m_edges;
    int m_threads;
    int m_shift; ///< from a target to its bucket
    std::vector<EdgeIndex> m_starts;
    std::unique_ptr<Item[]> m_items; // NOLINT(modernize-avoid-c-arrays): a vector would clear it first
    Graph m_graph;
};

} // namespace

Graph buildGraph(const EdgeList& edges, int threads)
{
    return RowSorter(edges, threads).sort();
}

} // namespace gnnscope
