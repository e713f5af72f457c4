#include "engine/backends/edge_matrix.h"

#include "support/errors.h"

#include <cmath>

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

} // namespace

Graph edgeMatrix(const Graph& graph, const Aggregation& aggregation)
{
    Graph matrix = aggregation.selfLoops ? withSelfLoops(graph) : graph;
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
