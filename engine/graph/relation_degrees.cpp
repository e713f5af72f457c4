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
            m_entries.emplace_back(std::exchange(ofNode[relation], {})).relation = relation;
        }
        met.clear();
        m_offsets.push_back(std::ssize(m_entries));
    }
}

double RelationDegrees::incoming(NodeId node, int relation, bool withLoop) const
{
    const Entry entry = find(node, relation);
    return withLoop ? entry.incoming - entry.ofLoops + entry.lastLoop : entry.incoming;
}

RelationDegrees::Entry RelationDegrees::find(NodeId node, int relation) const
{
    const std::span own = std::span(m_entries).subspan(m_offsets[node], m_offsets[node + 1] - m_offsets[node]);
    const auto found = std::ranges::lower_bound(own, relation, {}, &Entry::relation);
    return found != own.end() && found->relation == relation ? *found : Entry();
}

} // namespace gnnscope
