#include "engine/graph/relation_degrees.h"

#include <algorithm>
#include <span>
#include <utility>

namespace gnnscope {

RelationDegrees::RelationDegrees(const Graph& graph, std::span<const int> relationOfRow, int relations)
{
    const Graph reverse = transposed(graph);
    std::vector<Entry> ofNode(relations);
    std::vector<int> met;
    const auto entryOf = [&](EdgeRow row) -> Entry& { return ofNode[met.emplace_back(relationOfRow[row])]; };
    for (NodeId node = 0; node < graph.nodeCount(); ++node) {
        for (EdgeIndex edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
            Entry& entry = entryOf(graph.rows[edge]);
            entry.incoming += graph.weight(edge);
            if (graph.sources[edge] == node) {
                entry.lastLoop = graph.weight(edge);
                entry.ofLoops += graph.weight(edge);
            }
        }
        for (EdgeIndex edge = reverse.offsets[node]; edge < reverse.offsets[node + 1]; ++edge) {
            entryOf(reverse.rows[edge]).outgoing += reverse.weight(edge);
        }
        std::ranges::sort(met);
        met.erase(std::ranges::unique(met).begin(), met.end());
        for (const int relation : met) {
            entries.emplace_back(std::exchange(ofNode[relation], {})).relation = relation;
        }
        met.clear();
        offsets.push_back(std::ssize(entries));
    }
}

double RelationDegrees::incoming(NodeId node, int relation, bool withLoop) const
{
    const Entry entry = find(node, relation);
    return withLoop ? entry.incoming - entry.ofLoops + entry.lastLoop : entry.incoming;
}

RelationDegrees RelationDegrees::ofNodes(std::span<const NodeId> nodes) const
{
    RelationDegrees some;
    for (const NodeId node : nodes) {
        some.entries.insert(some.entries.end(), entries.begin() + offsets[node], entries.begin() + offsets[node + 1]);
        some.offsets.push_back(std::ssize(some.entries));
    }
    return some;
}

RelationDegrees::Entry RelationDegrees::find(NodeId node, int relation) const
{
    const std::span own = std::span(entries).subspan(offsets[node], offsets[node + 1] - offsets[node]);
    const auto found = std::ranges::lower_bound(own, relation, {}, &Entry::relation);
    return found != own.end() && found->relation == relation ? *found : Entry();
}

} // namespace gnnscope
