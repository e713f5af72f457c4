#include "engine/runtime/relation_matrix.h"

#include "engine/graph/relation_degrees.h"
#include "engine/runtime/edge_matrix.h"

#include <algorithm>
#include <memory>
#include <numeric>

namespace gnnscope {
namespace {

/// A Graph is square, so it gets unused rows if it has more sources than targets.
Graph paddedTo(Graph matrix, std::int64_t sources)
{
    matrix.offsets.resize(std::max<std::int64_t>(matrix.nodeCount(), sources) + 1, matrix.edgeCount());
    return matrix;
}

Graph withOneSourceEach(std::vector<NodeId> sources)
{
    Graph matrix{.offsets = std::vector<EdgeIndex>(sources.size() + 1), .sources = std::move(sources)};
    std::iota(matrix.offsets.begin(), matrix.offsets.end(), 0);
    return matrix;
}

/// For edges that have their loops and their factors already.
Aggregation onPreparedEdges(const Aggregation& aggregation)
{
    return {aggregation.reduction,
            aggregation.factor == EdgeFactor::Features ? EdgeFactor::Features : EdgeFactor::Weight, false,
            aggregation.relation};
}

} // namespace

RelationMatrices::RelationMatrices(const Problem& problem, const Graph& graph, const RelationRows& rows)
    : m_problem(problem), m_graph(graph), m_rows(rows)
{
}

Graph RelationMatrices::regrouping(Relation relation) const
{
    if (relation == Relation::PairsOf) {
        return paddedTo(m_rows.pairsOfNodes(), m_problem.rowsIn(Domain::TargetPairs));
    }
    if (relation == Relation::NodeOfSource || relation == Relation::NodeOfTarget) {
        return paddedTo(withOneSourceEach(m_rows.nodesOf(relation == Relation::NodeOfSource ? Domain::SourcePairs
                                                                                            : Domain::TargetPairs)),
                        m_graph.nodeCount());
    }
    const std::vector<EdgeRow>& places = m_rows.edges(false).places;
    return withOneSourceEach(relation == Relation::ToRelationOrder ? places : inverted(places));
}

Graph RelationMatrices::edgesByRelation(const Aggregation& aggregation, bool weighsSamples) const
{
    const RelationRows::Edges& edges = m_rows.edges(aggregation.selfLoops);
    const std::vector<float>& multiplicities = m_problem.dataset->sampling.multiplicities;
    const bool weighs = aggregation.factor == EdgeFactor::Norm ||
                        (aggregation.factor == EdgeFactor::Weight && !m_graph.weights.empty());
    const bool sampled = weighsSamples && !multiplicities.empty();
    Graph matrix{edges.offsets, aggregation.sources() == Domain::Nodes ? edges.sourceNodes : edges.sourcePairs};
    matrix.weights.resize(weighs || sampled ? edges.places.size() : 0, 1);
    matrix.rows.resize(aggregation.factor == EdgeFactor::Features ? edges.places.size() : 0, noRow);
    for (NodeId pair = 0; pair < matrix.nodeCount() && (!matrix.weights.empty() || !matrix.rows.empty()); ++pair) {
        for (EdgeIndex edge = edges.offsets[pair]; edge < edges.offsets[pair + 1]; ++edge) {
            // A loop keeps only its weight.
            const bool isLoop =
                aggregation.selfLoops && edges.sourceNodes[edge] == m_rows.nodesOf(Domain::TargetPairs)[pair];
            const EdgeRow place = edges.places[edge];
            if (weighs && place != noRow) {
                matrix.weights[edge] = m_graph.weight(place);
            }
            if (sampled && !isLoop) {
                matrix.weights[edge] *= multiplicities[m_graph.rows[place]];
            }
            if (!matrix.rows.empty() && !isLoop) {
                matrix.rows[edge] = m_graph.rows[place];
            }
        }
    }
    if (aggregation.factor == EdgeFactor::Norm) {
        normalize(matrix, aggregation.selfLoops);
    }
    return paddedTo(std::move(matrix), m_problem.sourceRowsOf(aggregation));
}

void RelationMatrices::normalize(Graph& edges, bool selfLoops) const
{
    const Dataset& dataset = *m_problem.dataset;
    const Sampling& sampling = dataset.sampling;
    const Schema& schema = *m_problem.model.sizes.schema;
    const std::shared_ptr<const RelationDegrees> degrees =
        sampling.relationDegrees ? sampling.relationDegrees
                                 : std::make_shared<const RelationDegrees>(m_graph, dataset.types.ofRows,
                                                                           static_cast<int>(schema.relations.size()));
    const auto inWhole = [&](NodeId node) { return sampling.relationDegrees ? sampling.wholeNodes[node] : node; };
    const std::vector<NodeId>& sources = m_rows.edges(selfLoops).sourceNodes;
    for (const RowGroup& group : m_rows.groupsOf(Domain::TargetPairs)) {
        const bool betweenTypes = schema.relations[group.type].joinsTwoTypes();
        for (std::int64_t pair = group.first; pair < group.first + group.count; ++pair) {
            const NodeId target = inWhole(m_rows.nodesOf(Domain::TargetPairs)[pair]);
            const double ofTarget = inverseRootOf(degrees->incoming(target, group.type, selfLoops && !betweenTypes));
            for (EdgeIndex edge = edges.offsets[pair]; edge < edges.offsets[pair + 1]; ++edge) {
                const NodeId source = inWhole(sources[edge]);
                const double degree = betweenTypes ? degrees->outgoing(source, group.type)
                                                   : degrees->incoming(source, group.type, selfLoops);
                edges.weights[edge] = static_cast<float>(edges.weights[edge] * ofTarget * inverseRootOf(degree));
            }
        }
    }
}

Graph RelationMatrices::matrixOf(const Aggregation& aggregation, bool weighsSamples) const
{
    if (aggregation.regroupsByType()) {
        return regrouping(aggregation.relation);
    }
    if (aggregation.targets() == Domain::TargetPairs) {
        return edgeMatrix(edgesByRelation(aggregation, weighsSamples), onPreparedEdges(aggregation));
    }
    // These are the graph's own edges, in its own order.
    Graph matrix = edgeMatrix(m_graph, aggregation, m_problem.dataset->sampling, {}, weighsSamples);
    if (aggregation.relation == Relation::Neighbours || aggregation.relation == Relation::SourceOf) {
        const RelationRows::Edges& edges = m_rows.edges(false);
        for (std::size_t edge = 0; edge < edges.places.size(); ++edge) {
            matrix.sources[edges.places[edge]] = edges.sourcePairs[edge];
        }
    }
    return paddedTo(std::move(matrix), m_problem.rowsIn(Domain::SourcePairs));
}

FloatTable RelationMatrices::valuesOf(const Aggregation& aggregation) const
{
    return edgeValues(edgesByRelation(aggregation, false), onPreparedEdges(aggregation), *m_problem.dataset);
}

} // namespace gnnscope
