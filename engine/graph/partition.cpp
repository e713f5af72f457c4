#include "engine/graph/partition.h"

#include "support/random.h"

#include <metis.h>

#include <algorithm>
#include <array>
#include <new>
#include <numeric>
#include <stdexcept>

namespace gnnscope {
namespace {

/// Empty if there is nothing to cut, which METIS does not take.
std::vector<int> byMetis(const Graph& graph, idx_t parts, std::uint64_t seed)
{
    // METIS wants each edge in both directions, once, and no loops.
    const Graph simple = symmetrised(withoutRepeats({.offsets = graph.offsets, .sources = graph.sources}));
    std::vector<idx_t> offsets{0};
    std::vector<idx_t> neighbours;
    for (NodeId node = 0; node < simple.nodeCount(); ++node) {
        std::ranges::remove_copy(simple.sourcesOf(node), std::back_inserter(neighbours), node);
        offsets.push_back(static_cast<idx_t>(neighbours.size()));
    }
    idx_t nodes = graph.nodeCount();
    if (parts < 2 || nodes < 2 * parts || neighbours.empty()) {
        return {};
    }
    std::array<idx_t, METIS_NOPTIONS> options{};
    METIS_SetDefaultOptions(options.data());
    options[METIS_OPTION_SEED] = Random(seed, "metis").below(INT32_MAX);
    idx_t constraints = 1;
    idx_t cut = 0;
    std::vector<idx_t> partOf(nodes);
    const int status = METIS_PartGraphKway(&nodes, &constraints, offsets.data(), neighbours.data(), nullptr, nullptr,
                                           nullptr, &parts, nullptr, nullptr, options.data(), &cut, partOf.data());
    if (status != METIS_OK) {
        throw std::runtime_error(status == METIS_ERROR_MEMORY ? "METIS ran out of memory" : "METIS failed");
    }
    return {partOf.begin(), partOf.end()};
}

} // namespace

std::vector<int> partition(const Graph& graph, std::string_view method, int parts, std::uint64_t seed)
{
    std::vector<int> partOf = method == "metis" ? byMetis(graph, parts, seed) : std::vector<int>();
    Random random(seed, "hash partition");
    while (std::ssize(partOf) < graph.nodeCount()) {
        partOf.push_back(method == "hash" ? random.below(parts)
                                          : static_cast<int>(std::ssize(partOf) * parts / graph.nodeCount()));
    }
    return partOf;
}

Ownership ownershipOf(std::span<const int> partOf, int parts, std::span<const NodeId> order)
{
    Ownership ownership{.starts = std::vector<NodeId>(parts + 1), .placeOf = std::vector<NodeId>(partOf.size())};
    for (const int part : partOf) {
        ++ownership.starts[part + 1];
    }
    std::inclusive_scan(ownership.starts.begin(), ownership.starts.end(), ownership.starts.begin());
    std::vector<NodeId> next = ownership.starts;
    for (NodeId position = 0; position < std::ssize(partOf); ++position) {
        const NodeId node = order.empty() ? position : order[position];
        ownership.placeOf[node] = next[partOf[node]]++;
    }
    return ownership;
}

Partitioning countPartitioning(const Graph& graph, std::span<const int> partOf, int parts)
{
    std::vector<std::vector<NodeId>> members(parts);
    for (NodeId node = 0; node < graph.nodeCount(); ++node) {
        members[partOf[node]].push_back(node);
    }
    Partitioning counts{.parts = parts};
    std::vector<int> lastReader(graph.nodeCount(), -1);
    for (int part = 0; part < parts; ++part) {
        std::int64_t halo = 0;
        std::int64_t edges = 0;
        for (const NodeId node : members[part]) {
            edges += graph.inDegree(node);
            for (const NodeId source : graph.sourcesOf(node)) {
                if (partOf[source] != part) {
                    ++counts.cutEdges;
                    halo += std::exchange(lastReader[source], part) != part ? 1 : 0;
                }
            }
        }
        counts.haloNodes += halo;
        counts.largestHalo = std::max(counts.largestHalo, halo);
        counts.mostEdges = std::max(counts.mostEdges, edges);
        counts.mostNodes = std::max(counts.mostNodes, std::ssize(members[part]));
    }
    return counts;
}

} // namespace gnnscope
