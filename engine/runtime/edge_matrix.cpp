#include "engine/runtime/edge_matrix.h"

#include "support/errors.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace gnnscope {
namespace {

std::vector<double> inverseRoots(std::vector<double> degrees)
{
    std::ranges::transform(degrees, degrees.begin(), inverseRootOf);
    return degrees;
}

Graph patternOf(const Graph& graph, const Aggregation& aggregation, const Sampling& sampling, const Graph& members)
{
    if (aggregation.relation == Relation::Members) {
        return members;
    }
    if (aggregation.relation == Relation::GraphOf) {
        return transposed(members);
    }
    Graph matrix = aggregation.selfLoops ? withSelfLoops(graph, sampling.targets) : graph;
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

double inverseRootOf(double degree)
{
    if (degree < 0) {
        throw InputError("the weights of the edges into a node add up to less than zero, so edge_norm cannot take "
                         "their root. Use a model that ignores weights, such as sage, or pass --unweighted");
    }
    return degree == 0 ? 0 : 1 / std::sqrt(degree);
}

FloatTable edgeValues(const Graph& graph, const Aggregation& aggregation, const Dataset& dataset)
{
    const FloatTable& edgeFeatures = dataset.edgeFeatures;
    if (aggregation.factor != EdgeFactor::Features) {
        Graph matrix = edgeMatrix(graph, aggregation, dataset.sampling);
        matrix.weights.resize(matrix.edgeCount(), 1);
        return {.width = 1, .values = std::move(matrix.weights)};
    }
    const Graph matrix = patternOf(graph, aggregation, dataset.sampling, {});
    FloatTable table{.width = edgeFeatures.width,
                     .values = std::vector<float>(matrix.edgeCount() * edgeFeatures.width)};
    for (EdgeIndex edge = 0; edge < matrix.edgeCount(); ++edge) {
        if (matrix.row(edge) != noRow) {
            std::ranges::copy(edgeFeatures.row(matrix.row(edge)), table.values.begin() + (edge * table.width));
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

Graph edgeMatrix(const Graph& graph, const Aggregation& aggregation, const Sampling& sampling, const Graph& members,
                 bool weighsSamples)
{
    Graph matrix = patternOf(graph, aggregation, sampling, members);
    const std::vector<EdgeRow> rows = std::exchange(matrix.rows, {});
    if (aggregation.factor == EdgeFactor::One) {
        matrix.weights.clear();
    }
    const bool normalized = aggregation.factor == EdgeFactor::Norm;
    const bool averaged = aggregation.reduction == Reduction::Mean;
    const bool sampled = weighsSamples && !sampling.multiplicities.empty();
    if (!normalized && !averaged && !sampled) {
        return matrix;
    }
    const std::vector<double>& ofWhole = sampling.degrees.at(aggregation.selfLoops ? 1 : 0);
    const std::vector<double> factors =
        normalized ? inverseRoots(ofWhole.empty() ? weightedDegrees(matrix) : ofWhole) : std::vector<double>();
    matrix.weights.resize(matrix.edgeCount(), 1);
    for (NodeId target = 0; target < std::min(matrix.nodeCount(), sampling.targets); ++target) {
        const double ofTarget =
            (normalized ? factors[target] : 1) / (averaged ? static_cast<double>(matrix.inDegree(target)) : 1);
        for (EdgeIndex edge = matrix.offsets[target]; edge < matrix.offsets[target + 1]; ++edge) {
            matrix.weights[edge] =
                static_cast<float>(matrix.weights[edge] * ofTarget * (normalized ? factors[matrix.sources[edge]] : 1) *
                                   (sampled && rows[edge] != noRow ? sampling.multiplicities[rows[edge]] : 1));
        }
    }
    return matrix;
}

} // namespace gnnscope
