#include "engine/reference/pair_topology.h"

#include "engine/graph/relation_degrees.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace gnnscope {
namespace {

void keepDistinct(std::vector<PairTopology::Pair>& pairs)
{
    std::ranges::sort(pairs);
    pairs.erase(std::ranges::unique(pairs).begin(), pairs.end());
}

} // namespace

PairTopology::PairTopology(const Dataset& dataset, const ModelSizes& sizes)
    : m_dataset(dataset), m_schema(*sizes.schema)
{
    const PairNeeds& needs = sizes.pairs;
    listEdges();
    if (needs.loops) {
        std::map<Pair, EdgeIndex> ownLoops;
        for (const Edge& edge : m_plain) {
            if (edge.source == edge.target.node) {
                ownLoops[edge.target] = edge.place;
            } else {
                m_looped.push_back(edge);
            }
        }
        for (const Pair& pair : allPairs(&Schema::EdgeKind::target, true)) {
            m_looped.push_back({pair, pair.node, ownLoops.contains(pair) ? ownLoops.at(pair) : -1, true});
        }
        std::ranges::stable_sort(m_looped, {}, &Edge::target);
    }
    if (needs.everySource) {
        m_sources = allPairs(&Schema::EdgeKind::source, false);
    }
    if (needs.everyTarget) {
        m_targets = allPairs(&Schema::EdgeKind::target, false);
    }
    for (const Edge& edge : edges(needs.loops)) {
        m_targets.push_back(edge.target);
        if (needs.ofSources) {
            m_sources.push_back({edge.target.relation, edge.source});
        }
    }
    keepDistinct(m_sources);
    keepDistinct(m_targets);
}

void PairTopology::listEdges()
{
    const Graph& graph = m_dataset.graph;
    for (NodeId target = 0; target < graph.nodeCount(); ++target) {
        for (EdgeIndex place = graph.offsets[target]; place < graph.offsets[target + 1]; ++place) {
            m_plain.push_back({{m_dataset.types.ofRows[graph.rows[place]], target}, graph.sources[place], place});
        }
    }
    std::ranges::stable_sort(m_plain, {}, &Edge::target);
}

std::vector<PairTopology::Pair> PairTopology::allPairs(int Schema::EdgeKind::* end, bool onlyWithinTypes) const
{
    std::vector<std::vector<NodeId>> nodesOfType(m_schema.nodeTypes.size());
    for (NodeId node = 0; node < m_dataset.graph.nodeCount(); ++node) {
        nodesOfType[m_dataset.types.ofEachNode[node]].push_back(node);
    }
    std::vector<Pair> pairs;
    for (int index = 0; index < std::ssize(m_schema.relations); ++index) {
        const Schema::EdgeKind& relation = m_schema.relations[index];
        if (!onlyWithinTypes || !relation.joinsTwoTypes()) {
            std::ranges::for_each(nodesOfType[relation.*end], [&](NodeId node) { pairs.push_back({index, node}); });
        }
    }
    return pairs;
}

NodeId PairTopology::numberOf(Domain domain, const Pair& pair) const
{
    return static_cast<NodeId>(std::ranges::lower_bound(pairsIn(domain), pair) - pairsIn(domain).begin());
}

int PairTopology::typeOf(Domain domain, std::int64_t row) const
{
    if (domain == Domain::Nodes) {
        return m_dataset.types.ofEachNode[row];
    }
    return isEdges(domain) ? edges(domain == Domain::LoopedRelationEdges)[row].target.relation
                           : pairsIn(domain)[row].relation;
}

std::vector<double> PairTopology::norms(bool selfLoops) const
{
    std::map<Pair, double> into;
    std::map<Pair, double> outOf;
    for (const Edge& edge : edges(selfLoops)) {
        into[edge.target] += weightOf(edge);
        outOf[{edge.target.relation, edge.source}] += weightOf(edge);
    }
    const Sampling& sampling = m_dataset.sampling;
    std::vector<double> all;
    for (const Edge& edge : edges(selfLoops)) {
        const int relation = edge.target.relation;
        const bool betweenTypes = m_schema.relations[relation].joinsTwoTypes();
        double product = into[edge.target] * (betweenTypes ? outOf : into)[{relation, edge.source}];
        if (const RelationDegrees* ofWhole = sampling.relationDegrees.get()) {
            const NodeId source = sampling.wholeNodes[edge.source];
            product =
                ofWhole->incoming(sampling.wholeNodes[edge.target.node], relation, selfLoops && !betweenTypes) *
                (betweenTypes ? ofWhole->outgoing(source, relation) : ofWhole->incoming(source, relation, selfLoops));
        }
        all.push_back(product == 0 ? 0 : weightOf(edge) / std::sqrt(product));
    }
    return all;
}

} // namespace gnnscope
