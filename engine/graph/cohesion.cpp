#include "engine/graph/cohesion.h"

#include "support/random.h"

#include <queue>
#include <unordered_map>
#include <unordered_set>

namespace gnnscope {
namespace {

constexpr std::size_t groupSize = 500;
constexpr int sampledGroups = 8;

/// Always takes the node that has the largest share of its edges in the group. Hubs join no group, since they belong
/// to all.
std::unordered_set<NodeId> groupAround(const Graph& graph, NodeId start)
{
    std::unordered_set<NodeId> group;
    std::unordered_map<NodeId, int> links;
    std::priority_queue<std::pair<double, NodeId>> nearest;
    for (nearest.emplace(1, start); !nearest.empty() && group.size() < groupSize;) {
        const NodeId node = nearest.top().second;
        nearest.pop();
        if (graph.sourcesOf(node).size() > groupSize || !group.insert(node).second) {
            continue;
        }
        for (const NodeId source : graph.sourcesOf(node)) {
            nearest.emplace(++links[source] / (static_cast<double>(graph.inDegree(source)) + 10), source);
        }
    }
    return group;
}

} // namespace

double cohesionOf(const Graph& graph)
{
    Random random(0, "cohesion");
    double inside = 0;
    double all = 1;
    for (int sample = 0; sample < sampledGroups && graph.edgeCount() > 0; ++sample) {
        const auto edge = static_cast<EdgeIndex>(random.unit() * static_cast<double>(graph.edgeCount() - 1));
        const std::unordered_set<NodeId> group = groupAround(graph, graph.sources[edge]);
        for (const NodeId node : group) {
            for (const NodeId source : graph.sourcesOf(node)) {
                inside += group.contains(source) ? 1 : 0;
                ++all;
            }
        }
    }
    return inside / all;
}

} // namespace gnnscope
