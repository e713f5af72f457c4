// Each kernel against plain float64 loops, on every instruction set of this machine.
#include "engine/kernels/cpu/aggregate.h"
#include "engine/kernels/cpu/attention.h"
#include "engine/kernels/cpu/cpu_kernels.h"
#include "engine/kernels/cpu/dense.h"
#include "engine/kernels/cpu/max_backward.h"
#include "engine/kernels/cpu/plain_loops.h"
#include "engine/kernels/cpu/pointwise.h"
#include "engine/kernels/cpu/tasks.h"
#include "engine/kernels/cpu/training.h"
#include "profiling/cache_simulator.h"
#include "profiling/span_recorder.h"
#include "tests/support/graphs.h"
#include "tests/support/one_formula.h"
#include "tests/support/testing.h"

#include <cmath>
#include <set>
#include <thread>

namespace gnnscope {
namespace {

using Exact = std::vector<double>;

/// A matrix between two margins of NaN, which show any read or write beyond it.
class Numbers {
public:
    Numbers(std::int64_t rows, std::int64_t columns)
        : m_rows(rows), m_columns(columns), m_all((rows * columns) + (2 * margin), NAN)
    {
    }
    Numbers(std::int64_t rows, std::int64_t columns, Random& random) : Numbers(rows, columns)
    {
        std::ranges::copy(randomNumbers(random, rows * columns), data());
    }

    float* data() { return &m_all[margin]; }
    float& operator[](std::int64_t index) { return data()[index]; }
    float& at(std::int64_t row, std::int64_t column) { return data()[(row * m_columns) + column]; }
    ConstMatrix in() { return {data(), m_rows, m_columns}; }
    Matrix out() { return {data(), m_rows, m_columns}; }

    bool equals(const Exact& expected, double tolerance = 2e-5, double scale = 1e-30) const
    {
        for (const double value : expected) {
            scale = std::max(scale, std::abs(value));
        }
        for (std::int64_t index = -margin; index < (m_rows * m_columns) + margin; ++index) {
            const float value = m_all[index + margin];
            const bool inside = index >= 0 && index < m_rows * m_columns;
            if (inside ? std::isnan(value) || std::abs(value - expected[index]) > tolerance * scale
                       : !std::isnan(value)) {
                return false;
            }
        }
        return true;
    }

private:
    static constexpr std::int64_t margin = 16;
    std::int64_t m_rows;
    std::int64_t m_columns;
    std::vector<float> m_all;
};

struct Trial {
    KernelContext context;
    Random random;
    NodeId rows;
    std::int64_t width;

    /// Draws an epilogue and applies it to `expected`.
    Epilogue epilogue(Numbers& bias, Numbers& addend, Exact& expected)
    {
        const Epilogue drawn{random.below(2) == 0 ? bias.data() : nullptr,
                             random.below(2) == 0 ? addend.data() : nullptr, random.below(2) == 0};
        for (std::int64_t index = 0; index < rows * width; ++index) {
            expected[index] +=
                (drawn.bias != nullptr ? bias[index % width] : 0.0) + (drawn.addend != nullptr ? addend[index] : 0.0);
            expected[index] = drawn.relu ? std::max(expected[index], 0.0) : expected[index];
        }
        return drawn;
    }
};

template <class Check>
void forEachTrial(const Check& passes)
{
    constexpr auto widths = std::to_array<std::int64_t>(
        {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 24, 31, 33, 40, 47, 56, 64, 65, 81, 100, 112, 128, 129, 263});
    for (const InstructionSet& instructions : instructionSets()) {
        for (int seed = 0; seed < 4 * std::ssize(widths); ++seed) {
            Random random(seed, "trial");
            const KernelContext context{.instructions = instructions,
                                        .threads = 1 + random.below(3),
                                        .balance = random.below(2) == 0,
                                        .prefetchLines = 16 * random.below(2)};
            const NodeId rows = seed % 4 == 0 ? seed / 4 % 8 : random.below(seed % 4 == 1 ? 1200 : 90);
            Trial trial{context, random, rows, widths.at(seed % widths.size())};
            QVERIFY2(passes(trial),
                     std::format("{}, seed {}, {} rows, width {}", instructions.name, seed, rows, trial.width).c_str());
        }
    }
}

Adjacency viewOf(const Graph& graph)
{
    return {graph.offsets.data(), graph.sources.data(), graph.weights.empty() ? nullptr : graph.weights.data()};
}

/// Calls `visit(source, target, edge)` with the positions of each column of each edge's two rows.
template <class Visit>
void forEachMessage(const EdgeList& edges, std::int64_t width, const Visit& visit)
{
    for (std::size_t edge = 0; edge < edges.sources.size(); ++edge) {
        for (std::int64_t column = 0; column < width; ++column) {
            visit((edges.sources[edge] * width) + column, (edges.targets[edge] * width) + column, edge);
        }
    }
}

} // namespace

class KernelsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theMachineHasScalarAndVectorKernels()
    {
        QCOMPARE(instructionSets().back().name, "scalar");
        std::set<std::size_t> builds;
        for (const InstructionSet& instructions : instructionSets()) {
            builds.insert(instructions.tableIndex);
        }
        QCOMPARE_GE(builds.size(), 2);
        QCOMPARE(builds.size(), instructionSets().size());
    }

    void sums()
    {
        forEachTrial([](Trial& trial) {
            const EdgeList edges = awkwardEdges(trial.random, trial.rows);
            Numbers input(trial.rows, trial.width, trial.random);
            Numbers bias(1, trial.width, trial.random);
            Numbers addend(trial.rows, trial.width, trial.random);
            Exact expected(trial.rows * trial.width);
            forEachMessage(edges, trial.width, [&](auto source, auto target, auto edge) {
                expected[target] += (edges.weights.empty() ? 1.0 : edges.weights[edge]) * input[source];
            });
            Numbers output(trial.rows, trial.width);
            aggregateSum(trial.context, viewOf(buildGraph(edges)), input.in(), trial.epilogue(bias, addend, expected),
                         output.out());
            return output.equals(expected);
        });
    }

    void thePlainLoopsAgreeWithTheTunedOnes()
    {
        forEachTrial([](Trial& trial) {
            Graph graph = buildGraph(awkwardEdges(trial.random, trial.rows));
            Numbers input(trial.rows, trial.width, trial.random);
            Numbers weights(trial.width, trial.width, trial.random);
            Numbers keys(trial.rows, 3, trial.random);
            Numbers queries(trial.rows, 3, trial.random);
            Numbers plain(trial.rows, trial.width);
            Numbers tuned(trial.rows, trial.width);
            const auto agree = [&] {
                return tuned.equals(Exact(plain.data(), plain.data() + (trial.rows * trial.width)), 1e-4);
            };

            plainSum(viewOf(graph), input.in(), plain.out());
            aggregateSum(trial.context, viewOf(graph), input.in(), {}, tuned.out());
            const bool sumsAgree = agree();

            plainProduct(input.in(), weights.in(), plain.out());
            transform(trial.context, input.in(), weights.in(), {}, tuned.out());
            const bool productsAgree = agree();

            graph.weights.clear();
            plainAttention(viewOf(graph), keys.in(), queries.in(), input.in(), plain.out());
            attend(trial.context,
                   {.how = {.score = Attention::Score::Dot, .softmax = true},
                    .graph = viewOf(graph),
                    .values = input.in(),
                    .atSource = keys.in(),
                    .atTarget = queries.in()},
                   {}, nullptr, tuned.out());
            return sumsAgree && productsAgree && agree();
        });
    }

    void aLargeOutputIsStreamed()
    {
        constexpr NodeId rows = 30'000;
        constexpr std::int64_t width = 144;
        Random random(1, "large");
        const EdgeList edges = awkwardEdges(random, rows);
        Numbers input(rows, width, random);
        Exact expected(rows * width);
        forEachMessage(edges, width, [&](auto source, auto target, auto) { expected[target] += input[source]; });
        Graph graph = buildGraph(edges);
        graph.weights.clear();
        QCOMPARE_GT(graph.edgeCount(), rows);
        Numbers column(rows, 1, random);
        Numbers weights(1, width, random);
        Exact outerProduct(rows * width);
        for (std::int64_t at = 0; at < rows * width; ++at) {
            outerProduct[at] = column[at / width] * weights[at % width];
        }
        for (const InstructionSet& instructions : instructionSets()) {
            Scratch aligned;
            const Matrix output{aligned.reserve(rows * width), rows, width};
            aggregateSum({.instructions = instructions, .threads = 2}, viewOf(graph), input.in(), {}, output);
            Numbers copy(rows, width);
            std::copy_n(output.data, rows * width, copy.data());
            QVERIFY(copy.equals(expected, 2e-6));
            transform({.instructions = instructions, .threads = 2}, column.in(), weights.in(), {}, output);
            std::copy_n(output.data, rows * width, copy.data());
            QVERIFY(copy.equals(outerProduct, 2e-6));
        }
    }

    void maximaAndTheirGradients()
    {
        forEachTrial([](Trial& trial) {
            const EdgeList edges = awkwardEdges(trial.random, trial.rows);
            Numbers input(trial.rows, trial.width, trial.random);
            // Few distinct values, so that sources tie.
            std::for_each_n(input.data(), trial.rows * trial.width,
                            [](float& value) { value = std::round(3 * value) - 1; });
            Numbers gradient(trial.rows, trial.width, trial.random);
            Exact maxima(trial.rows * trial.width, -HUGE_VAL);
            Exact ties(maxima.size());
            Exact expected(maxima.size());
            forEachMessage(edges, trial.width, [&](auto source, auto target, auto) {
                maxima[target] = std::max<double>(maxima[target], input[source]);
            });
            forEachMessage(edges, trial.width,
                           [&](auto source, auto target, auto) { ties[target] += input[source] == maxima[target]; });
            forEachMessage(edges, trial.width, [&](auto source, auto target, auto) {
                expected[source] += input[source] == maxima[target] ? gradient[target] / ties[target] : 0;
            });
            std::ranges::replace(maxima, -HUGE_VAL, 0);

            const Graph graph = buildGraph(edges);
            Numbers output(trial.rows, trial.width);
            Numbers shares = output;
            Numbers inputGradient = output;
            aggregateMax(trial.context, viewOf(graph), input.in(), output.out());
            maxBackward(trial.context, viewOf(graph), viewOf(transposed(graph)), input.in(), output.in(), gradient.in(),
                        shares.out(), inputGradient.out());
            return output.equals(maxima, 0) && inputGradient.equals(expected);
        });
    }

    void transformsAndTheirGradients()
    {
        forEachTrial([](Trial& trial) {
            // Long rows take shorter blocks.
            const bool isLong = trial.rows < 90 && trial.width < 20;
            const std::int64_t depth = 1 + trial.random.below(isLong ? 1500 : 70);
            Numbers input(trial.rows, depth, trial.random);
            Numbers weights(depth, trial.width, trial.random);
            Numbers bias(1, trial.width, trial.random);
            Numbers gradient(trial.rows, trial.width, trial.random);
            Exact product(trial.rows * trial.width);
            Exact ofInput(trial.rows * depth);
            Exact ofWeights(depth * trial.width);
            for (std::int64_t row = 0; row < trial.rows; ++row) {
                for (std::int64_t step = 0; step < depth; ++step) {
                    for (std::int64_t column = 0; column < trial.width; ++column) {
                        product[(row * trial.width) + column] += double{input.at(row, step)} * weights.at(step, column);
                        ofInput[(row * depth) + step] += double{gradient.at(row, column)} * weights.at(step, column);
                        ofWeights[(step * trial.width) + column] +=
                            double{input.at(row, step)} * gradient.at(row, column);
                    }
                }
            }
            Numbers output(trial.rows, trial.width);
            Numbers inputGradient(trial.rows, depth);
            Numbers weightsGradient(depth, trial.width);
            transform(trial.context, input.in(), weights.in(), trial.epilogue(bias, gradient, product), output.out());
            transformBackward(trial.context, gradient.in(), weights.in(), inputGradient.out());
            weightGradient(trial.context, input.in(), gradient.in(), weightsGradient.out());
            return output.equals(product) && inputGradient.equals(ofInput) && weightsGradient.equals(ofWeights);
        });
    }

    void productsOfBfloat16Rows()
    {
        forEachTrial([](Trial& trial) {
            // The narrow side is float32, and so may be odd.
            const std::int64_t narrow = trial.width;
            const std::int64_t even = 2L * (1 + trial.random.below(50));
            Numbers halves(trial.rows, even / 2);
            Numbers wide(trial.rows, even, trial.random);
            Numbers other(trial.rows, narrow, trial.random);
            Numbers weights(even, narrow, trial.random);
            const ConstMatrix rounded{halves.data(), trial.rows, even, NumberFormat::Bfloat16};
            const Matrix roundedOut{halves.data(), trial.rows, even, NumberFormat::Bfloat16};
            pointwise(trial.context, wide.in(), {}, roundedOut);
            Exact product(trial.rows * narrow);
            Exact ofInput(trial.rows * even);
            Exact ofWeights(even * narrow);
            for (std::int64_t row = 0; row < trial.rows; ++row) {
                for (std::int64_t step = 0; step < even; ++step) {
                    for (std::int64_t column = 0; column < narrow; ++column) {
                        product[(row * narrow) + column] += double{wide.at(row, step)} * weights.at(step, column);
                        ofInput[(row * even) + step] += double{other.at(row, column)} * weights.at(step, column);
                        ofWeights[(step * narrow) + column] += double{wide.at(row, step)} * other.at(row, column);
                    }
                }
            }
            Numbers output(trial.rows, narrow);
            Numbers weightsGradient(even, narrow);
            transform(trial.context, rounded, weights.in(), {}, output.out());
            weightGradient(trial.context, rounded, other.in(), weightsGradient.out());
            transformBackward(trial.context, other.in(), weights.in(), roundedOut);
            pointwise(trial.context, rounded, {}, wide.out());
            return output.equals(product, 0.015, 1) && weightsGradient.equals(ofWeights, 0.015, 1) &&
                   wide.equals(ofInput, 0.015, 1);
        });
    }

    void epiloguesAndTheirGradients()
    {
        forEachTrial([](Trial& trial) {
            Numbers input(trial.rows, trial.width, trial.random);
            Numbers bias(1, trial.width, trial.random);
            Numbers gradient(trial.rows, trial.width, trial.random);
            Exact expected(input.data(), input.data() + (trial.rows * trial.width));
            const Epilogue epilogue = trial.epilogue(bias, gradient, expected);
            Numbers output(trial.rows, trial.width);
            pointwise(trial.context, input.in(), epilogue, output.out());

            Exact passed(expected.size());
            Exact sums(trial.width);
            for (std::int64_t index = 0; index < std::ssize(expected); ++index) {
                passed[index] = !epilogue.relu || output[index] > 0 ? gradient[index] : 0;
                sums[index % trial.width] += passed[index];
            }
            Numbers masked(trial.rows, trial.width);
            Numbers biasGradient(1, trial.width);
            epilogueBackward(trial.context, gradient.in(), epilogue.relu ? output.data() : nullptr, masked.data(),
                             biasGradient.data());
            return output.equals(expected) && biasGradient.equals(sums) && (!epilogue.relu || masked.equals(passed));
        });
    }

    void dropoutDependsOnPositionAndSeedAlone()
    {
        forEachTrial([](Trial& trial) {
            Numbers input(trial.rows, trial.width, trial.random);
            Numbers output(trial.rows, trial.width);
            const auto seed = static_cast<std::uint32_t>(trial.random.next());
            CpuKernels kernels(trial.context);
            runFormula(kernels, {.kind = Primitive::Dropout, .dropRate = 0.25}, {input.in()}, output.out(), seed);
            Exact expected(trial.rows * trial.width);
            for (std::uint32_t index = 0; index < expected.size(); ++index) {
                std::uint32_t bits = (index * 0x9e3779b9U) ^ seed;
                bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
                expected[index] = (bits ^ (bits >> 13)) * 0xc2b2ae35U < 1U << 30 ? 0 : input[index] / 0.75;
            }
            const auto count = static_cast<double>(expected.size());
            const auto dropped = static_cast<double>(std::ranges::count(expected, 0.0));
            return output.equals(expected) && std::abs(dropped - (count / 4)) <= 2 * std::sqrt(count);
        });
    }

    void crossEntropyAndItsGradient()
    {
        forEachTrial([](Trial& trial) {
            Numbers scores(trial.rows, trial.width, trial.random);
            const float spread = trial.random.below(2) == 0 ? 3 : 300;
            std::for_each_n(scores.data(), trial.rows * trial.width, [&](float& score) { score *= spread; });
            std::vector<int> targets(trial.rows);
            std::ranges::generate(targets, [&] {
                return trial.random.below(3) == 0 ? -1 : trial.random.below(static_cast<int>(trial.width));
            });
            const std::int64_t count = trial.rows - std::ranges::count(targets, -1);
            double loss = 0;
            Exact expected(trial.rows * trial.width);
            for (std::int64_t row = 0; row < trial.rows; ++row) {
                double sum = 0;
                std::for_each_n(&scores.at(row, 0), trial.width, [&](double score) { sum += std::exp(score); });
                for (std::int64_t column = 0; targets[row] >= 0 && column < trial.width; ++column) {
                    const double chance = std::exp(double{scores.at(row, column)}) / sum;
                    expected[(row * trial.width) + column] =
                        (chance - (column == targets[row] ? 1 : 0)) / static_cast<double>(count);
                    loss -= column == targets[row] ? std::log(chance) / static_cast<double>(count) : 0;
                }
            }
            Numbers gradient(trial.rows, trial.width);
            const double computed = crossEntropy(trial.context, scores.in(), targets.data(), count, gradient.out());
            return std::abs(computed - loss) < 1e-5 * (1 + loss) &&
                   gradient.equals(expected, 2e-5, 1 / static_cast<double>(count + 1));
        });
    }

    void adam()
    {
        forEachTrial([](Trial& trial) {
            const std::int64_t count = trial.rows * trial.width;
            Numbers values(1, count, trial.random);
            std::vector<float> mean(count);
            std::vector<float> square(count);
            Exact expected(values.data(), values.data() + count);
            Exact exactMean(count);
            Exact exactSquare(count);
            for (int step = 1; step <= 3; ++step) {
                const std::vector<float> gradient = randomNumbers(trial.random, count);
                adamStep(trial.context, {0.01, 5e-4}, {values.data(), mean.data(), square.data(), count},
                         gradient.data(), step);
                for (std::int64_t index = 0; index < count; ++index) {
                    const double slope = gradient[index] + (5e-4 * expected[index]);
                    exactMean[index] = (0.9 * exactMean[index]) + (0.1 * slope);
                    exactSquare[index] = (0.999 * exactSquare[index]) + (0.001 * slope * slope);
                    expected[index] -= 0.01 * exactMean[index] / (1 - std::pow(0.9, step)) /
                                       (std::sqrt(exactSquare[index] / (1 - std::pow(0.999, step))) + 1e-8);
                }
            }
            return values.equals(expected);
        });
    }

    void twoThreadsReallyRun()
    {
        std::array<std::thread::id, 2> threads;
        SpanRecorder spans(2);
        spans.beginOperator(0);
        runTasks({.threads = 2, .spans = &spans}, {0, 1, 2},
                 [&](const TaskRange& range) { threads.at(range.task) = std::this_thread::get_id(); });
        QVERIFY(threads[0] != threads[1]);
        QCOMPARE(spans.finish().back().row, 1);
    }

    void balanceSplitsByEdges()
    {
        // The first tenth of the rows has all the edges.
        Graph graph;
        for (EdgeIndex row = 1; row <= 10'000; ++row) {
            graph.offsets.push_back(1000 * std::min<EdgeIndex>(row, 1000));
        }
        QCOMPARE(splitGraph({.threads = 2}, viewOf(graph), 10'000, 64), (TaskBounds{0, 5000, 10'000}));
        const TaskBounds bounds = splitGraph({.threads = 2, .balance = true}, viewOf(graph), 10'000, 64);
        QCOMPARE(bounds.back(), 10'000);
        QCOMPARE(bounds[bounds.size() / 2], 518);
    }

    void theSimulatorSeesEachLineOfAnAggregation()
    {
        // Both edges read the same one-line row. There is also a line each of offsets (read by all three rows) and of
        // sources (read by two), and three of output.
        alignas(64) const std::array<EdgeIndex, 4> offsets{0, 0, 1, 2};
        alignas(64) const std::array<NodeId, 2> sources{0, 0};
        alignas(64) const std::array<float, 48> input{};
        alignas(64) std::array<float, 48> output{};
        CacheSimulator simulator({{.bytes = 32 << 10, .lineBytes = 64, .ways = 8}}, 1, 1);
        CacheCounts counts;
        simulator.countInto(counts, nullptr);
        aggregateSum({.simulator = &simulator}, {offsets.data(), sources.data()}, {input.data(), 3, 16}, {},
                     {output.data(), 3, 16});
        QCOMPARE(counts.reached[0], 2 + 3 + 2 + 3);
        QCOMPARE(counts.reached[1], 1 + 1 + 1 + 3);
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::KernelsTest)
#include "kernels_test.moc"
