#pragma once

#include "engine/plan/problem.h"

namespace gnnscope {

/// What edgeMatrix() and edgeValues() give on a plain graph, for an aggregation whose ends are not both nodes.
class RelationMatrices {
public:
    /// `rows` number `graph`. All three must outlive this.
    RelationMatrices(const Problem& problem, const Graph& graph, const RelationRows& rows);

    Graph matrixOf(const Aggregation& aggregation, bool weighsSamples) const;
    FloatTable valuesOf(const Aggregation& aggregation) const;

private:
    Graph regrouping(Relation relation) const;
    /// With the aggregation's factor as the edges' weights.
    Graph edgesByRelation(const Aggregation& aggregation, bool weighsSamples) const;
    void normalize(Graph& edges, bool selfLoops) const;

    const Problem& m_problem;
    const Graph& m_graph;
    const RelationRows& m_rows;
};

} // namespace gnnscope
