// The compiler's passes: what they save, and that they change no result.

#include "engine/kernels/cpu/instruction_set.h"
#include "engine/workloads/plan_stages.h"
#include "tests/support/problems.h"

namespace gnnscope {
namespace {

constexpr std::array modelsOnEdges{"gine", "gatedgcn", "edgeconv", "pna", "transformer", "meshgraphnet"};

/// Most edges lead into one hub, so that every cut between tasks or blocks lies in it. Many repeat, and so tie.
Dataset withHub(NodeId nodes, int edges)
{
    Random random(1, "hub");
    EdgeList list{.nodes = nodes};
    for (int edge = 0; edge < edges; ++edge) {
        list.add(random.below(nodes), edge % 4 > 0 ? 5 : 2 * random.below(nodes / 2));
    }
    return {.graph = buildGraph(list)};
}

Problem trainingOn(const Dataset& dataset, const ModelFile& file, const std::map<std::string, double>& settings = {})
{
    return problemOf(dataset, file, {.settings = settings, .task = "train"}, {.features = 6, .classes = 3});
}

ModelFile modelReturning(const std::string& expression)
{
    return {.name = "m", .text = "model m():\n    return " + expression + "\n"};
}

PlanStage planThatRuns(const Problem& problem, const char* variant)
{
    std::vector<PlanStage> stages = planStagesOf(problem, Variant(variant));
    std::erase_if(stages, [](const PlanStage& stage) { return !stage.taken; });
    return stages.back();
}

/// The widths of the products that a plan does on edges, as inputs × outputs.
std::vector<int> productsOnEdges(const Problem& problem)
{
    std::vector<int> sizes;
    for (const Step& step : makePlan(problem, Variant("cpu,fuse-edges=off")).steps) {
        if (step.kind == OperatorKind::Transform && isEdges(step.domain)) {
            sizes.push_back(step.inputWidth * step.width);
        }
    }
    return sizes;
}

std::vector<double> lossesOf(const Problem& problem, const char* variant)
{
    const std::unique_ptr<Program> program = prepareProgram(problem, Variant(variant));
    std::vector<double> losses(3);
    std::ranges::generate(losses, [&] { return program->runPass({}).loss; });
    return losses;
}

} // namespace

class FusionTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void hoistLeavesOnEdgesOnlyWhatNeedsThem()
    {
        const Dataset graph = withHub(40, 400);
        const auto left = [&](const char* name) {
            return productsOnEdges(trainingOn(graph, openModel(name), {{"layers", 1}}));
        };
        QCOMPARE(left("edgeconv"), std::vector{64 * 64});
        QCOMPARE(left("pna"), std::vector<int>());
        // Two products of the edges' 8 features become one.
        QCOMPARE(left("transformer"), std::vector{8 * 64});
        QCOMPARE(productsOnEdges(trainingOn(graph, modelReturning("mean(linear(source(x) * target(x), 3))"))),
                 std::vector<int>());
    }

    void hoistKeepsWorkOnEdgesThatAreFewerThanNodes()
    {
        QCOMPARE(productsOnEdges(trainingOn(withHub(400, 40), modelReturning("sum(linear(source(x), 3))"))),
                 std::vector{6 * 3});
    }

    void variantsRunAlikeOnlyIfNothingButAnIdleRewriteSetsThemApart()
    {
        const auto changesNothing = [](const char* model, const char* variant) {
            return runAlike(trainingOn(withHub(40, 400), openModel(model)), Variant("cpu"), Variant(variant));
        };
        QVERIFY(changesNothing("gcn", "cpu,fuse-attention=off"));
        QVERIFY(!changesNothing("gat", "cpu,fuse-attention=off"));
        QVERIFY(!changesNothing("gcn", "cpu,fuse=off"));
        QVERIFY(!changesNothing("gatedgcn", "cpu,recompute=off"));
        QVERIFY(!changesNothing("gcn", "cpu,prefetch=off"));
    }

    void everyOperatorIsTimedOrFusedIntoOneThatIs()
    {
        Run run;
        const Problem problem = trainingOn(withHub(40, 400), openModel("edgeconv"));
        prepareProgram(problem, Variant("cpu"))->describe(run, never);
        for (const OperatorRecord& op : run.operators) {
            const auto timed =
                std::ranges::find(run.operators, op.fusedInto.empty() ? op.name : op.fusedInto, &OperatorRecord::name);
            QVERIFY2(timed != run.operators.end() && timed->metrics.value(metric::flops), op.name.c_str());
        }
    }

    void onlyTheStateOfEdgesIsStored()
    {
        const Dataset graph = withHub(40, 400);
        constexpr double bytesOfColumn = 400 * sizeof(float);
        // Two layers' scores; and one state, with the mean and the variance of three layer norms.
        const std::map<std::string, int> storedColumns{{"transformer", 2 * 4}, {"meshgraphnet", 64 + (3 * 2)}};
        for (const char* name : modelsOnEdges) {
            const Problem problem = trainingOn(graph, openModel(name));
            QCOMPARE(planThatRuns(problem, "cpu").edgeBytes,
                     storedColumns.contains(name) ? storedColumns.at(name) * bytesOfColumn : 0);
            QCOMPARE_GE(planThatRuns(problem, "cpu,recompute=off").edgeBytes, 2 * 64 * bytesOfColumn);
        }
    }

    void hubsAreSplitOnEveryInstructionSet()
    {
        for (const char* name : modelsOnEdges) {
            Problem problem = trainingOn(withHub(150, 900), openModel(name), {{"hidden", name[0] == 't' ? 64 : 20}});
            // Two threads give each a copy of the sources' gradient, and five take a second walk.
            for (const int threads : {2, 5}) {
                problem.threads = threads;
                Checker checker(problem, never);
                for (const InstructionSet& instructions : instructionSets()) {
                    QCOMPARE(
                        faultOf(checker, problem,
                                std::format("cpu,simd={}", instructions.name == "scalar" ? "off" : instructions.name)),
                        "");
                }
                QCOMPARE(lossesOf(problem, "cpu"), lossesOf(problem, "cpu"));
            }
        }
    }

    void aRecomputedDropoutDropsTheSame()
    {
        Problem problem = trainingOn(
            withHub(150, 900), modelReturning("mean(tanh(dropout(source(linear(x, 3)) * target(linear(x, 3)), 0.5)))"));
        const std::vector<double> stored = lossesOf(problem, "cpu-plain");
        for (const int threads : {2, 5}) {
            problem.threads = threads;
            QVERIFY(std::ranges::equal(lossesOf(problem, "cpu"), stored,
                                       [](double one, double other) { return std::abs(one - other) < 1e-5; }));
        }
        QCOMPARE_NE(stored.front(), prepareProgram(problem, Variant("cpu"))->gatherEvidence(never).loss);
    }

    void aDeviationDoesNotCancel()
    {
        EdgeList edges{.nodes = 3};
        edges.add(0, 2);
        edges.add(1, 2);
        const Problem problem = problemOf({.graph = buildGraph(edges), .features = {1, {4096, 4096.5, 0}}},
                                          modelReturning("std(source(x))"));
        QCOMPARE(prepareProgram(problem, Variant("cpu"))->predict(never), (std::vector<float>{0, 0, 0.25}));
    }

    void attributesStandApartFromTheFeatures()
    {
        const std::array<float, 4> places{1, 2, 3, 4};
        Dataset dataset{.graph = buildGraph(EdgeList{.nodes = 2}), .features = {1, {7, 8}}};
        dataset.attributes.push_back(
            {"pos",
             "<f4",
             {2, 2},
             std::make_shared<const std::string>(reinterpret_cast<const char*>(places.data()), sizeof places)});
        const Problem problem = problemOf(dataset, modelReturning(R"(concat(node_id(), attribute("pos"), x))"));
        QCOMPARE(prepareProgram(problem, Variant("cpu,reorder=shuffle"))->predict(never),
                 (std::vector<float>{0, 1, 2, 7, 1, 3, 4, 8}));

        const auto errorOf = [&](const char* expression) {
            return inputErrorOf([&] { problemOf(dataset, modelReturning(expression)); });
        };
        VERIFY_CONTAINS(errorOf(R"(attribute("place"))"), "It has 'pos'");
        VERIFY_CONTAINS(errorOf("embedding(x, 8, 4)"), "from 0 to 7, but column 0 of node 1 holds 8");
        VERIFY_CONTAINS(errorOf("embedding(relu(x), 9, 4)"), "whole numbers of the data");
        VERIFY_CONTAINS(errorOf("linear(linear(x, 2, shared = true), 2, shared = true)"), "first took 1 columns to 2");
    }

    void edgesWithoutFeaturesGetSeededOnes()
    {
        const Problem problem = trainingOn(withHub(10, 20), openModel("gine"));
        QCOMPARE(problem.dataset->edgeFeatures.values.size(), 20 * 8);
        VERIFY_CONTAINS(problem.model.warnings.at(0), "8 seeded random ones");
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::FusionTest)
#include "fusion_test.moc"
