#include "engine/graph/merged_repeats.h"

#include <algorithm>

namespace gnnscope {

Graph withRepeatsMerged(const Graph& graph)
{
    Graph merged;
    std::vector<std::pair<NodeId, float>> row;
    for (NodeId target = 0; target < graph.nodeCount(); ++target) {
        row.clear();
        for (EdgeIndex edge = graph.offsets[target]; edge < graph.offsets[target + 1]; ++edge) {
            row.emplace_back(graph.sources[edge], graph.weight(edge));
        }
        std::ranges::sort(row);
        for (const auto& [source, weight] : row) {
            if (std::ssize(merged.sources) > merged.edgeCount() && merged.sources.back() == source) {
                merged.weights.back() += weight;
            } else {
                merged.sources.push_back(source);
                merged.weights.push_back(weight);
            }
        }
        merged.offsets.push_back(std::ssize(merged.sources));
    }
    return merged;
}

} // namespace gnnscope
