#include "engine/distributed/rank/dropout_keys.h"

#include <numeric>

namespace gnnscope {
namespace {

EdgeRow keyOfTwo(std::int64_t first, std::int64_t second)
{
    return static_cast<EdgeRow>(Random((static_cast<std::uint64_t>(first) << 32) + second, "").next() >> 33);
}

/// A part's rows keep the whole graph's order of edges, but its loops stand elsewhere among them.
std::vector<EdgeRow> keysOfLoopedEdges(const Graph& graph, const RankPart& part)
{
    const auto ownNodes = static_cast<NodeId>(part.firstLoopedEdges.size());
    const Graph looped = withSelfLoops(graph, ownNodes);
    std::vector<EdgeRow> keys;
    for (NodeId target = 0; target < ownNodes; ++target) {
        const std::span<const NodeId> sources = looped.sourcesOf(target);
        const EdgeIndex first = part.firstLoopedEdges[target];
        const EdgeIndex loop = first + std::ranges::count_if(sources, [&](NodeId source) {
                                   return part.nodes[source] < part.nodes[target];
                               });
        EdgeIndex next = first;
        for (const NodeId source : sources) {
            next += next == loop ? 1 : 0;
            keys.push_back(static_cast<EdgeRow>(source == target ? loop : next++));
        }
    }
    return keys;
}

std::vector<EdgeRow> keysOfPairs(const RelationRows& relations, const RankPart& part, Domain pairs)
{
    std::vector<EdgeRow> keys;
    for (const RowGroup& group : relations.groupsOf(pairs)) {
        for (const NodeId node : std::span(relations.nodesOf(pairs)).subspan(group.first, group.count)) {
            keys.push_back(keyOfTwo(part.nodes[node], group.type));
        }
    }
    return keys;
}

} // namespace

std::vector<EdgeRow> dropoutKeysOf(const Problem& problem, const RankPart& part, Domain domain)
{
    const Graph& graph = problem.dataset->graph;
    std::vector<EdgeRow> keys;
    switch (domain) {
    case Domain::Nodes:
        return part.nodes;
    case Domain::LoopedEdges:
        return keysOfLoopedEdges(graph, part);
    case Domain::SourcePairs:
    case Domain::TargetPairs:
        return keysOfPairs(*problem.relations, part, domain);
    case Domain::Edges:
    case Domain::EdgesFromPairs:
        keys.resize(graph.edgeCount());
        for (std::size_t target = 0; target < part.firstEdges.size(); ++target) {
            std::iota(keys.begin() + graph.offsets[target], keys.begin() + graph.offsets[target + 1],
                      static_cast<EdgeRow>(part.firstEdges[target]));
        }
        return keys;
    case Domain::RelationEdges:
    case Domain::LoopedRelationEdges: {
        const std::vector<EdgeIndex>& offsets = problem.relations->edges(domain == Domain::LoopedRelationEdges).offsets;
        const std::vector<EdgeRow> ofPairs = keysOfPairs(*problem.relations, part, Domain::TargetPairs);
        for (std::size_t pair = 0; pair < ofPairs.size(); ++pair) {
            for (EdgeIndex edge = offsets[pair]; edge < offsets[pair + 1]; ++edge) {
                keys.push_back(keyOfTwo(ofPairs[pair], edge - offsets[pair]));
            }
        }
        return keys;
    }
    case Domain::Graphs:
    case Domain::Recipients:
        break;
    }
    keys.resize(problem.dataset->graphs);
    std::iota(keys.begin(), keys.end(), 0);
    return keys;
}

} // namespace gnnscope
