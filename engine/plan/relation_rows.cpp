#include "engine/plan/relation_rows.h"

#include "support/errors.h"
#include "support/quantities.h"

#include <algorithm>
#include <format>
#include <numeric>
#include <span>
#include <utility>

namespace gnnscope {
namespace {

std::vector<RowGroup> groupsOfSizes(std::span<const std::int64_t> sizes)
{
    std::vector<RowGroup> groups;
    std::int64_t first = 0;
    for (const std::int64_t size : sizes) {
        groups.push_back({first, size, static_cast<int>(groups.size())});
        first += size;
    }
    return groups;
}

std::int64_t rowsInGroups(std::span<const RowGroup> groups)
{
    return groups.empty() ? 0 : groups.back().first + groups.back().count;
}

void requireRoomForPairs(std::int64_t pairs)
{
    constexpr double bytesOfPair = 40;
    constexpr std::string_view remedy = "A layer that is linear in a node's own row, as in sage or rgcn, needs only "
                                        "the pairs with edges, as long as compact-pairs is on";
    if (pairs > mostEdges) {
        throw InputError(
            std::format("the model needs {} of a node and a relation. {}", formatCount(pairs, "pair"), remedy));
    }
    requireMemory("a row for every node and relation", bytesOfPair * static_cast<double>(pairs), remedy);
}

} // namespace

RelationRows::RelationRows(const Graph& graph, const Dataset& dataset, const ModelSizes& sizes, bool everyPair)
    : m_schema(sizes.schema), m_needs(sizes.pairs)
{
    groupNodes(dataset);
    const bool everyTarget = m_needs.ofTargets && (everyPair || m_needs.everyTarget);
    const bool everySource = m_needs.ofSources && (everyPair || m_needs.everySource);
    requireRoomForPairs((everyTarget || m_needs.loops ? m_allTargets : 0) + (everySource ? m_allSources : 0));
    orderEdges(graph, dataset, everyTarget);
    if (m_needs.loops) {
        addLoops();
    }
    if (m_needs.ofSources) {
        numberSources(graph.nodeCount(), everySource);
    }
}

void RelationRows::groupNodes(const Dataset& dataset)
{
    const std::vector<int>& types = dataset.types.ofEachNode;
    std::vector<std::int64_t> sources(m_schema->nodeTypes.size());
    std::vector<std::int64_t> targets(sources.size());
    for (auto run = types.begin(); run != types.end();) {
        const auto end = std::find_if(run, types.end(), [&](int type) { return type != *run; });
        const RowGroup& group = m_nodeGroups.emplace_back(run - types.begin(), end - run, *run);
        sources[group.type] += group.count;
        targets[group.type] += std::clamp<std::int64_t>(dataset.sampling.targets - group.first, 0, group.count);
        run = end;
    }
    for (const Schema::EdgeKind& relation : m_schema->relations) {
        m_allSources += m_needs.ofSources ? sources[relation.source] : 0;
        m_allTargets += targets[relation.target];
    }
}

/// A counting sort by relation. The graph gives each relation's targets in ascending order already.
void RelationRows::orderEdges(const Graph& graph, const Dataset& dataset, bool everyPair)
{
    const std::size_t relations = m_schema->relations.size();
    std::vector<std::vector<int>> alwaysInto(m_schema->nodeTypes.size());
    for (std::size_t index = 0; index < relations; ++index) {
        const Schema::EdgeKind& relation = m_schema->relations[index];
        if (everyPair || (m_needs.loops && !relation.joinsTwoTypes())) {
            alwaysInto[relation.target].push_back(static_cast<int>(index));
        }
    }
    const NodeId targets = std::min(graph.nodeCount(), dataset.sampling.targets);
    const auto walk = [&](const auto& onPair, const auto& onEdge) {
        std::vector<NodeId> latest(relations, -1);
        const auto meet = [&](int relation, NodeId target) {
            if (std::exchange(latest[relation], target) != target) {
                onPair(relation, target);
            }
        };
        for (NodeId target = 0; target < targets; ++target) {
            for (const int relation : alwaysInto[dataset.types.ofEachNode[target]]) {
                meet(relation, target);
            }
            for (EdgeIndex edge = graph.offsets[target]; edge < graph.offsets[target + 1]; ++edge) {
                const int relation = dataset.types.ofRows[graph.rows[edge]];
                meet(relation, target);
                onEdge(relation, edge);
            }
        }
    };

    std::vector<std::int64_t> nextPair(relations);
    std::vector<std::int64_t> nextEdge(relations);
    std::vector<EdgeIndex>& ofNodes = m_pairsOfNodes.offsets;
    ofNodes.assign(graph.nodeCount() + 1, 0);
    walk(
        [&](int relation, NodeId target) {
            ++nextPair[relation];
            ++ofNodes[target + 1];
        },
        [&](int relation, EdgeIndex) { ++nextEdge[relation]; });
    m_targetGroups = groupsOfSizes(nextPair);
    m_plain.groups = groupsOfSizes(nextEdge);
    std::ranges::transform(m_targetGroups, nextPair.begin(), &RowGroup::first);
    std::ranges::transform(m_plain.groups, nextEdge.begin(), &RowGroup::first);
    std::inclusive_scan(ofNodes.begin(), ofNodes.end(), ofNodes.begin());

    m_targetNodes.resize(rowsInGroups(m_targetGroups));
    m_pairsOfNodes.sources.reserve(m_targetNodes.size());
    m_plain.offsets.assign(m_targetNodes.size() + 1, graph.edgeCount());
    m_plain.sourceNodes.resize(graph.edgeCount());
    m_plain.places.resize(graph.edgeCount());
    walk(
        [&](int relation, NodeId target) {
            const std::int64_t pair = nextPair[relation]++;
            m_targetNodes[pair] = target;
            m_plain.offsets[pair] = nextEdge[relation];
            m_pairsOfNodes.sources.push_back(static_cast<NodeId>(pair));
        },
        [&](int relation, EdgeIndex edge) {
            const std::int64_t place = nextEdge[relation]++;
            m_plain.sourceNodes[place] = graph.sources[edge];
            m_plain.places[place] = static_cast<EdgeRow>(edge);
        });
}

/// As withSelfLoops() does, within each relation that stays in one node type. Of several loops, the last stays.
void RelationRows::addLoops()
{
    for (const RowGroup& group : m_targetGroups) {
        const std::int64_t first = std::ssize(m_looped.places);
        for (std::int64_t pair = group.first; pair < group.first + group.count; ++pair) {
            EdgeRow ownLoop = noRow;
            for (EdgeIndex edge = m_plain.offsets[pair]; edge < m_plain.offsets[pair + 1]; ++edge) {
                if (m_plain.sourceNodes[edge] == m_targetNodes[pair]) {
                    ownLoop = m_plain.places[edge];
                    continue;
                }
                m_looped.sourceNodes.push_back(m_plain.sourceNodes[edge]);
                m_looped.places.push_back(m_plain.places[edge]);
            }
            if (!m_schema->relations[group.type].joinsTwoTypes()) {
                m_looped.sourceNodes.push_back(m_targetNodes[pair]);
                m_looped.places.push_back(ownLoop);
            }
            m_looped.offsets.push_back(std::ssize(m_looped.places));
        }
        m_looped.groups.push_back({first, std::ssize(m_looped.places) - first, group.type});
    }
}

void RelationRows::numberSources(NodeId nodes, bool everyPair)
{
    const std::vector<Edges*> forms = m_needs.loops ? std::vector{&m_plain, &m_looped} : std::vector{&m_plain};
    std::vector<NodeId> pairOf(nodes, -1);
    for (int relation = 0; relation < std::ssize(m_schema->relations); ++relation) {
        const auto first = static_cast<NodeId>(m_sourceNodes.size());
        const auto meet = [&](NodeId node) {
            if (pairOf[node] < first) {
                pairOf[node] = first;
                m_sourceNodes.push_back(node);
            }
        };
        const auto sourcesIn = [&](const Edges& edges) {
            return std::span(edges.sourceNodes).subspan(edges.groups[relation].first, edges.groups[relation].count);
        };
        for (const RowGroup& group : everyPair ? m_nodeGroups : std::vector<RowGroup>()) {
            for (std::int64_t row = 0; group.type == m_schema->relations[relation].source && row < group.count; ++row) {
                meet(static_cast<NodeId>(group.first + row));
            }
        }
        for (const Edges* edges : forms) {
            std::ranges::for_each(sourcesIn(*edges), meet);
        }
        std::sort(m_sourceNodes.begin() + first, m_sourceNodes.end());
        for (NodeId pair = first; pair < std::ssize(m_sourceNodes); ++pair) {
            pairOf[m_sourceNodes[pair]] = pair;
        }
        for (Edges* edges : forms) {
            std::ranges::transform(sourcesIn(*edges), std::back_inserter(edges->sourcePairs),
                                   [&](NodeId node) { return pairOf[node]; });
        }
        m_sourceGroups.push_back({first, std::ssize(m_sourceNodes) - first, relation});
    }
}

std::int64_t RelationRows::countIn(Domain domain, bool everyPair) const
{
    if (everyPair && domain == Domain::SourcePairs) {
        return m_allSources;
    }
    if (everyPair && domain == Domain::TargetPairs && m_needs.ofTargets) {
        return m_allTargets;
    }
    return rowsInGroups(groupsOf(domain));
}

std::span<const RowGroup> RelationRows::groupsOf(Domain domain) const
{
    if (isEdges(domain)) {
        return edges(domain == Domain::LoopedRelationEdges).groups;
    }
    if (domain == Domain::Nodes) {
        return m_nodeGroups;
    }
    return domain == Domain::SourcePairs ? m_sourceGroups : m_targetGroups;
}

void RelationRows::addFigures(std::vector<RelationFigures>& figures) const
{
    figures.resize(m_schema->relations.size());
    for (std::size_t relation = 0; relation < figures.size(); ++relation) {
        figures[relation].name = m_schema->relations[relation].name;
        figures[relation].edges += m_plain.groups[relation].count;
        figures[relation].sourcePairs += m_needs.ofSources ? m_sourceGroups[relation].count : 0;
        figures[relation].targetPairs += m_needs.ofTargets ? m_targetGroups[relation].count : 0;
    }
}

} // namespace gnnscope
