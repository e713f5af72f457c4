// One level of a breadth-first search, in several ways. Pushing goes along the frontier's edges, and suits a small
// frontier. Pulling goes over the unvisited nodes, and wins when the frontier is large, since each node stops at its
// first visited source.

#include "engine/kernels/cpu/search.h"

#include "engine/kernels/cpu/probe.h"
#include "engine/kernels/cpu/tasks.h"

#include "profiling/span_recorder.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <numeric>
#include <utility>

namespace gnnscope {
namespace {

/// Claims wait here until there are enough to write out in a loop of their own, whose misses overlap.
constexpr int claimsAtOnce = 512;
constexpr int searchTasksPerThread = 4;

template <class Loops>
auto withProbe(CacheSimulator* simulator, const Loops& loops)
{
    return simulator != nullptr ? loops(CacheProbe{simulator}) : loops(NoProbe());
}

TaskBounds numberedTasks(int count)
{
    TaskBounds bounds(count + 1);
    std::iota(bounds.begin(), bounds.end(), 0);
    return bounds;
}

/// Calls `take(parent, ends)` for task `task`'s share of the frontier's edges. A few hubs are shared edge by edge, and
/// many nodes node by node.
template <class Probe, class Take>
void forEachEdgeList(const KernelContext& context, const SearchLevel& level, const Frontiers& frontiers, int task,
                     int tasks, Probe probe, const Take& take)
{
    constexpr std::int64_t nodesForEvenShares = 16;
    constexpr std::int64_t nodesAhead = 6;
    const SearchEdges edges = level.outgoing;
    const std::int64_t count = std::ssize(frontiers.present);
    const bool slices = tasks > 1 && count < nodesForEvenShares * tasks;
    const std::int64_t end = slices ? count : count * (task + 1) / tasks;
    for (std::int64_t place = slices ? 0 : count * task / tasks; place < end; ++place) {
        if (context.prefetchLines > 0 && place + (2 * nodesAhead) < end) {
            __builtin_prefetch(edges.offsets + frontiers.present[place + (2 * nodesAhead)]);
            __builtin_prefetch(edges.ends + edges.offsets[frontiers.present[place + nodesAhead]]);
        }
        const NodeId parent = frontiers.present[place];
        const std::int64_t degree = edges.degreeOf(parent);
        const NodeId* first = edges.ends + edges.offsets[parent];
        const std::span ends = slices
                                   ? std::span(first + (degree * task / tasks), first + (degree * (task + 1) / tasks))
                                   : std::span(first, first + degree);
        probe.touch(&frontiers.present[place], 1);
        probe.touch(edges.offsets + parent, 2);
        probe.touch(ends.data(), std::ssize(ends));
        take(parent, ends);
    }
}

/// Returns the edges out of those nodes.
template <class Probe>
std::int64_t settle(const SearchLevel& level, std::span<const Offer> claims, NodeId* next, Probe probe)
{
    std::int64_t edges = 0;
    probe.touch(next, std::ssize(claims), Traffic::Output);
    for (const auto [node, parent] : claims) {
        probe.touch(level.visits + node, 1);
        probe.touch(level.outgoing.offsets + node, 2);
        level.visits[node] = {level.depth, parent};
        edges += level.outgoing.degreeOf(node);
        *next++ = node;
    }
    return edges;
}

/// Whether the bit was clear. Without a branch, since half of a road's edges lead to new nodes and half do not.
template <class Probe>
bool claimAlone(BitWord* visited, NodeId node, Probe probe)
{
    BitWord& word = visited[static_cast<unsigned>(node) / wordBits];
    probe.touch(&word, 1, Traffic::Features);
    return (std::exchange(word, word | bitOf(node)) & bitOf(node)) == 0;
}

template <class Probe>
bool claimAtomically(BitWord* visited, NodeId node, Probe probe)
{
    const std::atomic_ref word(visited[static_cast<unsigned>(node) / wordBits]);
    probe.touch(visited + (node / wordBits), 1, Traffic::Features);
    return (word.load(std::memory_order_relaxed) & bitOf(node)) == 0 &&
           (word.fetch_or(bitOf(node), std::memory_order_relaxed) & bitOf(node)) == 0;
}

/// `reserve(count)` gives the place of that many nodes in the next frontier. Returns the edges out of them all.
template <bool alone, class Probe, class Reserve>
std::int64_t pushLoops(const KernelContext& context, const SearchLevel& level, const Frontiers& frontiers, int task,
                       int tasks, const Reserve& reserve, Probe probe)
{
    std::array<Offer, claimsAtOnce> claims; // NOLINT(cppcoreguidelines-pro-type-member-init)
    BitWord* const visited = level.visited;
    std::size_t count = 0;
    std::int64_t edges = 0;
    const auto flush = [&] {
        edges += settle(level, {claims.data(), count}, frontiers.next + reserve(count), probe);
        count = 0;
    };
    forEachEdgeList(context, level, frontiers, task, tasks, probe, [&](NodeId parent, std::span<const NodeId> ends) {
        for (const NodeId node : ends) {
            claims[count] = {node, parent};
            count += (alone ? claimAlone(visited, node, probe) : claimAtomically(visited, node, probe)) ? 1 : 0;
            if (count == claimsAtOnce) {
                flush();
            }
        }
    });
    flush();
    return edges;
}

/// The new nodes among one word's.
template <class Probe>
BitWord pullWord(const SearchLevel& level, const PullInputs& inputs, std::int64_t word, BitWord open,
                 std::int64_t& examined, Probe probe)
{
    const SearchEdges incoming = inputs.incoming;
    const auto nodeOf = [word](BitWord bits) {
        return static_cast<NodeId>((word * wordBits) + std::countr_zero(bits));
    };
    const auto isVisited = [&](NodeId node) {
        probe.touch(level.visited + (node / wordBits), 1, Traffic::Features);
        return hasNode(level.visited, node);
    };
    BitWord found = 0;
    // Most nodes are settled by their first source, without a branch and without reading their other edges.
    for (BitWord left = inputs.firsts != nullptr ? open : 0; left != 0; left &= left - 1) {
        const NodeId node = nodeOf(left);
        probe.touch(inputs.firsts + node, 1);
        probe.touch(level.visits + node, 1);
        level.visits[node] = {level.depth, inputs.firsts[node]};
        found |= isVisited(inputs.firsts[node]) ? bitOf(node) : 0;
        ++examined;
    }
    for (BitWord left = open & ~found; left != 0; left &= left - 1) {
        __builtin_prefetch(incoming.ends + incoming.offsets[nodeOf(left)]);
    }
    for (BitWord left = open & ~found; left != 0; left &= left - 1) {
        const NodeId node = nodeOf(left);
        const NodeId* first = incoming.ends + incoming.offsets[node] + (inputs.firsts != nullptr ? 1 : 0);
        const NodeId* end = incoming.ends + incoming.offsets[node + 1];
        const NodeId* source = std::find_if(first, end, isVisited);
        const std::int64_t read = source - first + (source != end ? 1 : 0);
        probe.touch(incoming.offsets + node, 2);
        probe.touch(first, read);
        examined += read;
        if (source != end) {
            probe.touch(level.visits + node, 1);
            level.visits[node] = {level.depth, *source};
            found |= bitOf(node);
        }
    }
    return found;
}

template <class Probe>
LevelCounts pullLoops(const SearchLevel level, const PullInputs inputs, BitWord* after, const TaskRange& words,
                      Probe probe)
{
    LevelCounts counts;
    probe.touch(inputs.reachable + words.begin, words.end - words.begin);
    probe.touch(after + words.begin, words.end - words.begin, Traffic::Output);
    for (std::int64_t word = words.begin; word < words.end; ++word) {
        const BitWord open = inputs.reachable[word] & ~level.visited[word];
        const BitWord found = open == 0 ? 0 : pullWord(level, inputs, word, open, counts.examined, probe);
        after[word] = level.visited[word] | found;
        for (BitWord left = found; left != 0; left &= left - 1) {
            ++counts.nodes;
            counts.edges += level.outgoing.degreeOf(static_cast<NodeId>((word * wordBits) + std::countr_zero(left)));
        }
    }
    return counts;
}

LevelCounts sumOf(const std::vector<LevelCounts>& parts)
{
    return std::reduce(parts.begin(), parts.end(), LevelCounts(), [](const LevelCounts& sum, const LevelCounts& part) {
        return LevelCounts{sum.nodes + part.nodes, sum.edges + part.edges, sum.examined + part.examined};
    });
}

/// Ranges of a power of two of nodes, and at least a cache line of the bitmap.
struct Buckets {
    Buckets(NodeId nodes, int most)
        : shift(std::max(9, static_cast<int>(std::bit_width(static_cast<unsigned>((nodes - 1) / most))))),
          count(((nodes - 1) >> shift) + 1)
    {
    }

    int shift;
    int count;
};

/// Counts the task's offers to each bucket in `places`, or with `offers` writes them from those places on.
template <class Probe>
void offerLoops(const KernelContext& context, const SearchLevel& level, const Frontiers& frontiers, int task, int tasks,
                int shift, std::vector<std::int64_t>& places, Offer* offers, Probe probe)
{
    std::vector<std::int64_t> own = places;
    forEachEdgeList(context, level, frontiers, task, tasks, probe, [&](NodeId parent, std::span<const NodeId> ends) {
        for (const NodeId node : ends) {
            probe.touch(level.visited + (node / wordBits), 1, Traffic::Features);
            if (const bool open = !hasNode(level.visited, node); offers == nullptr) {
                own[node >> shift] += open ? 1 : 0;
            } else if (open) {
                probe.touch(offers + own[node >> shift], 1);
                offers[own[node >> shift]++] = {node, parent};
            }
        }
    });
    places = own;
}

} // namespace

LevelCounts pushSerially(const KernelContext& context, const SearchLevel& level, const Frontiers& frontiers)
{
    std::int64_t count = 0;
    const auto reserve = [&](std::size_t more) {
        return std::exchange(count, count + static_cast<std::int64_t>(more));
    };
    const std::int64_t startNs = context.spans != nullptr ? context.spans->nowNs() : 0;
    const std::int64_t edges = withProbe(context.simulator, [&](auto probe) {
        return pushLoops<true>(context, level, frontiers, 0, 1, reserve, probe);
    });
    if (context.spans != nullptr) {
        context.spans->addTask(0, startNs);
    }
    return {count, edges, frontiers.edges};
}

LevelCounts push(const KernelContext& context, const SearchLevel& level, const Frontiers& frontiers)
{
    constexpr std::int64_t edgesForMoreTasks = 1 << 15;
    const int tasks = context.threads * (frontiers.edges >= edgesForMoreTasks ? searchTasksPerThread : 1);
    std::atomic<std::int64_t> count = 0;
    std::atomic<std::int64_t> edges = 0;
    const auto reserve = [&](std::size_t more) { return count.fetch_add(static_cast<std::int64_t>(more)); };
    runTasks(context, numberedTasks(tasks), [&](const TaskRange& range) {
        edges += withProbe(range.simulator, [&](auto probe) {
            return pushLoops<false>(context, level, frontiers, range.task, tasks, reserve, probe);
        });
    });
    return {count, edges, frontiers.edges};
}

LevelCounts pushByBuckets(const KernelContext& context, const SearchLevel& level, const Frontiers& frontiers,
                          Offer* offers)
{
    const int tasks = context.threads * searchTasksPerThread;
    const Buckets buckets(level.nodes, tasks);
    std::vector places(tasks, std::vector<std::int64_t>(buckets.count));
    const auto offer = [&](Offer* into) {
        runTasks(context, numberedTasks(tasks), [&](const TaskRange& range) {
            withProbe(range.simulator, [&](auto probe) {
                offerLoops(context, level, frontiers, range.task, tasks, buckets.shift, places[range.task], into,
                           probe);
            });
        });
    };
    offer(nullptr);
    TaskBounds starts{0};
    for (int bucket = 0; bucket < buckets.count; ++bucket) {
        starts.push_back(starts.back());
        for (std::vector<std::int64_t>& ofTask : places) {
            starts.back() += std::exchange(ofTask[bucket], starts.back());
        }
    }
    offer(offers);

    // Each bucket keeps the first offer to each of its nodes, and then learns where those go in the next frontier.
    TaskBounds kept(buckets.count + 1);
    runTasks(context, starts, [&](const TaskRange& range) {
        withProbe(range.simulator, [&](auto probe) {
            std::int64_t end = range.begin;
            probe.touch(offers + range.begin, range.end - range.begin);
            for (std::int64_t place = range.begin; place < range.end; ++place) {
                offers[end] = offers[place];
                end += claimAlone(level.visited, offers[end].node, probe) ? 1 : 0;
            }
            kept[range.task + 1] = end - range.begin;
        });
    });
    std::inclusive_scan(kept.begin(), kept.end(), kept.begin());
    std::vector<LevelCounts> parts(buckets.count);
    runTasks(context, kept, [&](const TaskRange& range) {
        const std::span<const Offer> claims(offers + starts[range.task], range.end - range.begin);
        parts[range.task].edges = withProbe(
            range.simulator, [&](auto probe) { return settle(level, claims, frontiers.next + range.begin, probe); });
    });
    return {kept.back(), sumOf(parts).edges, frontiers.edges};
}

LevelCounts pull(const KernelContext& context, const SearchLevel& level, const PullInputs& inputs, BitWord* after)
{
    // Hubs lie anywhere, so there are many tasks.
    const TaskBounds bounds =
        splitEvenly(context, wordsFor(level.nodes), std::int64_t{4} * wordBits, 4 * searchTasksPerThread);
    std::vector<LevelCounts> parts(bounds.size() - 1);
    runTasks(context, bounds, [&](const TaskRange& words) {
        parts[words.task] =
            withProbe(words.simulator, [&](auto probe) { return pullLoops(level, inputs, after, words, probe); });
    });
    return sumOf(parts);
}

} // namespace gnnscope
