// Whole models on every back end, and the check that holds them to float64.
#include "engine/kernels/cpu/instruction_set.h"
#include "engine/runtime/cost.h"
#include "tests/support/problems.h"

namespace gnnscope {
namespace {

// The address sanitizer slows the reference, which allocates every row, some tens of times.
#ifdef __SANITIZE_ADDRESS__
constexpr int seedsForEachModel = 1;
#else
constexpr int seedsForEachModel = 5;
#endif

std::string variantOn(const InstructionSet& instructions)
{
    return std::format("cpu,simd={}", instructions.name == "scalar" ? "off" : instructions.name);
}

std::vector<std::string> everyVariant()
{
    std::vector<std::string> variants{"torch-scatter",
                                      "torch-sparse",
                                      "torch-scatter,transform-first=off,reuse-buffers",
                                      "torch-sparse,reorder=rcm",
                                      "cpu-plain",
                                      "cpu,fuse=off,reorder=degree",
                                      "cpu,fuse-attention=off,reorder=shuffle",
                                      "cpu,transform-first=off,reorder=shuffle",
                                      "cpu,fuse-transform=always,transform-first=off,prefetch=off"};
    for (const InstructionSet& instructions : instructionSets()) {
        variants.push_back(variantOn(instructions));
        variants.push_back(variants.back() + ",fuse-transform=always");
    }
    return variants;
}

/// The output of a one-column model whose weights are all 1, if the reference and every variant agree on it.
std::string outputOf(const std::string& expression, const Graph& graph, const std::vector<float>& features)
{
    Problem problem =
        problemOf({.graph = graph, .features = {1, features}}, {.text = "model m():\n  return " + expression});
    for (const Operator& op : problem.model.operators) {
        if (op.parameter != none) {
            problem.weights[op.parameter] = {op.kind == OperatorKind::Bias ? 0.0F : 1.0F};
        }
    }
    std::string text;
    for (const std::string& variant : everyVariant()) {
        const Evidence evidence = prepareProgram(problem, Variant(variant))->gatherEvidence(never);
        text.clear();
        for (const NodeId position : evidence.nodePositions()) {
            text += std::format("{:.5g} ", evidence.values.back()[position]);
        }
        if (!Checker(problem, never).check(evidence).passed) {
            return std::format("{} gave {}", variant, text);
        }
    }
    return text;
}

} // namespace

class BackendsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aRepeatedEdgeCountsTwiceInAMean()
    {
        QCOMPARE(outputOf("mean(source(x))", graphOf(3, {{0, 2}, {0, 2}, {1, 2}}), {1, 4, 9}), "0 0 2 ");
    }

    void gcnKeepsAnExistingLoop()
    {
        QCOMPARE(outputOf("gcn_conv(x, 1)", graphOf(2, {{0, 0}, {0, 1}, {1, 0}}), {1, 3}), "2 2 ");
    }

    void gcnNormalizesByWeightedInDegree()
    {
        // The degrees are 1 and 4, so node 1 gets 3 * 10 / 2 + 8 / 4.
        QCOMPARE(outputOf("gcn_conv(x, 1)", graphOf(2, {{0, 1}}, {3}), {10, 8}), "10 17 ");
    }

    void sageAddsTheNodeAndIgnoresWeights()
    {
        QCOMPARE(outputOf("sage_conv(x, 1)", graphOf(3, {{0, 2}, {1, 2}}, {5, 7}), {2, 4, 10}), "2 4 13 ");
    }

    void aNodeWithoutSourcesGetsZero()
    {
        for (const char* expression : {"max(source(x))", "mean(source(x))"}) {
            QCOMPARE(outputOf(expression, graphOf(3, {{0, 1}}), {-5, 2, 7}), "0 -5 0 ");
            QCOMPARE(outputOf(expression, graphOf(3, {}), {-5, 2, 7}), "0 0 0 ");
        }
    }

    void aNegativeDegreeIsRefused()
    {
        VERIFY_CONTAINS(inputErrorOf([] { outputOf("gcn_conv(x, 1)", graphOf(2, {{0, 1}}, {-3}), {1, 1}); }),
                        "less than zero");
    }

    void everyVariantMatchesFloat64()
    {
        const std::vector<ModelFile> files = everyModel();
        QCOMPARE(files.size(), 24);
        for (int seed = 0; seed < seedsForEachModel * std::ssize(files); ++seed) {
            const ModelFile& file = files[seed % files.size()];
            const Problem problem = randomProblem(seed, file, seed % 11 < 2 ? Task::Infer : Task::Train);
            Checker whole(problem, never);
            Checker sampled(problem, never, -1);
            for (const std::string& variant : everyVariant()) {
                const Evidence evidence = prepareProgram(problem, Variant(variant))->gatherEvidence(never);
                for (const Check& check : {whole.check(evidence), sampled.check(evidence)}) {
                    QVERIFY2(check.passed, std::format("seed {}, {}, {}: {} in {}", seed, file.name, variant,
                                                       check.maxError.value_or(NAN), check.worst)
                                               .c_str());
                }
            }
        }
    }

    void theReferencesGradientsMatchFiniteDifferences()
    {
        int seed = 0;
        for (const ModelFile& file : everyModel()) {
            seed += seed % 7 == 6 ? 2 : 1;
            Problem problem = randomProblem(seed, file, Task::Train);
            const Topology topology(*problem.dataset);
            const auto lossAt = [&](float& weight, float value) {
                const float before = std::exchange(weight, value);
                Evaluator evaluator(problem, topology, never);
                evaluator.storeValues();
                weight = before;
                return evaluator.loss();
            };
            Evaluator evaluator(problem, topology, never);
            evaluator.storeValues(true);
            evaluator.prepareGradients(true);
            const std::vector<Row> gradients =
                evaluator.parameterGradients(std::vector(problem.weights.size(), std::vector{0}));
            for (std::size_t parameter = 0; parameter < gradients.size(); ++parameter) {
                if (problem.model.parameters[parameter].trained()) {
                    float& weight = problem.weights[parameter].front();
                    const float above = weight + 1e-6F;
                    const float below = weight - 1e-6F;
                    const double slope = (lossAt(weight, above) - lossAt(weight, below)) / (above - below);
                    QVERIFY2(std::abs(gradients[parameter][0] - slope) < 1e-5 * (1 + std::abs(slope)),
                             (file.name + ": " + problem.model.parameters[parameter].name).c_str());
                }
            }
        }
    }

    void batchNormRemembersAlikeOnEveryBackEnd()
    {
        const Problem problem =
            randomProblem(1, {.text = "model m():\n return linear(batch_norm(x), classes)"}, Task::Train);
        std::vector<std::vector<float>> outputs;
        for (const char* variant : {"cpu,reorder", "torch-sparse"}) {
            const std::unique_ptr<Program> program = prepareProgram(problem, Variant(variant));
            program->runPass({});
            program->runPass({});
            QCOMPARE_NE(program->weights().at(2), problem.weights.at(2));
            outputs.push_back(program->predict(never));
        }
        QVERIFY(std::ranges::equal(outputs[0], outputs[1],
                                   [](float ours, float theirs) { return std::abs(ours - theirs) < 1e-4; }));
    }

    void fusedAttentionStoresNoRowForAnEdge()
    {
        EdgeList edges{.nodes = 200};
        for (int edge = 0; edge < 200 * 200; ++edge) {
            edges.add(edge / 200, edge % 200);
        }
        const std::int64_t oneRowForEachEdge = edges.count() * 64 * 4;
        for (const char* name : {"gat", "gatv2"}) {
            const Problem problem = problemOf({.graph = buildGraph(edges)}, openModel(name),
                                              {.settings = {{"dropout", 0.5}}, .task = "train"});
            for (const auto& [variant, fits] : {std::pair("cpu", true), std::pair("cpu,fuse-attention=off", true),
                                                std::pair("cpu,fuse-attention=off,fuse-edges=off", false)}) {
                const std::unique_ptr<Program> program = prepareProgram(problem, Variant(variant));
                program->runPass({});
                QCOMPARE(program->peakBytes() < oneRowForEachEdge / 2, fits);
            }
        }
    }

    void attentionTakesTheMeanOfItsHeadsWithAnyScore()
    {
        int seed = 0;
        for (const char* score : {"leaky_relu(source(head_score(z, 3)) + target(head_score(z, 3)))",
                                  "head_sum(source(z) * target(z), 3) / 4",
                                  "head_score(leaky_relu(source(z) + target(z)), 3)", "tanh(source(linear(x, 3)))"}) {
            const std::string text =
                std::format("model m():\n z = linear(x, 57)\n h = head_mean(sum(edge_softmax({}) * "
                            "source(z)), 3)\n return linear(relu(bias(h)), classes)",
                            score);
            const Problem problem = randomProblem(++seed, {.text = text}, Task::Train);
            for (const auto& [variant, means] :
                 {std::pair("cpu", 0), std::pair("cpu,simd=off", 0), std::pair("cpu,fuse=off", 1)}) {
                QCOMPARE(
                    std::ranges::count(makePlan(problem, Variant(variant)).steps, OperatorKind::HeadMean, &Step::kind),
                    means);
                const Evidence evidence = prepareProgram(problem, Variant(variant))->gatherEvidence(never);
                QVERIFY2(Checker(problem, never).check(evidence).passed, score);
            }
        }
    }

    void attentionTakesHeadsOfAnyNumberAndWidth()
    {
        int seed = 0;
        for (const auto& [heads, width] : {std::pair(1, 1), {4, 40}, {5, 16}, {19, 3}, {8, 32}}) {
            for (const char* name : {"gat", "gatv2"}) {
                const ModelFile file{.text =
                                         std::format("model m():\n h = {0}_conv(x, {2}, {1})\n"
                                                     " return linear({0}_conv(h, {2}, {1}, concat = false), classes)",
                                                     name, heads, width)};
                const Problem problem = randomProblem(++seed, file, Task::Train);
                Checker checker(problem, never);
                for (const InstructionSet& instructions : instructionSets()) {
                    const Variant variant(variantOn(instructions));
                    QVERIFY2(checker.check(prepareProgram(problem, variant)->gatherEvidence(never)).passed,
                             std::format("{}, {} × {}, {}", name, heads, width, instructions.name).c_str());
                }
            }
        }
    }

    void aSoftmaxTakesScoresWhosePowersNoFloatHolds()
    {
        const Graph graph = graphOf(3, {{0, 2}, {1, 2}});
        // The shares are 1 / (1 + e) and e / (1 + e) at any offset.
        for (const int offset : {0, 18, -20, 500, -500}) {
            QCOMPARE(outputOf(std::format("sum(edge_softmax(source(x) + {}) * source(x))", offset), graph, {0, 1, 0}),
                     "0 0 0.73106 ");
        }
    }

    void theCheckSeesInsideAFusedLayer()
    {
        const Problem problem =
            randomProblem(1, {.text = "model m():\n  return linear(sum(source(x)), classes)"}, Task::Infer);
        const auto program = prepareProgram(problem, Variant("cpu,fuse-transform=always,transform-first=off"));
        const Evidence evidence = program->gatherEvidence(never);
        const auto& operators = problem.model.operators;
        QVERIFY(evidence.values.at(
                    std::ranges::find_if(operators, [](const Operator& op) { return op.is(Relation::Neighbours); }) -
                    operators.begin()) != nullptr);
        QVERIFY(Checker(problem, never, -1).check(evidence).passed);
        const std::vector<float> unwatched = program->predict(never);
        QVERIFY(std::equal(unwatched.begin(), unwatched.end(), evidence.values.back()));
    }

    void aFusedLayerStoresOnlyItsResult()
    {
        const Problem problem =
            problemOf({.graph = graphOf(1024, {{0, 1}})}, {.text = "model m():\n  return linear(sum(source(x)), 10)"},
                      {}, {.features = 10});
        std::vector<Work> totals;
        for (const auto& [variant, values] : {std::pair("cpu", 3), std::pair("cpu,fuse-transform=always", 2)}) {
            const std::unique_ptr<Program> program = prepareProgram(problem, Variant(variant));
            std::size_t timed = 0;
            program->runPass({.onOperator = [&](int) { ++timed; }});
            QCOMPARE(program->peakBytes() / 40'960, values);
            const std::map<int, Work> work = workByOperator(problem, makePlan(problem, Variant(variant)));
            QCOMPARE(timed, values - 1);
            QCOMPARE(work.size(), timed);
            totals.push_back(work.size() == 1 ? work.at(0) : work.at(0) + work.rbegin()->second);
        }
        QCOMPARE(totals[1].flops, totals[0].flops);
        // The sums are neither written nor read back.
        QCOMPARE(totals[1].leastBytes, totals[0].leastBytes - (2 * 40'960));
    }

    void aCancelledPassStopsAtTheNextOperatorAndCanRunAgain()
    {
        const Problem problem = randomProblem(4, openModel("sage"), Task::Train);
        for (const char* variant : {"cpu", "torch-sparse"}) {
            const std::unique_ptr<Program> program = prepareProgram(problem, Variant(variant));
            std::vector<int> all;
            program->runPass({.onOperator = [&](int index) { all.push_back(index); }});
            QCOMPARE(all.size(),
                     workByOperator(problem, makePlan(problem.model, Task::Train, Variant(variant))).size());
            for (std::size_t allowed = 1; allowed < all.size(); ++allowed) {
                Cancellation cancellation;
                std::size_t begun = 0;
                const auto count = [&](int) {
                    if (++begun == allowed) {
                        cancellation.request();
                    }
                };
                QVERIFY_THROWS_EXCEPTION(Cancelled,
                                         program->runPass({.cancellation = &cancellation, .onOperator = count}));
                QCOMPARE(begun, allowed);
            }
            QVERIFY(Checker(problem, never).check(program->gatherEvidence(never)).passed);
        }
    }

    void anArenaCountsItsOwnVariantAlone()
    {
        const Problem problem = problemOf({.graph = graphOf(1024, {{0, 1}})},
                                          {.text = "model m():\n  return relu(relu(relu(x)))"}, {}, {.features = 10});
        const std::unique_ptr<Program> plain = prepareProgram(problem, Variant("cpu-plain"));
        const std::unique_ptr<Program> reusing = prepareProgram(problem, Variant("cpu-plain,reuse-buffers"));
        for (int pass = 0; pass < 3; ++pass) {
            plain->runPass({});
            reusing->runPass({});
        }
        // The features, and one step's input and output.
        QCOMPARE(plain->peakBytes(), 3 * 40'960);
        QCOMPARE(reusing->peakBytes(), 3 * 40'960);
        reusing->trimMemory();
        QCOMPARE(reusing->peakBytes(), 40'960);
    }

    void workIsCounted()
    {
        const Problem problem = problemOf({.graph = graphOf(3, {{0, 1}, {1, 1}})}, openModel("gcn"),
                                          {.settings = {{"layers", 1}}}, {.features = 2, .classes = 5});
        const std::map<int, Work> work = workByOperator(problem, makePlan(problem.model, Task::Infer, Variant("cpu")));
        // Four weighted edges once each node has its loop; then 3 by 2 times 2 by 5, with a bias.
        QCOMPARE(work.at(0).flops, 4 * 2 * 2);
        QCOMPARE(work.at(0).leastBytes, (2 * 3 * 2 * 4) + (4 * 8) + (4 * 8));
        QCOMPARE(work.at(1).flops, (2 * 3 * 2 * 5) + (3 * 5));
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::BackendsTest)
#include "backends_test.moc"
