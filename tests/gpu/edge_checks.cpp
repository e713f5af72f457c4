// The kernels that follow edges.
#include "tests/gpu/kernel_checks.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

using Score = Attention::Score;

struct AttentionCase {
    Attention how;
    Dropout dropout;
    Numbers values;
    Numbers atSource;
    Numbers atTarget;
    Numbers learned;

    double score(EdgeIndex edge, NodeId source, int target, int head) const
    {
        const auto leaky = [&](double value) { return value > 0 ? value : how.scale * value; };
        if (how.score == Score::Given || how.score == Score::Additive) {
            return how.score == Score::Given ? atSource.at(edge, head)
                                             : leaky(atSource.at(source, head) + atTarget.at(target, head));
        }
        const std::int64_t each = atSource.onDevice.columns / how.heads;
        double sum = 0;
        for (std::int64_t column = head * each; column < (head + 1) * each; ++column) {
            sum += how.score == Score::Dot
                       ? how.scale * atSource.at(source, column) * atTarget.at(target, column)
                       : learned.values[column] * leaky(atSource.at(source, column) + atTarget.at(target, column));
        }
        return sum;
    }

    std::vector<double> output(const Trial& trial) const
    {
        const int each = trial.width / how.heads;
        std::vector<double> result(static_cast<std::size_t>(trial.nodes) * trial.width);
        for (int item = 0; item < trial.nodes * how.heads; ++item) {
            const int row = item / how.heads;
            const int head = item % how.heads;
            const auto weight = [&](EdgeIndex edge, NodeId source) {
                return how.softmax ? std::exp(score(edge, source, row, head)) : score(edge, source, row, head);
            };
            const double divisor = how.softmax ? trial.sumOver(row, weight) : 1;
            for (EdgeIndex edge = trial.graph.offsets[row]; edge < trial.graph.offsets[row + 1]; ++edge) {
                const NodeId source = trial.graph.sources[edge];
                const double share = weight(edge, source) / divisor * dropout.factorAt((edge * how.heads) + head);
                for (int column = head * each; column < (head + 1) * each; ++column) {
                    result[(row * trial.width) + column] += share * values.at(source, column);
                }
            }
        }
        return result;
    }
};

/// Along a random direction, the gradient must give the slope that float64 finds by differences.
void checkGradient(Trial& trial, const std::string& what, AttentionCase& attention, Numbers AttentionCase::* operand,
                   Matrix actual, const Numbers& arriving)
{
    constexpr double step = 1e-8;
    const std::vector<float> gradient = trial.get(actual);
    const std::vector<double> before = (attention.*operand).values;
    const std::vector<double> base = attention.output(trial);
    double slope = 0;
    double length = 1e-4;
    for (std::size_t place = 0; place < gradient.size(); ++place) {
        const double direction = trial.random.within(1);
        (attention.*operand).values[place] += step * direction;
        slope += direction * gradient[place];
        length += gradient[place] * gradient[place];
    }
    const std::vector<double> moved = attention.output(trial);
    (attention.*operand).values = before;
    double expected = 0;
    for (std::size_t place = 0; place < base.size(); ++place) {
        expected += (moved[place] - base[place]) / step * arriving.values[place];
    }
    trial.expect(what, slope, expected, 2e-3 * std::sqrt(length));
}

void checkOneAttention(Trial& trial, Score score)
{
    const EdgeIndex edges = trial.graph.edgeCount();
    const bool takesDots = score == Score::Mixed || score == Score::Dot;
    const int scoreWidth = trial.heads * (takesDots ? 2 + (2 * trial.random.below(6)) : 1);
    const double dropRate = 0.25 * trial.random.below(2);
    AttentionCase attention{{score, trial.heads, 0.25, trial.random.below(4) > 0},
                            {dropRate, 7},
                            trial.numbers(trial.nodes, trial.width),
                            trial.numbers(score == Score::Given ? edges : trial.nodes, scoreWidth),
                            trial.numbers(trial.nodes, scoreWidth),
                            trial.numbers(1, scoreWidth)};
    const AttentionInputs inputs{attention.how,
                                 trial.adjacency,
                                 attention.values.onDevice,
                                 attention.atSource.onDevice,
                                 attention.atTarget.onDevice,
                                 attention.learned.onDevice.data,
                                 dropRate,
                                 7,
                                 edges};
    const std::string name = std::format("attention of kind {}", static_cast<int>(score));
    const std::vector<double> expected = attention.output(trial);
    auto* shares = trial.room<float>(edges * trial.heads);
    for (float* kept : {static_cast<float*>(nullptr), shares}) {
        const Matrix output = trial.matrix(trial.nodes, trial.width);
        trial.gpu.attend(inputs, {}, kept, output);
        trial.expect(name, output, [&](int row, int column) { return expected[(row * trial.width) + column]; });
    }

    EdgeList list = edgesOf(trial.graph);
    list.numberRows();
    list.sources.swap(list.targets);
    const Graph outgoing = buildGraph(list);
    const Numbers arriving = trial.numbers(trial.nodes, trial.width);
    const Matrix ofEdges = trial.matrix(edges, trial.heads);
    const Matrix ofLearned = trial.matrix(1, scoreWidth);
    const AttentionGradients result{ofEdges.data, trial.matrix(trial.nodes, trial.width),
                                    score == Score::Given ? ofEdges : trial.matrix(trial.nodes, scoreWidth),
                                    trial.matrix(trial.nodes, scoreWidth), ofLearned.data};
    trial.gpu.attendBackward(inputs, shares, arriving.onDevice, trial.put(outgoing, trial.splitsHubs),
                             trial.put(outgoing.rows), result);
    checkGradient(trial, name + ", values", attention, &AttentionCase::values, result.values, arriving);
    checkGradient(trial, name + ", sources", attention, &AttentionCase::atSource, result.atSource, arriving);
    if (score != Score::Given) {
        checkGradient(trial, name + ", targets", attention, &AttentionCase::atTarget, result.atTarget, arriving);
    }
    if (score == Score::Mixed) {
        checkGradient(trial, name + ", learned", attention, &AttentionCase::learned, ofLearned, arriving);
    }
}

} // namespace

void checkSums(Trial& trial)
{
    const Numbers input = trial.numbers(trial.nodes, trial.width);
    const Numbers bias = trial.numbers(1, trial.width);
    const Numbers addend = trial.numbers(trial.nodes, trial.width);
    const Epilogue epilogue{bias.onDevice.data, addend.onDevice.data, true};
    const auto sum = [&](int row, int column) {
        return trial.sumOver(
            row, [&](EdgeIndex edge, NodeId source) { return trial.graph.weight(edge) * input.at(source, column); });
    };
    const auto finished = [&](int row, int column) {
        return std::max(0.0, sum(row, column) + bias.at(0, column) + addend.at(row, column));
    };
    Matrix output = trial.matrix(trial.nodes, trial.width);
    trial.gpu.aggregateSum(trial.adjacency, input.onDevice, epilogue, output);
    trial.expect("the sum", output, finished);

    for (const bool tuned : {false, true}) {
        const Tiles tiles =
            reshapeIntoTiles(trial.graph, tuned ? clusterRows(trial.graph) : trial.random.permutation(trial.nodes));
        output = trial.matrix(trial.nodes, trial.width);
        trial.gpu.aggregateTiles(trial.put(tiles, tuned, tuned), input.onDevice, epilogue, output);
        trial.expect("the sum of tiles", output, finished, 4e-3);
    }

    const std::unique_ptr<LibrarySum> library = trial.librarySum(trial.graph);
    for (int call = 0; call < 2; ++call) {
        output = trial.matrix(trial.nodes, trial.width);
        library->run(input.onDevice, output);
        trial.expect("cuSPARSE's sum", output, sum);
    }
}

void checkMaxima(Trial& trial)
{
    const Numbers input = trial.numbers(trial.nodes, trial.width, -3, 1);
    const Numbers arriving = trial.numbers(trial.nodes, trial.width);
    std::vector<double> largest(input.values.size());
    std::vector<double> gradient(input.values.size());
    for (int place = 0; place < std::ssize(largest); ++place) {
        const std::span<const NodeId> sources = trial.graph.sourcesOf(place / trial.width);
        const auto valueOf = [&](NodeId source) { return input.at(source, place % trial.width); };
        largest[place] = sources.empty() ? 0 : valueOf(std::ranges::max(sources, {}, valueOf));
        const auto ties = static_cast<double>(std::ranges::count(sources, largest[place], valueOf));
        for (const NodeId source : sources) {
            gradient[(source * trial.width) + (place % trial.width)] +=
                valueOf(source) == largest[place] ? arriving.values[place] / ties : 0;
        }
    }
    const Matrix maxima = trial.matrix(trial.nodes, trial.width);
    const Matrix result = trial.matrix(trial.nodes, trial.width);
    trial.gpu.aggregateMax(trial.adjacency, input.onDevice, maxima);
    trial.gpu.maxBackward(trial.adjacency, trial.put(transposed(trial.graph), trial.splitsHubs), input.onDevice,
                          {maxima.data, maxima.rows, maxima.columns}, arriving.onDevice,
                          trial.matrix(trial.nodes, trial.width), result);
    trial.expect("the maximum", maxima, [&](int row, int column) { return largest[(row * trial.width) + column]; }, 0);
    trial.expect("its gradient", result, [&](int row, int column) { return gradient[(row * trial.width) + column]; });
}

void checkAttention(Trial& trial)
{
    for (const Score score : {Score::Given, Score::Additive, Score::Mixed, Score::Dot}) {
        checkOneAttention(trial, score);
    }
}

void checkEdgeNumbers(Trial& trial)
{
    const EdgeIndex edges = trial.graph.edgeCount();
    const EdgeList ends = edgesOf(trial.graph);
    // Their powers would overflow float32.
    const Numbers scores = trial.numbers(edges, trial.heads, 95, 100);
    const Numbers arriving = trial.numbers(edges, trial.heads);
    const auto sums = [&](const std::function<double(EdgeIndex, int)>& term) {
        std::vector<double> byTarget(static_cast<std::size_t>(trial.nodes) * trial.heads);
        for (int place = 0; place < edges * trial.heads; ++place) {
            byTarget[(ends.targets[place / trial.heads] * trial.heads) + (place % trial.heads)] +=
                term(place / trial.heads, place % trial.heads);
        }
        return [&, byTarget](EdgeIndex edge, int head) { return byTarget[(ends.targets[edge] * trial.heads) + head]; };
    };
    const auto powers = sums([&](EdgeIndex edge, int head) { return std::exp(scores.at(edge, head)); });
    const auto share = [&](EdgeIndex edge, int head) { return std::exp(scores.at(edge, head)) / powers(edge, head); };
    const auto mean = sums([&](EdgeIndex edge, int head) { return share(edge, head) * arriving.at(edge, head); });
    const Matrix shares = trial.matrix(edges, trial.heads);
    const Matrix result = trial.matrix(edges, trial.heads);
    trial.gpu.edgeSoftmax(trial.adjacency, trial.nodes, scores.onDevice, shares);
    trial.gpu.edgeSoftmaxBackward(trial.adjacency, trial.nodes, {shares.data, edges, trial.heads}, arriving.onDevice,
                                  result);
    trial.expect("the softmax", shares, share);
    trial.expect("its gradient", result,
                 [&](int edge, int head) { return share(edge, head) * (arriving.at(edge, head) - mean(edge, head)); });

    const Numbers rows = trial.numbers(trial.nodes, trial.width);
    const Matrix dots = trial.matrix(edges, 1);
    trial.gpu.edgeDots(trial.adjacency, rows.onDevice, dots.data);
    trial.expect("the dot products", dots, [&](int edge, int) {
        const auto rowOf = [&](std::int64_t node) { return rows.values.begin() + (node * trial.width); };
        return std::inner_product(rowOf(ends.sources[edge]), rowOf(ends.sources[edge] + 1), rowOf(ends.targets[edge]),
                                  0.0);
    });
}

} // namespace gnnscope
