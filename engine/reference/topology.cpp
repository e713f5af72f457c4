#include "engine/reference/topology.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gnnscope {
namespace {

std::size_t formOf(const Aggregation& how)
{
    return (2 * static_cast<std::size_t>(how.ends)) + (how.selfLoops ? 1 : 0);
}

} // namespace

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
    if (!norms.empty()) {
        return norms[edge];
    }
    const double product = weightedDegrees[source] * weightedDegrees[target];
    return product == 0 ? 0 : graph.weight(edge) / std::sqrt(product);
}

Topology::Edges Topology::edgesOfNodes(bool selfLoops) const
{
    Edges made{selfLoops ? withSelfLoops(m_dataset.graph) : m_dataset.graph};
    made.weightedDegrees.resize(made.graph.nodeCount());
    for (NodeId target = 0; target < made.graph.nodeCount(); ++target) {
        for (EdgeIndex edge = made.graph.offsets[target]; edge < made.graph.offsets[target + 1]; ++edge) {
            made.weightedDegrees[target] += made.graph.weight(edge);
        }
    }
    if (const std::vector<double>& ofWhole = m_dataset.sampling.degrees.at(selfLoops ? 1 : 0); !ofWhole.empty()) {
        made.weightedDegrees = ofWhole;
    }
    return made;
}

Topology::Edges Topology::edgesFromPairs() const
{
    Edges made = edgesOfNodes(false);
    std::vector<double> norms(made.graph.edgeCount());
    for (const PairTopology::Edge& edge : pairs().edges(false)) {
        norms[edge.place] = made.factor(EdgeFactor::Norm, edge.place, edge.source, edge.target.node);
        made.graph.sources[edge.place] = pairs().numberOf(Domain::SourcePairs, {edge.target.relation, edge.source});
    }
    made.norms = std::move(norms);
    // A Graph is square.
    made.graph.offsets.resize(std::max(made.graph.offsets.size(), pairs().pairsIn(Domain::SourcePairs).size() + 1),
                              made.graph.edgeCount());
    return made;
}

Topology::Edges Topology::edgesIntoPairs(const Aggregation& how) const
{
    const Graph& whole = m_dataset.graph;
    const bool fromNodes = how.sources() == Domain::Nodes;
    const std::size_t sources = fromNodes ? whole.nodeCount() : pairs().pairsIn(Domain::SourcePairs).size();
    Edges made{.norms = m_sizes.pairs.normalizes ? pairs().norms(how.selfLoops) : std::vector<double>()};
    Graph& graph = made.graph;
    graph.offsets.resize(std::max(sources, pairs().pairsIn(Domain::TargetPairs).size()) + 1);
    for (const PairTopology::Edge& edge : pairs().edges(how.selfLoops)) {
        ++graph.offsets[pairs().numberOf(Domain::TargetPairs, edge.target) + 1];
        graph.sources.push_back(fromNodes ? edge.source
                                          : pairs().numberOf(Domain::SourcePairs, {edge.target.relation, edge.source}));
        graph.weights.push_back(edge.place < 0 ? 1 : whole.weight(edge.place));
        graph.rows.push_back(edge.isAddedLoop ? noRow : whole.row(edge.place));
    }
    std::inclusive_scan(graph.offsets.begin(), graph.offsets.end(), graph.offsets.begin());
    return made;
}

const Topology::Edges& Topology::edges(const Aggregation& how) const
{
    return m_edges.at(formOf(how)).get([&] {
        if (how.ends == Ends::Nodes) {
            return edgesOfNodes(how.selfLoops);
        }
        return how.ends == Ends::PairsToNodes ? edgesFromPairs() : edgesIntoPairs(how);
    });
}

const Graph& Topology::outgoing(const Aggregation& how) const
{
    return m_outgoing.at(formOf(how)).get([&] {
        EdgeList list = edgesOf(edges(how).graph);
        list.numberRows();
        list.weights = {};
        list.sources.swap(list.targets);
        return buildGraph(list);
    });
}

const Graph& Topology::members() const
{
    return m_members.get([this] { return membersOf(m_dataset); });
}

const PairTopology& Topology::pairs() const
{
    return m_pairs.get([this] { return PairTopology(m_dataset, m_sizes); });
}

const Topology::Regrouping& Topology::regrouping(Relation relation) const
{
    return m_regroupings.at(static_cast<std::size_t>(relation) - static_cast<std::size_t>(Relation::PairsOf)).get([&] {
        // From each pair to its node, or from each edge to its place in the graph.
        EdgeList list;
        if (relation == Relation::ToNodeOrder || relation == Relation::ToRelationOrder) {
            std::ranges::for_each(pairs().edges(false), [&](const PairTopology::Edge& edge) {
                list.add(static_cast<NodeId>(list.count()), static_cast<NodeId>(edge.place));
            });
        } else {
            std::ranges::for_each(
                pairs().pairsIn(relation == Relation::NodeOfSource ? Domain::SourcePairs : Domain::TargetPairs),
                [&](const PairTopology::Pair& pair) { list.add(static_cast<NodeId>(list.count()), pair.node); });
        }
        list.nodes = std::max(m_dataset.graph.nodeCount(), static_cast<NodeId>(list.count()));
        if (relation != Relation::PairsOf && relation != Relation::ToNodeOrder) {
            list.sources.swap(list.targets);
        }
        const Graph inputs = buildGraph(list);
        return Regrouping{inputs, transposed(inputs)};
    });
}

} // namespace gnnscope
