#include "engine/graph/pairs.h"

#include <algorithm>

namespace gnnscope {
namespace {

bool isLinked(const Pairs& pairs, std::int64_t pair, const Dataset& dataset)
{
    const NodeId first = pairs.firsts[pair];
    const NodeId second = pairs.seconds[pair];
    return pairs.relations.empty() ? first == second || areNeighbours(dataset.graph, first, second)
                                   : hasTypedEdge(dataset, first, pairs.relations[pair], second);
}

NodeId anyNodeLike(NodeId node, const Dataset& dataset, Random& random)
{
    if (dataset.types.empty()) {
        return random.below(dataset.graph.nodeCount());
    }
    const NodeType& type = dataset.types.ofNodes[dataset.types.ofEachNode[node]];
    return type.first + random.below(type.count);
}

} // namespace

std::int64_t Pairs::linkedCount() const
{
    return std::ranges::partition_point(linked, [](float flag) { return flag == 1; }) - linked.begin();
}

void Pairs::append(const Pairs& from, std::int64_t pair)
{
    firsts.push_back(from.firsts[pair]);
    seconds.push_back(from.seconds[pair]);
    linked.push_back(from.linked[pair]);
    if (!from.relations.empty()) {
        relations.push_back(from.relations[pair]);
    }
    if (!from.times.empty()) {
        times.push_back(from.times[pair]);
    }
}

void Pairs::keepFirst(std::int64_t kept)
{
    firsts.resize(kept);
    seconds.resize(kept);
    linked.resize(kept);
    relations.resize(relations.empty() ? 0 : kept);
    times.resize(times.empty() ? 0 : kept);
}

bool areNeighbours(const Graph& graph, NodeId first, NodeId second)
{
    return std::ranges::binary_search(graph.sourcesOf(first), second) ||
           std::ranges::binary_search(graph.sourcesOf(second), first);
}

bool hasTypedEdge(const Dataset& dataset, NodeId source, int relation, NodeId target)
{
    const Graph& graph = dataset.graph;
    return std::ranges::any_of(std::ranges::equal_range(graph.sourcesOf(target), source), [&](const NodeId& place) {
        return dataset.types.ofRows[graph.rows[&place - graph.sources.data()]] == relation;
    });
}

void corruptLinks(Pairs& pairs, const Dataset& dataset, const NegativeDraws& draws, Random& random)
{
    constexpr int mostTries = 100;
    const std::int64_t links = pairs.linkedCount();
    pairs.keepFirst(links);
    for (std::int64_t pair = links; pair < links * (1 + draws.forEachLink); ++pair) {
        pairs.append(pairs, pair % links);
        pairs.linked.back() = 0;
        NodeId& end = draws.atEitherEnd && random.below(2) == 0 ? pairs.firsts.back() : pairs.seconds.back();
        int tries = 0;
        do {
            end = anyNodeLike(end, dataset, random);
        } while (++tries < mostTries && isLinked(pairs, pair, dataset));
    }
}

} // namespace gnnscope
