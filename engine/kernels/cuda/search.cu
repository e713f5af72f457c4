// The levels of a breadth-first search.
//
// Every kernel adds a new node to the next frontier with one atomic addition on a word that holds both the count of its
// nodes and that of their edges. So the frontier comes with the running sum of its degrees, and a push can give each
// edge a thread without a scan of its own.
#include "engine/kernels/cuda/launch.cuh"

#include <utility>

namespace gnnscope::cuda {
namespace {

using Counter = unsigned long long; // NOLINT(google-runtime-int): what atomicAdd takes

/// The nodes of a bucket, whose part of the bitmap a block holds in shared memory.
constexpr int bucketShift = 15;
constexpr int bucketWords = (1 << bucketShift) / wordBits;

struct Frontier {
    NodeId* nodes;
    std::uint32_t* edgeStarts;
};

struct Offer {
    NodeId node;
    NodeId parent;
};

struct Level {
    NodeId nodes;
    SearchEdges outgoing;
    BitWord* visited;
    Visit* visits;
    Frontier present;
    Frontier next;
    Counter* counters; ///< the next frontier's nodes and edges in one; and a second for any use
    LevelCounts size;  ///< of the present frontier
    int depth;

    __device__ void enlist(NodeId node) const
    {
        const Counter before = atomicAdd(counters, (Counter{1} << 32) | outgoing.degreeOf(node));
        next.nodes[before >> 32] = node;
        next.edgeStarts[before >> 32] = static_cast<std::uint32_t>(before);
    }

    __device__ void settle(Offer offer) const
    {
        visits[offer.node] = {depth, offer.parent};
        enlist(offer.node);
    }

    /// Of the frontier's edges, counted through all its nodes.
    __device__ Offer edge(std::int64_t number) const
    {
        std::int64_t low = 0;
        for (std::int64_t high = size.nodes; high - low > 1;) {
            const std::int64_t middle = (low + high) / 2;
            const std::int64_t start = present.edgeStarts[middle];
            (start <= number ? low : high) = middle;
        }
        const NodeId parent = present.nodes[low];
        return {outgoing.ends[outgoing.offsets[parent] + number - present.edgeStarts[low]], parent};
    }
};

__device__ bool claim(BitWord* word, NodeId node)
{
    return (atomicOr(word, bitOf(node)) & bitOf(node)) == 0;
}

void push(const Level& level)
{
    forEachNumber(level.size.edges, [=] __device__(std::int64_t number) {
        const Offer offer = level.edge(number);
        if (!hasNode(level.visited, offer.node) && claim(level.visited + (offer.node / wordBits), offer.node)) {
            level.settle(offer);
        }
    });
}

/// `ends` has the end of each bucket's offers.
__global__ void mergeBucket(Level level, const Offer* offers, const unsigned* ends)
{
    __shared__ std::array<BitWord, bucketWords> words;
    BitWord* const own = level.visited + (std::int64_t{blockIdx.x} * bucketWords);
    const std::int64_t count = std::min<std::int64_t>(+bucketWords, wordsFor(level.nodes) - (own - level.visited));
    for (int word = static_cast<int>(threadIdx.x); word < count; word += blockThreads) {
        words[word] = own[word];
    }
    __syncthreads();
    for (unsigned place = (blockIdx.x == 0 ? 0 : ends[blockIdx.x - 1]) + threadIdx.x; place < ends[blockIdx.x];
         place += blockThreads) {
        if (const Offer offer = offers[place]; claim(&words[offer.node / wordBits % bucketWords], offer.node)) {
            level.settle(offer);
        }
    }
    __syncthreads();
    for (int word = static_cast<int>(threadIdx.x); word < count; word += blockThreads) {
        own[word] = words[word];
    }
}

/// `places` starts as zeros.
void pushByBuckets(const Level& level, Offer* offers, unsigned* places, unsigned buckets)
{
    for (const bool writes : {false, true}) {
        forEachNumber(level.size.edges, [=] __device__(std::int64_t number) {
            if (const Offer offer = level.edge(number); !hasNode(level.visited, offer.node)) {
                const unsigned place = atomicAdd(places + (offer.node >> bucketShift), 1U);
                if (writes) {
                    offers[place] = offer;
                }
            }
        });
        // A million nodes have 32 buckets.
        forEachNumber(writes ? 0 : 1, [=] __device__(std::int64_t) {
            for (unsigned bucket = 0, start = 0; bucket < buckets; ++bucket) {
                const unsigned count = places[bucket];
                places[bucket] = start;
                start += count;
            }
        });
    }
    launchGrid(mergeBucket, dim3(buckets), blockThreads, level, offers, places);
}

void copyWords(const BitWord* from, BitWord* to, NodeId nodes)
{
    forEachNumber(wordsFor(nodes), [=] __device__(std::int64_t word) { to[word] = from[word]; });
}

void pull(const Level& level, SearchEdges incoming, BitWord* before, bool counting)
{
    copyWords(level.visited, before, level.nodes);
    forEachNumber(level.nodes, [=] __device__(std::int64_t number) {
        const auto node = static_cast<NodeId>(number);
        if (hasNode(before, node)) {
            return;
        }
        std::uint32_t edge = incoming.offsets[node];
        while (edge < incoming.offsets[node + 1]) {
            if (const NodeId source = incoming.ends[edge++]; hasNode(before, source)) {
                claim(level.visited + (node / wordBits), node);
                level.settle({node, source});
                break;
            }
        }
        if (counting) {
            atomicAdd(level.counters + 1, Counter{edge - incoming.offsets[node]});
        }
    });
}

/// Marks the set's nodes as visited, or else makes them the next frontier.
void takeIn(const Level& level, const BitWord* items, bool isBitmap, std::int64_t count, bool asFrontier)
{
    forEachNumber(isBitmap ? level.nodes : count, [=] __device__(std::int64_t number) {
        const auto node = static_cast<NodeId>(isBitmap ? number : items[number]);
        if (isBitmap && !hasNode(items, node)) {
            return;
        }
        if (asFrontier) {
            level.enlist(node);
        } else {
            claim(level.visited + (node / wordBits), node);
        }
    });
}

void listNews(const Level& level, const BitWord* shared, BitWord* items, bool asBitmap)
{
    forEachNumber(wordsFor(level.nodes), [=] __device__(std::int64_t word) {
        const BitWord news = level.visited[word] & ~shared[word];
        if (asBitmap) {
            items[word] = news;
        }
        for (BitWord left = asBitmap ? 0 : news; left != 0; left &= left - 1) {
            items[atomicAdd(level.counters + 1, Counter{1})] = (word * wordBits) + __popc((left & (0 - left)) - 1);
        }
    });
}

void markFrontier(const Level& level, BitWord* words)
{
    forEachNumber(level.size.nodes, [=] __device__(std::int64_t place) {
        claim(words + (level.present.nodes[place] / wordBits), level.present.nodes[place]);
    });
}

class CudaSearch final : public GpuSearch {
public:
    CudaSearch(CudaGpu& gpu, const Graph& outgoing, const Graph& incoming)
        : m_gpu(gpu),
          m_words(wordsFor(outgoing.nodeCount())),
          m_buckets(dividedUp(m_words, bucketWords)),
          m_level{.nodes = outgoing.nodeCount(),
                  .outgoing = upload(outgoing),
                  .visited = room<BitWord>(m_words),
                  .visits = room<Visit>(outgoing.nodeCount()),
                  .present = {room<NodeId>(outgoing.nodeCount()), room<std::uint32_t>(outgoing.nodeCount())},
                  .next = {room<NodeId>(outgoing.nodeCount()), room<std::uint32_t>(outgoing.nodeCount())},
                  .counters = room<Counter>(2),
                  .size = {},
                  .depth = 0},
          m_incoming(&incoming == &outgoing ? m_level.outgoing : upload(incoming)),
          m_shared(room<BitWord>(m_words)),
          m_spare(room<BitWord>(m_words)),
          m_places(room<unsigned>(m_buckets))
    {
    }

    void clear() override { zero(m_level.visited, m_words); }

    void receive(const HandOver& news) override
    {
        zero(m_level.counters, 2);
        for (const NodeSet* set : {&news.visited, &news.frontier}) {
            m_gpu.preload(m_spare, set->items.data(), set->items.size() * sizeof(BitWord));
            takeIn(m_level, m_spare, set->isBitmap, std::ssize(set->items), set == &news.frontier);
        }
        copyWords(m_level.visited, m_shared, m_level.nodes);
        moveOn();
    }

    LevelCounts advance(SearchMethod method, int depth, bool counting) override
    {
        m_level.depth = depth;
        zero(m_level.counters, 2);
        if (method == SearchMethod::Pull) {
            pull(m_level, m_incoming, m_spare, counting);
        } else if (method == SearchMethod::Bucket) {
            zero(m_places, m_buckets);
            m_mostOffers = std::max(m_mostOffers, m_level.size.edges);
            pushByBuckets(m_level, m_offers.reserve<Offer>(m_level.size.edges), m_places,
                          static_cast<unsigned>(m_buckets));
        } else {
            push(m_level);
        }
        const std::int64_t pushed = m_level.size.edges;
        LevelCounts counts = moveOn();
        counts.examined = method == SearchMethod::Pull ? counts.examined : pushed;
        return counts;
    }

    HandOver send(std::int64_t visited) override
    {
        HandOver news{{NodeSet::wantsBitmap(m_level.size.nodes, m_level.nodes), {}},
                      {NodeSet::wantsBitmap(visited, m_level.nodes), {}}};
        const auto fetch = [this](NodeSet& set, const void* from, std::int64_t count) {
            set.items.resize(set.isBitmap ? m_words : count);
            m_gpu.download(set.items.data(), from, set.items.size() * sizeof(BitWord));
        };
        zero(m_level.counters, 2);
        listNews(m_level, m_shared, m_spare, news.visited.isBitmap);
        fetch(news.visited, m_spare, visited);
        if (news.frontier.isBitmap) {
            zero(m_spare, m_words);
            markFrontier(m_level, m_spare);
        }
        fetch(news.frontier, news.frontier.isBitmap ? static_cast<void*>(m_spare) : m_level.present.nodes,
              m_level.size.nodes);
        return news;
    }

    void download(Visit* visits) override { m_gpu.download(visits, m_level.visits, m_level.nodes * sizeof(Visit)); }
    std::int64_t heldBytes() const override
    {
        return m_bytes + (m_mostOffers * static_cast<std::int64_t>(sizeof(Offer)));
    }

private:
    template <class Item>
    Item* room(std::int64_t count)
    {
        const std::size_t bytes = std::max<std::int64_t>(count, 1) * sizeof(Item);
        m_bytes += static_cast<std::int64_t>(bytes);
        return static_cast<Item*>(m_memory.emplace_back(allocateOnDevice(bytes)).get());
    }

    template <class Item>
    static void zero(Item* items, std::int64_t count)
    {
        check(cudaMemsetAsync(items, 0, count * sizeof(Item)), "clearing memory");
    }

    SearchEdges upload(const Graph& graph)
    {
        const std::vector<std::uint32_t> narrow(graph.offsets.begin(), graph.offsets.end());
        auto* offsets = room<std::uint32_t>(std::ssize(narrow));
        auto* ends = room<NodeId>(graph.edgeCount());
        m_gpu.upload(offsets, narrow.data(), narrow.size() * sizeof(std::uint32_t));
        m_gpu.upload(ends, graph.sources.data(), graph.sources.size() * sizeof(NodeId));
        return {offsets, ends};
    }

    /// The next frontier becomes the present one.
    LevelCounts moveOn()
    {
        std::array<Counter, 2> counters{};
        m_gpu.download(counters.data(), m_level.counters, sizeof counters);
        std::swap(m_level.present, m_level.next);
        return m_level.size = {static_cast<std::int64_t>(counters[0] >> 32), static_cast<std::uint32_t>(counters[0]),
                               static_cast<std::int64_t>(counters[1])};
    }

    CudaGpu& m_gpu;
    std::vector<DeviceMemory> m_memory;
    std::int64_t m_bytes = 0;
    std::int64_t m_words;
    std::int64_t m_buckets;
    Level m_level;
    SearchEdges m_incoming;
    BitWord* m_shared; ///< what the host knows to be visited
    BitWord* m_spare;
    unsigned* m_places;
    Scratch m_offers;
    std::int64_t m_mostOffers = 0;
};

} // namespace

std::unique_ptr<GpuSearch> CudaGpu::prepareSearch(const Graph& outgoing, const Graph& incoming)
{
    return std::make_unique<CudaSearch>(*this, outgoing, incoming);
}

} // namespace gnnscope::cuda
