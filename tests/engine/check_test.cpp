// The check passes what float32 allows, and no more.
#include "engine/graph/generators.h"
#include "engine/reference/checked_rows.h"
#include "tests/support/streams.h"
#include "tests/support/timed_pass.h"

#include <numeric>

namespace gnnscope {
namespace {

constexpr std::array everyBackend{"cpu", "cpu-plain", "torch-scatter", "torch-sparse"};
constexpr std::array bothExtents{Checker::mostEdgesCheckedWhole, EdgeIndex{-1}};

/// Chains of twenty atoms of four kinds, so that many rows are equal.
Dataset molecules(int count)
{
    constexpr int atoms = 20;
    Random random(0, "molecules");
    EdgeList edges{.nodes = count * atoms};
    Dataset dataset{.features = {3, {}}};
    dataset.graphs = count;
    for (NodeId node = 0; node < edges.nodes; ++node) {
        const auto kind = static_cast<float>(random.below(4));
        dataset.features.values.insert(dataset.features.values.end(), {5 + kind, 4, kind * kind});
        dataset.graphOf.push_back(node / atoms);
        if (node % atoms > 0) {
            edges.add(node, node - 1);
            edges.add(node - 1, node);
        }
    }
    dataset.graph = buildGraph(edges);
    dataset.graphLabels.classes = 2;
    std::generate_n(std::back_inserter(dataset.graphLabels.values), count, [&] { return random.below(2); });
    return dataset;
}

Problem biasBeforeBatchNorm()
{
    return problemOf(molecules(40),
                     {.text = "model m():\n h = x\n repeat 3:\n  h = relu(batch_norm(gin_conv(h, 32)))\n"
                              " return linear(h, classes)"},
                     {.task = "train"});
}

Problem attentionOnUnscaledFeatures()
{
    Random random(1, "unscaled");
    Dataset dataset{.graph = buildGraph(awkwardEdges(random, 12)), .features = {3, randomNumbers(random, 36)}};
    std::ranges::for_each(dataset.features.values, [](float& value) { value = 1000 + (10 * value); });
    return problemOf(std::move(dataset), openModel("gat"), {.task = "train"}, {.classes = 3});
}

std::vector<Problem> cancellingProblems()
{
    return {biasBeforeBatchNorm(), attentionOnUnscaledFeatures(),
            problemOf(molecules(40), openModel("gatv2"), {.settings = {{"hidden", 16}}, .task = "train"})};
}

Evidence evidenceOf(const Problem& problem, const char* variant = "cpu")
{
    return prepareProgram(problem, Variant(variant))->gatherEvidence(never);
}

} // namespace

class CheckTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void correctModelsPassWhereTermsCancel()
    {
        for (const Problem& problem : cancellingProblems()) {
            for (const EdgeIndex wholeUpTo : bothExtents) {
                Checker checker(problem, never, wholeUpTo);
                for (const char* backend : everyBackend) {
                    QCOMPARE(faultOf(checker, problem, backend), "");
                }
            }
        }
        const Problem problem = biasBeforeBatchNorm();
        VERIFY_CONTAINS(Checker(problem, never).check(evidenceOf(problem)).method, "Terms cancel in the gradient of");
    }

    void plantedFaultsAreCaughtInThoseModelsToo()
    {
        for (const Problem& problem : cancellingProblems()) {
            Checker checker(problem, never);
            const Evidence right = evidenceOf(problem);
            for (const float factor : {1.01F, -1.0F}) {
                Evidence wrong = right;
                std::ranges::for_each(timedPassIn(wrong).gradients.front(), [&](float& number) { number *= factor; });
                QVERIFY2(!checker.check(wrong).passed, problem.model.name.c_str());
            }
            // The variant computes on a graph that lacks one edge.
            Problem lacking = problem;
            Dataset dataset = *problem.dataset;
            EdgeList edges = edgesOf(dataset.graph);
            for (auto* column : {&edges.sources, &edges.targets}) {
                column->erase(column->begin());
            }
            edges.weights.clear();
            dataset.graph = buildGraph(edges);
            lacking.loopedEdges = loopedEdgeCount(dataset);
            lacking.dataset = std::make_shared<const Dataset>(dataset);
            QVERIFY2(!checker.check(evidenceOf(lacking)).passed, problem.model.name.c_str());
        }
    }

    void theCheckNoticesEachKindOfFault()
    {
        const Problem problem = randomProblem(2, openModel("gcn"), Task::Train);
        const Evidence right = prepareProgram(problem, Variant("cpu"))->gatherEvidence(never);
        const auto spoiled = [](const float* numbers, std::size_t count, float factor) {
            std::vector<float> copy(numbers, numbers + count);
            *std::ranges::max_element(copy) *= factor;
            return copy;
        };
        for (const EdgeIndex wholeUpTo : {Checker::mostEdgesCheckedWhole, EdgeIndex{-1}}) {
            Checker checker(problem, never, wholeUpTo);
            QVERIFY(checker.check(right).passed);
            for (const float factor : {1.01F, NAN}) {
                Evidence wrong = right;
                const std::vector<float> output = spoiled(
                    right.values.back(), right.nodePositions().size() * problem.dataset->nodeLabels.classes, factor);
                wrong.values.back() = output.data();
                QVERIFY(!checker.check(wrong).passed);
                QCOMPARE(checker.check(wrong).maxError.has_value(), !std::isnan(factor));

                wrong = right;
                const std::vector<float> gradient =
                    spoiled(right.parameterGradients.back(), problem.dataset->nodeLabels.classes, factor);
                wrong.parameterGradients.back() = gradient.data();
                QVERIFY(!checker.check(wrong).passed);
                VERIFY_CONTAINS(checker.check(wrong).worst, "bias");

                wrong = right;
                wrong.loss *= factor;
                QVERIFY(!checker.check(wrong).passed);
            }
        }
    }

    void aFaultOfTheTimedPassAloneIsCaught()
    {
        const Problem problem = problemOf(generate("uniform:nodes=1500,degree=2", 0).value_or(Dataset()),
                                          openModel("gat"), {.task = "train"});
        const Evidence right = evidenceOf(problem);
        for (const EdgeIndex wholeUpTo : bothExtents) {
            Checker checker(problem, never, wholeUpTo);
            QVERIFY(checker.check(right).passed);
            const auto fails = [&](const std::function<void(TimedPass&)>& spoil) {
                Evidence wrong = right;
                spoil(timedPassIn(wrong));
                return !checker.check(wrong).passed;
            };
            QVERIFY(fails([](TimedPass& timed) { timed.output[(1234 * 16) + 5] += 0.01F; }));
            QVERIFY(fails([](TimedPass& timed) { timed.loss *= 1.01; }));
            QVERIFY(fails([](TimedPass& timed) { *std::ranges::max_element(timed.gradients.at(1)) *= 1.01F; }));
            QVERIFY(fails([&](TimedPass& timed) { timed.updatedWeights.front() = problem.weights.front(); }));
        }
    }

    void aSmallGradientOfABatchIsHeldToItsOwnSize()
    {
        const Problem problem = problemOf(generate("uniform:nodes=300,degree=3", 0).value_or(Dataset()),
                                          openModel("gat"), {.task = "minibatch"});
        Evidence evidence = evidenceOf(problem);
        QVERIFY(Checker(problem, never).check(evidence).passed);
        std::ranges::for_each(timedPassIn(evidence).gradients.at(2), [](float& number) { number *= 1.01F; });
        VERIFY_CONTAINS(Checker(problem, never).check(evidence).worst, "the gradient of layer 1 · score 2");
        QVERIFY(!Checker(problem, never).check(evidence).passed);
    }

    void aLargeGraphIsCheckedAtItsEndsAndWhereTasksMeet()
    {
        const Problem problem = problemOf(generate("rmat:scale=13,degree=4", 0).value_or(Dataset()), openModel("gcn"));
        const Evidence right = evidenceOf(problem, "cpu,reorder=degree");
        const std::int64_t nodes = problem.rowsIn(Domain::Nodes);
        const std::set<std::int64_t>& cuts = right.taskCuts.at(nodes);
        QCOMPARE_GT(cuts.size(), 10);
        const int inner = problem.model.layers.front().output + 1;
        const int width = problem.model.operators[inner].width;
        Checker checker(problem, never, -1);
        QVERIFY(checker.check(right).passed);
        for (const std::int64_t row :
             {std::int64_t{0}, nodes - 1, *std::next(cuts.begin(), 3), *std::next(cuts.begin(), 7) - 1}) {
            std::vector<float> values(right.values.at(inner), right.values.at(inner) + (nodes * width));
            values[row * width] += 0.01F;
            Evidence wrong = right;
            wrong.values[inner] = values.data();
            QVERIFY(!checker.check(wrong).passed);
        }
    }

    void aFaultThatShowsOnlyLateInAStreamIsCaught()
    {
        for (const ModelFile& file : temporalModels()) {
            const Problem problem = streamProblem(1, file, Task::Train, 400);
            const std::unique_ptr<Program> program = prepareProgram(problem, Variant("cpu"));
            const Evidence right = program->gatherEvidence(never);
            Checker checker(problem, never);
            QVERIFY2(checker.check(right).passed, file.name.c_str());
            const Evidence wrong{.replay = [&](const Replay& replay) {
                StreamEvidence found = right.replay(replay);
                std::for_each(found.scores.begin() + std::min<std::int64_t>(600, std::ssize(found.scores)),
                              found.scores.end(), [](float& score) { score += 0.01F; });
                return found;
            }};
            const Check check = checker.check(wrong);
            QVERIFY(!check.passed);
            QCOMPARE(check.worst, "the scores at event 400");
        }
    }

    void aBiasGradientOnManyNodesIsAccurate()
    {
        // Each row adds the same number, so a plain float32 sum drifts one way.
        constexpr int nodes = 66'000;
        Dataset dataset{.graph = graphOf(nodes, {}), .features = {1, std::vector<float>(nodes, 1)}};
        dataset.nodeLabels.classes = 2;
        dataset.nodeLabels.values.assign(nodes, 0);
        const Problem problem =
            problemOf(dataset, {.text = "model m():\n return linear(x, classes)"}, {.task = "train"});
        const Evidence evidence = evidenceOf(problem);
        const int output = problem.model.output();
        double exact = 0;
        for (std::int64_t node = 0; node < nodes; ++node) {
            exact += evidence.gradients[output][2 * node];
        }
        QCOMPARE_LT(std::abs((evidence.parameterGradients.back()[0] / exact) - 1), 5e-7);
    }

    void unusedWeightsDecayToZeroAndNotToSubnormalNumbers()
    {
        Dataset dataset{.graph = graphOf(4, {{0, 1}}), .features = {8, std::vector<float>(32)}};
        const Problem problem = problemOf(dataset, openModel("gcn"), {.task = "train"});
        for (const char* backend : {"cpu", "torch-sparse"}) {
            const std::unique_ptr<Program> program = prepareProgram(problem, Variant(backend));
            for (int epoch = 0; epoch < 3000; ++epoch) {
                program->runPass({});
            }
            const std::vector<float> unused = program->weights().front();
            QCOMPARE_LT(std::abs(unused.front()), 1e-30F);
            QCOMPARE(
                std::ranges::count_if(unused, [](float weight) { return std::fpclassify(weight) == FP_SUBNORMAL; }), 0);
            // The mode is this thread's own again.
            const volatile float tiny = 1e-38F;
            QCOMPARE(std::fpclassify(tiny / 8), FP_SUBNORMAL);
        }
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::CheckTest)
#include "check_test.moc"
