// The switches that change how a whole graph lies in memory.
#include "engine/graph/partition.h"
#include "tests/support/problems.h"

#include <numeric>

namespace gnnscope {
namespace {

/// The values of each switch that must not change results.
const std::vector<std::vector<std::string>> exactSwitches{
    {"reorder=degree", "reorder=hub-groups", "reorder=rcm", "reorder=community", "reorder=gorder", "reorder=metis",
     "reorder=shuffle"},
    {"edge-tiling=auto", "edge-tiling=16", "edge-tiling=100"},
    {"feature-blocking=1", "feature-blocking=5", "feature-blocking=16"},
    {"layout=blocked", "layout=column-major"},
    {"index-width=16", "index-width=64"},
    {"sparse-features=always"},
    {"fuse=off"},
    {"transform-first=off"},
    {"simd=off"},
};

/// Cliques in a ring, with their nodes shuffled.
Graph shuffledCliques(int cliques, int size)
{
    EdgeList edges{.nodes = cliques * size};
    for (NodeId node = 0; node < edges.nodes; ++node) {
        for (NodeId other = node / size * size; other < node; ++other) {
            edges.add(node, other);
        }
        if (node % size == 0) {
            edges.add(node, (node + size + 1) % edges.nodes);
        }
    }
    edges.mirror();
    return reordered(buildGraph(edges), Random(1, "ids").permutation(edges.nodes));
}

double shareOfEdgesWithin(const Graph& graph, int distance)
{
    double near = 0;
    for (NodeId target = 0; target < graph.nodeCount(); ++target) {
        near += static_cast<double>(std::ranges::count_if(
            graph.sourcesOf(target), [&](NodeId source) { return std::abs(source - target) < distance; }));
    }
    return near / static_cast<double>(graph.edgeCount());
}

std::vector<float> outputOf(const Problem& problem, const char* variant)
{
    return prepareProgram(problem, Variant(variant))->predict(never);
}

} // namespace

class LocalityTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void everyExactSwitchMatchesFloat64AloneAndCombined()
    {
        const std::vector<ModelFile> files = everyModel();
        for (int seed = 0; seed < 45; ++seed) {
            const Problem problem =
                randomProblem(seed, files[seed % files.size()], seed % 11 < 2 ? Task::Infer : Task::Train);
            Checker checker(problem, never);
            Random random(seed, "switches");
            std::vector<std::string> combinations(6, "cpu");
            for (const std::vector<std::string>& values : exactSwitches) {
                for (const std::string& value : values) {
                    QCOMPARE(faultOf(checker, problem, "cpu," + value), "");
                }
                for (std::string& text : combinations) {
                    text += random.below(3) > 0 ? "," + values[random.below(static_cast<int>(values.size()))] : "";
                }
            }
            for (const std::string& text : combinations) {
                QCOMPARE(faultOf(checker, problem, text), "");
            }
        }
    }

    void shortIdsServeAGraphOfMoreNodesThanTheyCanCount()
    {
        const Problem problem = problemOf({.graph = graphOf(140'000, {{139'999, 0}, {65'536, 0}, {65'535, 70'000}})},
                                          {.text = "model m():\n  return sum(source(x))"}, {}, {.features = 3});
        QCOMPARE(outputOf(problem, "cpu,index-width=16"), outputOf(problem, "cpu"));
    }

    void switchesThatChangeResultsMatchTheirOwnReference()
    {
        const std::vector<ModelFile> files = everyModel();
        for (int seed = 0; seed < 45; ++seed) {
            const Problem problem =
                randomProblem(seed, files[seed % files.size()], seed % 11 < 2 ? Task::Infer : Task::Train);
            Checker checker(problem, never);
            for (const char* variant : {"cpu,precision=bf16", "cpu,precision=bf16,layout=blocked,edge-tiling=16",
                                        "cpu,precision=mixed", "cpu,precision=mixed,fuse-transform=always,simd=off",
                                        "cpu,precision=mixed,fuse-transform=always,transform-first=off",
                                        "cpu-plain,precision=mixed", "cpu,precision=mixed,edge-tiling=16", "cpu,maxk=3",
                                        "cpu,maxk=2,transform-first=off,reorder", "cpu-plain,maxk=4"}) {
                QCOMPARE(faultOf(checker, problem, variant), "");
            }
        }
    }

    void bfloat16RoundsMessagesToEightBits()
    {
        const Problem problem = problemOf({.graph = graphOf(3, {{0, 2}, {1, 2}}), .features = {1, {1.001F, 259, 0}}},
                                          {.text = "model m():\n  return sum(source(x))"});
        QCOMPARE(outputOf(problem, "cpu,precision=bf16"), (std::vector<float>{0, 0, 261}));
    }

    void mixedPrecisionRoundsActivationsButSumsInFloat32()
    {
        // The first sums are 257 and 258, of which bfloat16 holds only the second. Added up in it, both would be 256.
        const Problem problem = problemOf({.graph = graphOf(5, {{0, 3}, {1, 3}, {2, 3}, {3, 4}}),
                                           .features = {2, {256, 256, 1, 1, 0, 1, 0, 0, 0, 0}}},
                                          {.text = "model m():\n  return sum(source(sum(source(x))))"});
        QCOMPARE(outputOf(problem, "cpu").at(8), 257);
        QCOMPARE(outputOf(problem, "cpu,precision=mixed"), (std::vector<float>{0, 0, 0, 0, 0, 0, 0, 0, 256, 258}));
    }

    void mixedPrecisionHalvesTheBytesOfGraphSage()
    {
        Random random(1, "graph");
        const Problem problem =
            problemOf({.graph = buildGraph(awkwardEdges(random, 3000))}, openModel("sage"), {.task = "train"});
        const Plan plan = makePlan(problem, Variant("cpu,precision=mixed"));
        QCOMPARE(plan.featureFormat, NumberFormat::Bfloat16);
        QCOMPARE(std::ranges::count(plan.steps, NumberFormat::Float32, &Step::format), 1);
        const auto bytesOf = [&](const char* variant) {
            Run run;
            prepareProgram(problem, Variant(variant))->describe(run, never);
            return run.metrics.value(metric::leastBytes).value_or(0);
        };
        const double share = bytesOf("cpu,precision=mixed") / bytesOf("cpu,fuse-nodes=off");
        QVERIFY2(share > 0.5 && share < 0.65, std::to_string(share).c_str());
    }

    void maxKKeepsTheLargestEvenBelowZeroAndTheFirstOfEquals()
    {
        const Problem problem = problemOf(
            {.graph = graphOf(3, {{0, 2}, {1, 2}}), .features = {4, {-4, -1, -3, -2, 5, 7, 5, 5, 0, 0, 0, 0}}},
            {.text = "model m():\n  return sum(source(relu(x)))"});
        QCOMPARE(outputOf(problem, "cpu,maxk=2"), (std::vector<float>{0, 0, 0, 0, 0, 0, 0, 0, 5, 6, 0, -2}));
    }

    void sparseFeaturesAreChosenByTheirDensityAndSaveWork()
    {
        const auto flopsOf = [](int every, const char* variant) {
            FloatTable features{100, std::vector<float>(300)};
            for (std::size_t index = 0; index < features.values.size(); index += every) {
                features.values[index] = 1;
            }
            const Problem problem = problemOf({.graph = graphOf(3, {}), .features = features},
                                              {.text = "model m():\n  return linear(x, 8)"});
            Run run;
            prepareProgram(problem, Variant(variant))->describe(run, never);
            return run.metrics.value(metric::flops).value_or(0) - (3 * 8);
        };
        QCOMPARE(flopsOf(50, "cpu"), 2.0 * 6 * 8);
        QCOMPARE(flopsOf(50, "cpu,sparse-features=off"), 2.0 * 300 * 8);
        QCOMPARE(flopsOf(2, "cpu"), 2.0 * 300 * 8);
    }

    void everyOrderIsAPermutationOfAnyGraph()
    {
        for (int seed = 0; seed < 40; ++seed) {
            Random random(seed, "graph");
            const Graph graph = buildGraph(awkwardEdges(random, seed < 3 ? seed : random.below(3000)));
            std::vector<NodeId> all(graph.nodeCount());
            std::iota(all.begin(), all.end(), 0);
            for (int kind = 0; kind <= static_cast<int>(NodeOrder::Shuffle); ++kind) {
                std::vector<NodeId> order = orderNodes(graph, static_cast<NodeOrder>(kind), seed);
                QCOMPARE(order, orderNodes(graph, static_cast<NodeOrder>(kind), seed));
                std::ranges::sort(order);
                QCOMPARE(order, all);
            }
        }
    }

    void theOrdersOfNeighboursFindCliques()
    {
        const Graph graph = shuffledCliques(400, 20);
        QCOMPARE_LT(shareOfEdgesWithin(graph, 20), 0.02);
        for (const auto& [order, distance] : {std::pair(NodeOrder::Community, 20), std::pair(NodeOrder::Gorder, 20),
                                              std::pair(NodeOrder::Rcm, 60), std::pair(NodeOrder::Metis, 600)}) {
            QCOMPARE_GT(shareOfEdgesWithin(reordered(graph, orderNodes(graph, order, 0)), distance), 0.8);
        }
    }

    void hubGroupsKeepTheFilesOrderWithinAGroup()
    {
        // The mean degree is 1.4, so one group reaches from 2.8 to 5.6.
        const Graph graph = graphOf(5, {{1, 0}, {1, 1}, {1, 2}, {3, 0}, {3, 1}, {3, 2}, {3, 3}});
        QCOMPARE(orderNodes(graph, NodeOrder::Degree, 0), (std::vector<NodeId>{3, 1, 0, 2, 4}));
        QCOMPARE(orderNodes(graph, NodeOrder::HubGroups, 0), (std::vector<NodeId>{1, 3, 0, 2, 4}));
    }

    void aHaloCountsEachForeignNodeOnceForEachPart()
    {
        const Graph graph = graphOf(5, {{0, 2}, {0, 3}, {1, 3}, {0, 4}, {2, 3}, {0, 1}});
        const Partitioning counts = countPartitioning(graph, std::array{0, 0, 1, 1, 2}, 3);
        QCOMPARE(counts.cutEdges, 4);
        QCOMPARE(counts.haloNodes, 3);
        QCOMPARE(counts.largestHalo, 2);
        QCOMPARE(counts.mostNodes, 2);
        QCOMPARE(counts.mostEdges, 4);
    }

    void metisCutsTheRingAndHashingCutsTheCliques()
    {
        const Graph graph = shuffledCliques(40, 20);
        const auto cut = [&](const char* method) {
            return countPartitioning(graph, partition(graph, method, 4, 0), 4).cutEdges;
        };
        QCOMPARE_LT(cut("metis"), graph.edgeCount() / 50);
        QCOMPARE_GT(cut("hash"), graph.edgeCount() * 7 / 10);
        QCOMPARE(partition(graphOf(5, {}), "range", 2, 0), (std::vector{0, 0, 0, 1, 1}));
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::LocalityTest)
#include "locality_test.moc"
