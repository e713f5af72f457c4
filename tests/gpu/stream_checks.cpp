// The kernels of temporal models.
#include "tests/gpu/kernel_checks.h"

#include <algorithm>

namespace gnnscope {
namespace {

/// Each edge's row is its source's, then its age encoded, and then a 1.
struct FoldedCase {
    explicit FoldedCase(Trial& given)
        : trial(given),
          each(trial.width / trial.heads),
          depth(each + timeWidth),
          padded((depth + 16) / 16 * 16),
          ages(trial.graph.edgeCount()),
          rows(trial.numbers(trial.nodes, each)),
          frequencies(trial.numbers(1, timeWidth)),
          phases(trial.numbers(1, timeWidth)),
          queries(trial.numbers(std::int64_t{trial.heads} * trial.nodes, padded)),
          arriving(trial.numbers(queries.onDevice.rows, padded))
    {
        std::ranges::generate(ages, [&] { return trial.random.below(30'000'000); });
        inputs = {.offsets = trial.adjacency.offsets,
                  .targets = trial.nodes,
                  .mostEdges = trial.graph.edgeCount(),
                  .parts = {{{rows.onDevice.data, trial.adjacency.sources, each, 0}}},
                  .ages = trial.put(ages),
                  .encoder = {frequencies.onDevice.data, phases.onDevice.data, timeWidth},
                  .timeColumn = each,
                  .depth = depth,
                  .heads = trial.heads,
                  .scale = 0.5,
                  .slope = 0.25,
                  .queries = queries.onDevice};
    }

    double angle(EdgeIndex edge, int column) const
    {
        return (frequencies.at(0, column) * ages[edge]) + phases.at(0, column);
    }

    double number(EdgeIndex edge, int column) const
    {
        if (column >= depth) {
            return column == depth ? 1 : 0;
        }
        return column < each ? rows.at(trial.graph.sources[edge], column) : std::cos(angle(edge, column - each));
    }

    double dot(EdgeIndex edge, const Numbers& with, int row) const
    {
        double sum = 0;
        for (int column = 0; column <= depth; ++column) {
            sum += number(edge, column) * with.at(row, column);
        }
        return sum;
    }

    /// For a row of the queries, and each edge into its target: the edge's share, and the gradient of its dot product.
    std::vector<std::pair<double, double>> weighEdges(int row) const
    {
        const int target = row % trial.nodes;
        const auto slope = [&](EdgeIndex edge) { return dot(edge, queries, row) > 0 ? 0.5 : 0.125; };
        const auto power = [&](EdgeIndex edge, NodeId) { return std::exp(slope(edge) * dot(edge, queries, row)); };
        const double total = trial.sumOver(target, power);
        const double mean = trial.sumOver(target, [&](EdgeIndex edge, NodeId) {
            return power(edge, 0) * dot(edge, arriving, row);
        }) / total;
        std::vector<std::pair<double, double>> weights(trial.graph.inDegree(target));
        std::ranges::generate(weights, [&, edge = trial.graph.offsets[target] - 1]() mutable {
            const double share = power(++edge, 0) / total;
            return std::pair(share, share * (dot(edge, arriving, row) - mean) * slope(edge));
        });
        return weights;
    }

    static constexpr int timeWidth = 5;
    Trial& trial;
    int each;
    int depth;
    int padded;
    std::vector<double> ages;
    Numbers rows;
    Numbers frequencies;
    Numbers phases;
    Numbers queries;
    Numbers arriving;
    FoldedAttention inputs;
};

} // namespace

void checkStreams(Trial& trial)
{
    const FoldedCase given(trial);
    const Graph& graph = trial.graph;
    const Matrix encoded = trial.matrix(graph.edgeCount(), FoldedCase::timeWidth);
    trial.gpu.encodeTimes(given.inputs.ages, given.inputs.encoder, encoded);
    trial.expect("a time encoding", encoded, [&](int edge, int column) { return std::cos(given.angle(edge, column)); });

    std::vector<std::vector<std::pair<double, double>>> weights(given.queries.onDevice.rows);
    std::ranges::generate(weights, [&, row = 0]() mutable { return given.weighEdges(row++); });
    const auto weightOf = [&](int row, EdgeIndex edge) {
        return weights[row][edge - graph.offsets[row % trial.nodes]];
    };
    const Matrix mixed = trial.matrix(given.queries.onDevice.rows, given.padded);
    trial.gpu.attendFolded(given.inputs, mixed);
    trial.expect("folded attention", mixed, [&](int row, int column) {
        return trial.sumOver(row % trial.nodes, [&](EdgeIndex edge, NodeId) {
            return weightOf(row, edge).first * given.number(edge, column);
        });
    });

    const Matrix ofEdges = trial.matrix(graph.edgeCount(), given.each);
    const FoldedGradients found{
        mixed, {ofEdges.data}, trial.matrix(trial.nodes, std::int64_t{2} * FoldedCase::timeWidth)};
    trial.gpu.attendFoldedBackward(given.inputs, given.arriving.onDevice, found);
    trial.expect(
        "the queries' gradient", found.queries,
        [&](int row, int column) {
            return trial.sumOver(row % trial.nodes, [&](EdgeIndex edge, NodeId) {
                return weightOf(row, edge).second * given.number(edge, column);
            });
        },
        1e-3);
    const auto ofNumber = [&](EdgeIndex edge, int column) {
        double sum = 0;
        for (auto row = static_cast<int>(std::ranges::upper_bound(graph.offsets, edge) - graph.offsets.begin()) - 1;
             row < std::ssize(weights); row += trial.nodes) {
            const auto [share, ofDot] = weightOf(row, edge);
            sum += (share * given.arriving.at(row, column)) + (ofDot * given.queries.at(row, column));
        }
        return sum;
    };
    trial.expect("the edges' gradient", ofEdges, ofNumber, 1e-3);
    trial.expect(
        "the encoder's gradient", found.encoder,
        [&](int target, int column) {
            const int own = column % FoldedCase::timeWidth;
            return trial.sumOver(target, [&](EdgeIndex edge, NodeId) {
                return -ofNumber(edge, given.each + own) * std::sin(given.angle(edge, own)) *
                       (own == column ? given.ages[edge] : 1);
            });
        },
        1e-3);
}

} // namespace gnnscope
