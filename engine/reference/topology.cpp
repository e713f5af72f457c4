#include "engine/reference/topology.h"

#include <algorithm>
#include <cmath>

namespace gnnscope {

NodeId Topology::Edges::targetOf(EdgeIndex edge) const
{
    // Edges are mostly asked for in order.
    thread_local NodeId latest = 0;
    if (latest >= graph.nodeCount() || edge < graph.offsets[latest] || edge >= graph.offsets[latest + 1]) {
        latest = static_cast<NodeId>(std::ranges::upper_bound(graph.offsets, edge) - graph.offsets.begin()) - 1;
    }
    return latest;
}

double Topology::Edges::factor(EdgeFactor kind, EdgeIndex edge, NodeId source, NodeId target) const
{
    if (kind != EdgeFactor::Norm) {
        return kind == EdgeFactor::One ? 1 : graph.weight(edge);
    }
    const double product = weightedDegrees[source] * weightedDegrees[target];
    return product == 0 ? 0 : graph.weight(edge) / std::sqrt(product);
}

const Topology::Edges& Topology::edges(bool selfLoops) const
{
    Edges& made = m_edges.at(selfLoops ? 1 : 0);
    std::call_once(m_made.at(selfLoops ? 1 : 0), [&] {
        made.graph = selfLoops ? withSelfLoops(m_dataset.graph) : m_dataset.graph;
        made.weightedDegrees.resize(made.graph.nodeCount());
        for (NodeId target = 0; target < made.graph.nodeCount(); ++target) {
            for (EdgeIndex edge = made.graph.offsets[target]; edge < made.graph.offsets[target + 1]; ++edge) {
                made.weightedDegrees[target] += made.graph.weight(edge);
            }
        }
        if (const std::vector<double>& ofWhole = m_dataset.sampling.degrees.at(selfLoops ? 1 : 0); !ofWhole.empty()) {
            made.weightedDegrees = ofWhole;
        }
    });
    return made;
}

const Graph& Topology::outgoing(bool selfLoops) const
{
    Graph& made = m_outgoing.at(selfLoops ? 1 : 0);
    std::call_once(m_made.at(selfLoops ? 3 : 2), [&] {
        EdgeList list = edgesOf(edges(selfLoops).graph);
        list.numberRows();
        list.weights = {};
        list.sources.swap(list.targets);
        made = buildGraph(list);
    });
    return made;
}

const Graph& Topology::members() const
{
    std::call_once(m_made.back(), [this] { m_members = membersOf(m_dataset); });
    return m_members;
}

} // namespace gnnscope
