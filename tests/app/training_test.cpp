#include "app/compare/compare.h"
#include "app/compare/training.h"
#include "engine/plan/links.h"
#include "engine/plan/scores.h"
#include "tests/support/graphs.h"
#include "tests/support/testing.h"

#include <set>

namespace gnnscope {
namespace {

const Cancellation never;

Comparison trained(Workload workload, const std::vector<VariantChoice>& variants = {{"cpu"}})
{
    Workbench workbench(never);
    workload.task = "train";
    return compare(workbench, {.workload = workload, .variants = variants, .rounds = 1});
}

/// Forty rings and stars of four to seven nodes. The class is the shape, and the number is the size.
void writeCollection(const Sandbox& sandbox, const std::string& labelFile)
{
    std::string edges;
    std::string indicator;
    std::string kinds;
    std::string labels;
    for (int graph = 0, first = 1; graph < 40; ++graph) {
        const int size = 4 + (graph / 2 % 4);
        for (int node = 0; node < size; ++node) {
            const int other = graph % 2 == 0 ? (node + 1) % size : 0;
            edges += node == other ? "" : std::format("{0}, {1}\n{1}, {0}\n", first + node, first + other);
            indicator += std::format("{}\n", graph + 1);
            kinds += "0\n";
        }
        labels += labelFile == "labels" ? std::format("{}\n", graph % 2) : std::format("{}.5\n", size);
        first += size;
    }
    sandbox.write("S_A.txt", edges);
    sandbox.write("S_graph_indicator.txt", indicator);
    sandbox.write("S_node_labels.txt", kinds);
    sandbox.write(std::format("S_graph_{}.txt", labelFile), labels);
}

} // namespace

class TrainingTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void warmUpAndEvaluationStayOutOfTheStepTime()
    {
        const Training training{
            .epochs = {{900, 2, {}, 0.1, 0.2}, {910, 1, {}, 0.7, 0.6}, {920, 1, {}, 0.5, 0.9}, {930, 1, {}, 0.5, 0.9}},
            .best = 1};
        const Training other{.epochs = {{900, 1, {}, 0.9, 0.8}}};
        Run run;
        summariseTrainings({training, other}, {}, run);
        QCOMPARE(run.metrics.value(metric::epochTime), 10);
        QCOMPARE(run.metrics.value(metric::testAccuracy).value_or(0), 0.7);
        QCOMPARE(run.metrics.value(metric::testSpread).value_or(0), std::sqrt(0.02));
        noteTimeToAccuracy(0.6, run);
        QCOMPARE(run.metrics.value(metric::timeToAccuracy), 910);
    }

    void backEndsLearnNodesAlike()
    {
        const Comparison comparison =
            trained({.graph = {.name = "karate"}, .epochs = 30, .seeds = 2}, {{"torch-sparse"}, {"cpu,reorder=rcm"}});
        for (const Run& run : comparison.runs) {
            QCOMPARE_GE(run.metrics.value(metric::testAccuracy), 0.8);
            QVERIFY(run.metrics.value(metric::testSpread) && run.metrics.value(metric::timeToAccuracy));
        }
        QCOMPARE_LT(std::abs(comparison.runs[0].epochs.at(9).loss.value_or(0) -
                             comparison.runs[1].epochs.at(9).loss.value_or(1)),
                    1e-4);
    }

    void inventedLabelsGiveNoAccuracy()
    {
        const Run run = trained({.graph = {.name = "grid:rows=5,columns=5"}, .epochs = 2}).runs.front();
        VERIFY_CONTAINS(run.metrics.find(metric::testAccuracy)->reason, "invented");
        QVERIFY(run.epochs.at(1).loss && !run.epochs.at(1).validationScore);
    }

    void graphsAreClassifiedAndRegressed()
    {
        const Sandbox shapes;
        writeCollection(shapes, "labels");
        const Run classified =
            trained({.graph = {.name = shapes.path()}, .model = "gcn", .readout = "mean", .epochs = 200}).runs.front();
        QCOMPARE(classified.metrics.value(metric::testAccuracy), 1);
        const Sandbox sizes;
        writeCollection(sizes, "attributes");
        QCOMPARE_LT(trained({.graph = {.name = sizes.path()}, .model = "sage", .epochs = 200})
                        .runs.front()
                        .metrics.value(metric::testError)
                        .value_or(9),
                    0.3);
    }

    void heldOutLinksAreHiddenAndThenPredicted()
    {
        Random random(3, "links");
        Dataset dataset{.graph = symmetrised(buildGraph(awkwardEdges(random, 200)))};
        const Graph whole = dataset.graph;
        const Objective objective = linkObjective(dataset, 0);
        const Pairs& test = objective.testPairs;
        QVERIFY(!test.linked.empty());
        for (std::size_t pair = 0; pair < test.linked.size(); ++pair) {
            QCOMPARE(std::ranges::binary_search(whole.sourcesOf(test.firsts[pair]), test.seconds[pair]),
                     test.linked[pair] == 1);
            QVERIFY(!std::ranges::binary_search(dataset.graph.sourcesOf(test.firsts[pair]), test.seconds[pair]));
            QVERIFY(!std::ranges::binary_search(dataset.graph.sourcesOf(test.seconds[pair]), test.firsts[pair]));
        }
        const Run run = trained({.graph = {.name = "communities:nodes=400,size=20,degree=5,inside=1"},
                                 .predict = "links",
                                 .epochs = 20})
                            .runs.front();
        QCOMPARE_GT(run.metrics.value(metric::testAuc), 0.9);
    }

    void theAreaUnderTheCurveHalvesTies()
    {
        const Objective objective{.kind = Objective::Kind::Flags,
                                  .labels = {.targets = {1, {0, 1, 0, 1, NAN}}, .split = std::vector(5, Part::Test)}};
        const FloatTable output{1, {-1, 2, 2, 3, 9}};
        QCOMPARE(areaUnderCurve(objective, output, Part::Test), 0.875);
        QCOMPARE(scoreOf(objective, output, Part::Test), 0.75);
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::TrainingTest)
#include "training_test.moc"
