#include "engine/plan/graph_batches.h"
#include "engine/workloads/programs.h"
#include "tests/support/problems.h"

namespace gnnscope {
namespace {

/// Even seeds give a problem about the classes of nodes.
Problem batched(int seed, const ModelFile& file, int size, std::vector<int> fanouts)
{
    Problem problem = randomProblem(2 * seed, file, Task::Train);
    problem.batching = {.size = size, .fanouts = std::move(fanouts)};
    return problem;
}

std::vector<ModelFile> modelsOfNodes()
{
    std::vector<ModelFile> files = everyModel();
    std::erase_if(files, [](const ModelFile& file) { return file.text.find("readout") != std::string::npos; });
    return files;
}

/// Eleven graphs whose nodes are mixed in the file, of which the last is empty. The first nine train.
Problem collection(int seed, const ModelFile& file, std::optional<int> size, const std::string& task = "minibatch")
{
    constexpr int graphs = 10;
    constexpr NodeId nodes = 83;
    Random random(seed, "collection");
    EdgeList edges{.nodes = nodes};
    for (int edge = 0; edge < 300; ++edge) {
        const NodeId source = random.below(nodes);
        edges.add(source, (source % graphs) + (graphs * random.below(nodes / graphs)));
        edges.weights.push_back(0.5F + static_cast<float>(random.unit()));
    }
    edges.numberRows();
    Dataset dataset{.graph = buildGraph(edges),
                    .edgeFeatures = {2, randomNumbers(random, 2 * edges.count())},
                    .graphs = graphs + 1};
    for (NodeId node = 0; node < nodes; ++node) {
        dataset.graphOf.push_back(node % graphs);
    }
    dataset.graphLabels = {.targets = {1, randomNumbers(random, graphs + 1)},
                           .split = std::vector(graphs - 1, Part::Training)};
    dataset.graphLabels.split.resize(graphs + 1, Part::Test);
    Workload workload{.task = task, .seed = static_cast<std::uint64_t>(seed)};
    workload.batchSize = size;
    return problemOf(std::move(dataset), file, workload, {.features = 5});
}

Weights afterTwoEpochs(const Problem& problem, const std::string& variant)
{
    const std::unique_ptr<Program> program = prepareProgram(problem, Variant(variant));
    program->runPass({});
    program->runPass({});
    return program->weights();
}

} // namespace

class MinibatchTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theSeedReceivesItsNeighboursMessages()
    {
        Dataset dataset{
            .graph = graphOf(3, {{1, 0}, {2, 0}}),
            .features = {1, {1, 10, 100}},
            .nodeLabels = {.targets = {1, {10, 20, 30}}, .split = {Part::Training, Part::Test, Part::Test}}};
        Problem problem = problemOf(std::move(dataset), {.text = "model m():\n  return linear(sum(source(x)), 1)"},
                                    {.task = "minibatch"});
        problem.weights = {{1}, {0}};
        for (const char* variant : {"cpu", "torch-scatter", "torch-sparse"}) {
            const Evidence evidence = prepareProgram(problem, Variant(variant))->gatherEvidence(never);
            QCOMPARE(evidence.values.back()[0], 110);
            // The neighbours are not in the loss.
            QCOMPARE(evidence.loss, 100 * 100);
        }
    }

    void aBatchOfGraphsMatchesFloat64()
    {
        int seed = 0;
        for (const ModelFile& file : everyModel()) {
            const Problem problem = collection(++seed, file, 4);
            Checker checker(problem, never);
            for (const char* variant : {"cpu", "cpu-plain", "cpu,sampler=sign", "torch-scatter", "torch-sparse"}) {
                QCOMPARE(faultOf(checker, problem, variant), "");
            }
        }
    }

    void oneBatchOfEveryGraphIsAFullTrainingStep()
    {
        for (const char* name : {"gcn", "gin", "gat"}) {
            const Problem full = collection(1, openModel(name), {}, "train");
            const Problem inBatches = collection(1, openModel(name), {});
            const std::unique_ptr<Program> whole = prepareProgram(full, Variant("cpu"));
            const std::unique_ptr<Program> parts = prepareProgram(inBatches, Variant("cpu"));
            for (int epoch = 0; epoch < 2; ++epoch) {
                const double expected = whole->runPass({}).loss;
                QVERIFY(std::abs(parts->runPass({}).loss - expected) < 1e-3 * expected);
            }
        }
    }

    void anEpochHoldsEachTrainingGraphOnceAndNoneAlone()
    {
        const Problem problem = collection(2, openModel("gin"), 4);
        const GraphBatches batches(problem);
        const std::vector<std::vector<NodeId>> epoch = batches.epoch(7);
        QCOMPARE(epoch.size(), 2);
        QCOMPARE(epoch.back().size(), 5);
        std::multiset<NodeId> met(epoch.front().begin(), epoch.front().end());
        met.insert(epoch.back().begin(), epoch.back().end());
        QCOMPARE(met, (std::multiset<NodeId>{0, 1, 2, 3, 4, 5, 6, 7, 8}));
        QVERIFY(batches.epoch(8) != epoch);
    }

    void graphsThatAnEdgeJoinsAreNotBatched()
    {
        const Dataset joined{
            .graph = graphOf(2, {{0, 1}}), .graphs = 2, .graphOf = {0, 1}, .graphLabels = {.targets = {1, {1, 2}}}};
        VERIFY_CONTAINS(inputErrorOf([&] { problemOf(joined, openModel("gin"), {.task = "minibatch"}); }),
                        "the edge from 0 to 1 joins two graphs");
    }

    void everySamplerAndBackEndMatchesFloat64()
    {
        const std::vector<ModelFile> files = modelsOfNodes();
        for (int seed = 0; seed < 2 * std::ssize(files); ++seed) {
            const Problem problem =
                batched(seed, files[seed % files.size()], 3 + seed, std::vector<int>(1 + (seed % 3), 2 + (seed % 4)));
            Checker checker(problem, never);
            for (const std::string_view sampler : samplerNames) {
                for (const char* variant : {"cpu", "cpu-plain", "cpu-plain,fuse-gather",
                                            "cpu,feature-cache=lru,layout=blocked,edge-tiling=16", "cpu,maxk=2",
                                            "torch-scatter", "torch-sparse,feature-cache"}) {
                    QCOMPARE(faultOf(checker, problem, std::format("{},sampler={}", variant, sampler)), "");
                }
            }
        }
    }

    /// Degrees within the batch, or a level that left out too much, would show here.
    void oneBatchOfAllNeighboursIsTheFullGraphsStep()
    {
        int seed = 0;
        for (const ModelFile& file : modelsOfNodes()) {
            if (file.text.find("batch_norm") != std::string::npos) {
                continue;
            }
            Problem problem = batched(seed += seed % 7 == 6 ? 2 : 1, file, 1000, {});
            problem.batching = {.size = 1000, .fanouts = std::vector<int>(std::max(1, hopsOf(problem.model)), -1)};
            Problem whole = problem;
            whole.batching.reset();
            const Evidence expected = prepareProgram(whole, Variant("cpu"))->gatherEvidence(never);
            for (const char* variant : {"cpu", "torch-scatter"}) {
                const Evidence actual = prepareProgram(problem, Variant(variant))->gatherEvidence(never);
                QVERIFY2(std::abs(actual.loss / expected.loss - 1) < 1e-4, file.name.c_str());
                const float wanted = expected.parameterGradients.front()[0];
                QVERIFY2(std::abs(actual.parameterGradients.front()[0] - wanted) < 1e-4 * (1 + std::abs(wanted)),
                         file.name.c_str());
            }
        }
    }

    void noCachePolicyChangesABit()
    {
        const Problem problem = batched(7, openModel("sage"), 16, {3, 3});
        for (const std::string backend : {"cpu", "torch-sparse"}) {
            const Weights expected = afterTwoEpochs(problem, backend);
            QCOMPARE_NE(expected, problem.weights);
            for (const std::string_view policy : policyNames) {
                QVERIFY(afterTwoEpochs(problem, std::format("{},feature-cache={}", backend, policy)) == expected);
            }
        }
    }

    void aPipelineTrainsOnTheSameBatches()
    {
        Problem problem = batched(7, openModel("gcn"), 16, {3, 3});
        problem.threads = 1;
        QVERIFY(afterTwoEpochs(problem, "cpu,pipeline") == afterTwoEpochs(problem, "cpu"));
    }

    void everyMomentOfAnEpochIsInOneStage()
    {
        const Problem problem = batched(7, openModel("sage"), 16, {3, 3});
        for (const auto& [variant, transfers] : {std::pair("cpu", false), std::pair("cpu,feature-cache", true)}) {
            const PassResult pass = prepareProgram(problem, Variant(variant))->runPass({});
            const Stages& stages = pass.stages;
            QCOMPARE(stages.sampleMs + stages.gatherMs + stages.transferMs + stages.computeMs, pass.milliseconds);
            QCOMPARE(stages.transferMs > 0, transfers);
        }
    }

    void signSetsEachHopBesideTheFeatures()
    {
        // A path of three nodes, whose degrees are 1, 2 and 1.
        const Problem problem =
            problemOf({.graph = graphOf(3, {{0, 1}, {1, 0}, {1, 2}, {2, 1}}), .features = {1, {2, 0, 4}}},
                      openModel("gcn"), {.task = "minibatch"});
        std::string text;
        const Problem sign = signProblem(problem);
        for (const float value : sign.dataset->features.values) {
            text += std::format("{:.3g} ", value);
        }
        QCOMPARE(text, "2 0 3 0 4.24 0 4 0 3 ");
    }

    void aCancelledEpochCanRunAgain()
    {
        const Problem problem = batched(7, openModel("sage"), 16, {3, 3});
        const std::unique_ptr<Program> program = prepareProgram(problem, Variant("cpu,pipeline,feature-cache=belady"));
        const double loss = program->runPass({}).loss;
        Cancellation cancellation;
        int begun = 0;
        const auto cancelLater = [&](int) {
            if (++begun == 40) {
                cancellation.request();
            }
        };
        QVERIFY_THROWS_EXCEPTION(Cancelled,
                                 program->runPass({.cancellation = &cancellation, .onOperator = cancelLater}));
        program->rewind();
        QCOMPARE(program->runPass({}).loss, loss);
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::MinibatchTest)
#include "minibatch_test.moc"
