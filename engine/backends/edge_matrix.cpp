#include "engine/backends/edge_matrix.h"

#include "support/errors.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gnnscope {
namespace {

std::vector<double> inverseRootDegrees(const Graph& graph)
{
    std::vector<double> factors(graph.nodeCount());
    for (NodeId node = 0; node < graph.nodeCount(); ++node) {
        double degree = 0;
        for (EdgeIndex edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
            degree += graph.weight(edge);
        }
        if (degree < 0) {
            throw InputError("the weights of the edges into a node add up to less than zero, so edge_norm cannot take "
                             "their root. Use a model that ignores weights, such as sage, or pass --unweighted");
        }
        factors[node] = degree == 0 ? 0 : 1 / std::sqrt(degree);
    }
    return factors;
}

Graph patternOf(const Graph& graph, const Aggregation& aggregation, const Graph& members)
{
    if (aggregation.relation == Relation::Members) {
        return members;
    }
    Graph matrix = aggregation.selfLoops ? withSelfLoops(graph) : graph;
    if (aggregation.relation == Relation::Neighbours) {
        return matrix;
    }
    const EdgeIndex edges = matrix.edgeCount();
    const std::size_t side = std::max<EdgeIndex>(matrix.nodeCount(), edges);
    if (aggregation.relation == Relation::Incoming) {
        std::iota(matrix.sources.begin(), matrix.sources.end(), 0);
    } else {
        if (aggregation.relation == Relation::TargetOf) {
            matrix.sources = edgesOf(matrix).targets;
        }
        matrix.offsets.resize(edges + 1);
        std::iota(matrix.offsets.begin(), matrix.offsets.end(), 0);
    }
    matrix.offsets.resize(side + 1, edges);
    return matrix;
}

} // namespace

FloatTable edgeValues(const Graph& graph, const Aggregation& aggregation, const FloatTable& edgeFeatures)
{
    if (aggregation.factor != EdgeFactor::Features) {
        Graph matrix = edgeMatrix(graph, aggregation);
        matrix.weights.resize(matrix.edgeCount(), 1);
        return {.width = 1, .values = std::move(matrix.weights)};
    }
    const Graph matrix = patternOf(graph, aggregation, {});
    FloatTable table{.width = edgeFeatures.width,
                     .values = std::vector<float>(matrix.edgeCount() * edgeFeatures.width)};
    for (EdgeIndex edge = 0; edge < matrix.edgeCount(); ++edge) {
        if (matrix.row(edge) != noRow) {
            std::ranges::copy(edgeFeatures.row(matrix.row(edge)), &table.values[edge * table.width]);
        }
    }
    return table;
}

std::vector<NodeId> edgePositions(const Graph& graph, std::span<const NodeId> order, bool selfLoops)
{
    Graph numbered = selfLoops ? withSelfLoops(graph) : graph;
    numbered.rows.resize(numbered.edgeCount());
    std::iota(numbered.rows.begin(), numbered.rows.end(), 0);
    return inverted(reordered(numbered, order).rows);
}

Graph edgeMatrix(const Graph& graph, const Aggregation& aggregation, const Graph& members)
{
    Graph matrix = patternOf(graph, aggregation, members);
    matrix.rows = {};
    if (aggregation.factor == EdgeFactor::One) {
        matrix.weights.clear();
    }
    const bool normalized = aggregation.factor == EdgeFactor::Norm;
    const bool averaged = aggregation.reduction == Reduction::Mean;
    if (!normalized && !averaged) {
        return matrix;
    }
    const std::vector<double> factors =
        normalized ? inverseRootDegrees(matrix) : std::vector<double>(matrix.nodeCount(), 1);
    matrix.weights.resize(matrix.edgeCount(), 1);
    for (NodeId target = 0; target < matrix.nodeCount(); ++target) {
        const double divisor = averaged ? static_cast<double>(matrix.inDegree(target)) : 1;
        for (EdgeIndex edge = matrix.offsets[target]; edge < matrix.offsets[target + 1]; ++edge) {
            matrix.weights[edge] =
                static_cast<float>(matrix.weights[edge] * factors[matrix.sources[edge]] * factors[target] / divisor);
        }
    }
    return matrix;
}

} // namespace gnnscope
