// The levels of a breadth-first search.
//
// A warp adds its new nodes to the next frontier with one atomic addition, on a word that holds both the count of the
// frontier's nodes and that of their edges. So the frontier comes with the running sum of its degrees, and a push can
// give each edge a thread without a scan of its own.
#include "engine/kernels/cuda/launch.cuh"

#include <utility>

namespace gnnscope::cuda {
namespace {

using Counter = unsigned long long; // NOLINT(google-runtime-int): what atomicAdd takes

/// A bucket has a power of two of nodes, whose part of the bitmap a block holds in shared memory.
constexpr int smallestBucketShift = 8;
constexpr int largestBucketShift = 15;

__device__ int ownLane()
{
    return static_cast<int>(threadIdx.x % warpLanes);
}

__device__ int countBelowOwn(unsigned lanes)
{
    return __popc(lanes & ((1U << ownLane()) - 1));
}

/// Over this lane and those before it.
__device__ unsigned runningSum(unsigned own)
{
    for (int distance = 1; distance < warpLanes; distance *= 2) {
        const unsigned before = __shfl_sync(allLanes, own, std::max(ownLane() - distance, 0));
        own += ownLane() >= distance ? before : 0;
    }
    return own;
}

/// The last lane adds its number, and all get what was there before.
__device__ Counter addForWarp(Counter* counter, Counter ofLastLane)
{
    const Counter before = ownLane() == warpLanes - 1 ? atomicAdd(counter, ofLastLane) : 0;
    return (Counter{__shfl_sync(allLanes, static_cast<unsigned>(before >> 32), warpLanes - 1)} << 32) |
           __shfl_sync(allLanes, static_cast<unsigned>(before), warpLanes - 1);
}

/// As forEachNumber(), but the last warp's spare lanes get their numbers too, so that every warp is whole.
template <class Body>
void forEachLane(std::int64_t count, const Body& body)
{
    forEachNumber(dividedUp(count, warpLanes) * warpLanes, body);
}

struct Frontier {
    NodeId* nodes;
    std::uint32_t* edgeStarts;
};

struct Level {
    NodeId nodes;
    SearchEdges outgoing;
    BitWord* visited;
    Arrival* arrivals; ///< of the next frontier, behind those of the levels before
    Frontier present;
    Frontier next;
    Counter* counters; ///< the next frontier's nodes and edges in one; and a second for any use
    LevelCounts size;  ///< of the present frontier

    /// The whole warp calls it. Returns a bit for each lane that has `found` a node.
    __device__ unsigned enlist(bool found, Arrival arrival) const
    {
        const unsigned finders = __ballot_sync(allLanes, found);
        if (finders == 0) {
            return 0;
        }
        const unsigned degree = found ? outgoing.degreeOf(arrival.node) : 0;
        const unsigned edgesUpTo = runningSum(degree);
        const Counter before = addForWarp(counters, (static_cast<Counter>(__popc(finders)) << 32) | edgesUpTo);
        if (found) {
            const Counter place = (before >> 32) + countBelowOwn(finders);
            next.nodes[place] = arrival.node;
            next.edgeStarts[place] = static_cast<std::uint32_t>(before) + edgesUpTo - degree;
            if (arrivals != nullptr) {
                arrivals[place] = arrival;
            }
        }
        return finders;
    }

    /// Whether there is such an edge, and it leads to a node that was not visited.
    __device__ bool leadsOn(std::int64_t number, Arrival& arrival) const
    {
        if (number >= size.edges) {
            return false;
        }
        arrival = edge(number);
        return !hasNode(visited, arrival.node);
    }

    /// Of the frontier's edges, counted through all its nodes.
    __device__ Arrival edge(std::int64_t number) const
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
    forEachLane(level.size.edges, [=] __device__(std::int64_t number) {
        Arrival offer{};
        const bool found = level.leadsOn(number, offer) && claim(level.visited + (offer.node / wordBits), offer.node);
        level.enlist(found, offer);
    });
}

struct Buckets {
    int shift;
    unsigned count;
    unsigned* places; ///< in the end, the end of each one's offers
    Arrival* offers;
};

/// Small enough that merging them keeps every multiprocessor busy.
int bucketShiftFor(NodeId nodes, int multiprocessors)
{
    constexpr int blocksForEach = 8;
    int shift = largestBucketShift;
    while (shift > smallestBucketShift && (nodes >> shift) < multiprocessors * blocksForEach) {
        --shift;
    }
    return shift;
}

__global__ void mergeBucket(Level level, Buckets buckets)
{
    __shared__ std::array<BitWord, (1 << largestBucketShift) / wordBits> words;
    const std::int64_t firstWord = (std::int64_t{blockIdx.x} << buckets.shift) / wordBits;
    const std::int64_t count =
        std::min<std::int64_t>((1 << buckets.shift) / wordBits, wordsFor(level.nodes) - firstWord);
    const unsigned begin = blockIdx.x == 0 ? 0 : buckets.places[blockIdx.x - 1];
    const unsigned end = buckets.places[blockIdx.x];
    if (begin == end) {
        return;
    }
    for (int word = static_cast<int>(threadIdx.x); word < count; word += blockThreads) {
        words[word] = level.visited[firstWord + word];
    }
    __syncthreads();
    for (unsigned first = begin; first < end; first += blockThreads) {
        const bool present = first + threadIdx.x < end;
        const Arrival offer = present ? buckets.offers[first + threadIdx.x] : Arrival{};
        level.enlist(present && claim(&words[(offer.node / wordBits) - firstWord], offer.node), offer);
    }
    __syncthreads();
    for (int word = static_cast<int>(threadIdx.x); word < count; word += blockThreads) {
        level.visited[firstWord + word] = words[word];
    }
}

/// The lanes whose offers go into one bucket share an atomic.
void placeOffers(const Level& level, const Buckets& buckets, bool writes)
{
    forEachLane(level.size.edges, [=] __device__(std::int64_t number) {
        Arrival offer{};
        const bool offers = level.leadsOn(number, offer);
        const unsigned bucket = offers ? static_cast<unsigned>(offer.node) >> buckets.shift : buckets.count;
        const unsigned alike = __match_any_sync(allLanes, bucket);
        const int leader = __popc((alike & (0 - alike)) - 1);
        const unsigned first = offers && ownLane() == leader
                                   ? atomicAdd(buckets.places + bucket, static_cast<unsigned>(__popc(alike)))
                                   : 0;
        const unsigned place = __shfl_sync(allLanes, first, leader) + countBelowOwn(alike);
        if (offers && writes) {
            buckets.offers[place] = offer;
        }
    });
}

/// The buckets' places start as zeros.
void pushByBuckets(const Level& level, const Buckets& buckets)
{
    placeOffers(level, buckets, false);
    forEachLane(1, [=] __device__(std::int64_t lane) {
        for (unsigned first = 0, start = 0; first < buckets.count; first += warpLanes) {
            const bool present = first + lane < buckets.count;
            const unsigned count = present ? buckets.places[first + lane] : 0;
            const unsigned end = start + runningSum(count);
            if (present) {
                buckets.places[first + lane] = end - count;
            }
            start = __shfl_sync(allLanes, end, warpLanes - 1);
        }
    });
    placeOffers(level, buckets, true);
    launchGrid(mergeBucket, dim3(buckets.count), blockThreads, level, buckets);
}

void copyWords(const BitWord* from, BitWord* to, NodeId nodes)
{
    forEachNumber(wordsFor(nodes), [=] __device__(std::int64_t word) { to[word] = from[word]; });
}

/// A warp has one word of the bitmap, which it writes whole into `after`.
void pull(const Level& level, SearchEdges incoming, BitWord* after, bool counting)
{
    forEachLane(level.nodes, [=] __device__(std::int64_t number) {
        const auto node = static_cast<NodeId>(number);
        const bool looks = number < level.nodes && !hasNode(level.visited, node);
        const std::uint32_t begin = looks ? incoming.offsets[node] : 0;
        const std::uint32_t end = looks ? incoming.offsets[node + 1] : 0;
        std::uint32_t edge = begin;
        Arrival arrival{node, 0};
        bool found = false;
        while (!found && edge < end) {
            arrival.parent = incoming.ends[edge++];
            found = hasNode(level.visited, arrival.parent);
        }
        const unsigned finders = level.enlist(found, arrival);
        if (ownLane() == 0) {
            after[number / wordBits] = level.visited[number / wordBits] | finders;
        }
        if (counting) {
            addForWarp(level.counters + 1, runningSum(edge - begin));
        }
    });
}

/// Marks the set's nodes as visited, or else makes them the next frontier.
void takeIn(Level level, const BitWord* items, bool isBitmap, std::int64_t count, bool asFrontier)
{
    if (isBitmap && !asFrontier) {
        forEachNumber(count, [=] __device__(std::int64_t word) { level.visited[word] |= items[word]; });
        return;
    }
    // The host knows how these were reached.
    level.arrivals = nullptr;
    forEachLane(isBitmap ? level.nodes : count, [=] __device__(std::int64_t number) {
        const bool present = isBitmap ? hasNode(items, static_cast<NodeId>(number)) : number < count;
        const auto node = static_cast<NodeId>(present && !isBitmap ? items[number] : number);
        if (asFrontier) {
            level.enlist(present, {node, node});
        } else if (present) {
            claim(level.visited + (node / wordBits), node);
        }
    });
}

void listNews(const Level& level, const BitWord* shared, BitWord* items, bool asBitmap)
{
    const std::int64_t words = wordsFor(level.nodes);
    if (asBitmap) {
        forEachNumber(words, [=] __device__(std::int64_t word) { items[word] = level.visited[word] & ~shared[word]; });
        return;
    }
    forEachLane(words, [=] __device__(std::int64_t word) {
        const BitWord news = word < words ? level.visited[word] & ~shared[word] : 0;
        const unsigned upTo = runningSum(__popc(news));
        Counter place = addForWarp(level.counters + 1, upTo) + upTo - __popc(news);
        for (BitWord left = news; left != 0; left &= left - 1) {
            items[place++] = (word * wordBits) + __popc((left & (0 - left)) - 1);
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
          m_bucketShift(bucketShiftFor(outgoing.nodeCount(), gpu.facts().multiprocessors)),
          m_buckets(dividedUp(outgoing.nodeCount(), 1 << m_bucketShift)),
          m_level{.nodes = outgoing.nodeCount(),
                  .outgoing = upload(outgoing),
                  .visited = room<BitWord>(m_words),
                  .arrivals = room<Arrival>(outgoing.nodeCount()),
                  .present = {room<NodeId>(outgoing.nodeCount()), room<std::uint32_t>(outgoing.nodeCount())},
                  .next = {room<NodeId>(outgoing.nodeCount()), room<std::uint32_t>(outgoing.nodeCount())},
                  .counters = room<Counter>(2),
                  .size = {}},
          m_arrivals(m_level.arrivals),
          m_downloaded(allocatePinned(outgoing.nodeCount() * sizeof(Arrival))),
          m_incoming(&incoming == &outgoing ? m_level.outgoing : upload(incoming)),
          m_shared(room<BitWord>(m_words)),
          m_spare(room<BitWord>(m_words)),
          m_places(room<unsigned>(m_buckets))
    {
    }

    void clear() override
    {
        zero(m_level.visited, m_words);
        m_level.arrivals = m_arrivals;
        m_levels.clear();
    }

    void receive(const HandOver& news, const LevelCounts& frontier) override
    {
        zero(m_level.counters, 2);
        for (const NodeSet* set : {&news.visited, &news.frontier}) {
            m_gpu.preload(m_spare, set->items.data(), set->items.size() * sizeof(BitWord));
            takeIn(m_level, m_spare, set->isBitmap, std::ssize(set->items), set == &news.frontier);
        }
        copyWords(m_level.visited, m_shared, m_level.nodes);
        moveOn(frontier);
    }

    LevelCounts advance(SearchMethod method, int depth, bool counting) override
    {
        zero(m_level.counters, 2);
        if (method == SearchMethod::Pull) {
            pull(m_level, m_incoming, m_spare, counting);
            std::swap(m_level.visited, m_spare);
        } else if (method == SearchMethod::Bucket) {
            zero(m_places, m_buckets);
            pushByBuckets(m_level, {m_bucketShift, static_cast<unsigned>(m_buckets), m_places,
                                    m_offers.reserve<Arrival>(m_level.size.edges)});
        } else {
            push(m_level);
        }
        // The next level's kernel is chosen by these.
        std::array<Counter, 2> counters{};
        m_gpu.download(counters.data(), m_level.counters, sizeof counters);
        const LevelCounts counts{static_cast<std::int64_t>(counters[0] >> 32), static_cast<std::uint32_t>(counters[0]),
                                 method == SearchMethod::Pull ? static_cast<std::int64_t>(counters[1])
                                                              : m_level.size.edges};
        m_levels.emplace_back(depth, counts.nodes);
        m_level.arrivals += counts.nodes;
        moveOn(counts);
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

    void download(const std::function<void(int, std::span<const Arrival>)>& take) override
    {
        auto* next = reinterpret_cast<Arrival*>(m_downloaded.get());
        m_gpu.download(next, m_arrivals, (m_level.arrivals - m_arrivals) * sizeof(Arrival));
        for (const auto& [depth, count] : m_levels) {
            take(depth, {next, count});
            next += count;
        }
    }

    std::int64_t heldBytes() const override { return m_bytes + m_offers.heldBytes(); }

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
        check(cudaMemsetAsync(items, 0, count * sizeof(Item), stream()), "clearing memory");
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
    void moveOn(const LevelCounts& size)
    {
        std::swap(m_level.present, m_level.next);
        m_level.size = size;
    }

    CudaGpu& m_gpu;
    std::vector<GpuMemory> m_memory;
    std::int64_t m_bytes = 0;
    std::int64_t m_words;
    int m_bucketShift;
    std::int64_t m_buckets;
    Level m_level;
    Arrival* m_arrivals; ///< of all levels that ran here
    std::shared_ptr<char> m_downloaded;
    std::vector<std::pair<int, std::size_t>> m_levels; ///< their depths and counts
    SearchEdges m_incoming;
    BitWord* m_shared; ///< what the host knows to be visited
    BitWord* m_spare;
    unsigned* m_places;
    Scratch m_offers;
};

} // namespace

std::unique_ptr<GpuSearch> CudaGpu::prepareSearch(const Graph& outgoing, const Graph& incoming)
{
    return std::make_unique<CudaSearch>(*this, outgoing, incoming);
}

} // namespace gnnscope::cuda
