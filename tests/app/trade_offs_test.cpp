// Each figure of the trade-offs against a case worked by hand, and then the commands that show them.
#include "app/compare/trade_offs.h"
#include "app/views/trade_offs.h"
#include "engine/graph/damage.h"
#include "engine/sampling/feature_cache.h"
#include "profiling/statistics.h"
#include "tests/support/graphs.h"
#include "tests/support/terminal.h"

#include <cmath>

#define COMPARE_NEAR(found, expected, tolerance) QCOMPARE_LE(std::abs((found) - (expected)), tolerance)

namespace gnnscope {
namespace {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& more)
{
    first.insert(first.end(), more.begin(), more.end());
    return first;
}

double metricOf(const nlohmann::json& run, const std::string& key)
{
    return run.at("metrics").at(key).at("value");
}

Graph mirroredRing(NodeId nodes)
{
    Graph ring;
    for (NodeId node = 0; node < nodes; ++node) {
        const NodeId before = (node + nodes - 1) % nodes;
        const NodeId after = (node + 1) % nodes;
        ring.sources.insert(ring.sources.end(), {std::min(before, after), std::max(before, after)});
        ring.offsets.push_back(std::ssize(ring.sources));
    }
    return ring;
}

/// Each epoch takes half an hour, and the last is the best.
Training trainingWith(const std::vector<double>& validationScores, double testScore)
{
    Training training;
    for (const double score : validationScores) {
        training.epochs.push_back({.elapsedMs = 1.8e6 * static_cast<double>(training.epochs.size() + 1),
                                   .validationScore = score,
                                   .testScore = testScore});
    }
    training.best = static_cast<int>(training.epochs.size()) - 1;
    return training;
}

Run runWith(int slot, const std::string& variant, double milliseconds, const std::vector<double>& accuracies)
{
    Run run;
    run.slot = slot;
    run.variant = variant;
    run.metrics.set(metric::meanTimeToAccuracy, milliseconds);
    run.metrics.set(metric::testAccuracy, meanOf(accuracies));
    run.tradeOffs.bySeed[std::string(metric::testAccuracy.key)] = accuracies;
    return run;
}

Words shortTraining(const char* command)
{
    return {command, "planted:nodes=1500", "--model", "sage",     "--task", "minibatch", "--fanouts",
            "5,5",   "--batch-size",       "64",      "--epochs", "5",      "--rounds",  "1"};
}

} // namespace

class TradeOffsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void intervalsAreStudentsAndWilsons()
    {
        // The deviation is 1, so the reach is 4.303 / √3.
        const Interval three = meanInterval(std::vector{1.0, 2.0, 3.0}).value_or(Interval());
        COMPARE_NEAR(three.low, 2 - 2.4843, 1e-3);
        COMPARE_NEAR(three.high, 2 + 2.4843, 1e-3);
        QVERIFY(!meanInterval(std::vector{1.0}));

        // Seeds that differ widely still show a difference that each of them has.
        const Interval paired =
            differenceInterval(std::vector{10.0, 50.0, 90.0}, std::vector{14.0, 55.0, 96.0}).value_or(Interval());
        COMPARE_NEAR(paired.low, 5 - 2.4843, 1e-3);

        const Interval share = shareInterval(0.8, 20);
        COMPARE_NEAR(share.low, 0.5840, 1e-3);
        COMPARE_NEAR(share.high, 0.9193, 1e-3);
    }

    void edgesAreDroppedInBothDirections()
    {
        const Graph ring = mirroredRing(20);
        const Graph less = withEdgesDropped(ring, 0.1, 3);
        const Graph half = withEdgesDropped(ring, 0.5, 3);
        QCOMPARE(less.edgeCount(), 36);
        QCOMPARE(half.edgeCount(), 20);
        QCOMPARE(withEdgesDropped(ring, 1, 3).edgeCount(), 0);
        QVERIFY(withEdgesDropped(ring, 0, 3) == ring);
        QCOMPARE(transposed(less).sources, less.sources);
        QCOMPARE_NE(withEdgesDropped(ring, 0.5, 4).sources, half.sources);
        for (NodeId node = 0; node < 20; ++node) {
            QVERIFY(std::ranges::includes(less.sourcesOf(node), half.sourcesOf(node)));
        }
    }

    void noiseFollowsEachColumnsDeviation()
    {
        constexpr int rows = 10'000;
        FloatTable features{.width = 2};
        for (int row = 0; row < rows; ++row) {
            features.values.insert(features.values.end(), {7, row % 2 == 0 ? 4.0F : -4.0F});
        }
        const FloatTable noisy = withNoise(features, std::array{0, 1}, 0.5, 1);
        double squares = 0;
        for (int row = 0; row < rows; ++row) {
            COMPARE_NEAR(noisy.row(row)[0], 7, 1e-5);
            squares += std::pow(noisy.row(row)[1] - features.row(row)[1], 2);
        }
        COMPARE_NEAR(std::sqrt(squares / rows), 2, 0.05);
    }

    void theWorstGroupHasEnoughTestNodes()
    {
        // Of 25, 20 and 19 test nodes, 20, 12 and 0 are right. Each group has one wrong training node too.
        NodeGroups groups{.names = {"a", "b", "c"}};
        Labels labels{.classes = 2};
        std::vector<int> predicted;
        for (const auto& [group, tested, right] :
             std::vector<std::array<int, 3>>{{0, 25, 20}, {1, 20, 12}, {2, 19, 0}}) {
            for (int node = 0; node <= tested; ++node) {
                groups.ofNode.push_back(group);
                labels.values.push_back(1);
                labels.split.push_back(node < tested ? Part::Test : Part::Training);
                predicted.push_back(node < right ? 1 : 0);
            }
        }
        const std::vector<GroupFigures> figures = accuracyByGroup(groups, labels, predicted);
        QCOMPARE(figures[0].nodes, 26);
        QCOMPARE(figures[0].accuracy, 0.8);
        QCOMPARE(figures[2].accuracy, 0.0);
        QCOMPARE(worstAccuracy(figures), 0.6);
        QVERIFY(!worstAccuracy(std::span(figures).subspan(2)));
    }

    void aQuotaGivesEachGroupItsShare()
    {
        // The two hubs are a third of the nodes, so they get one place in each three.
        const std::vector<int> groupOf{0, 0, 1, 1, 1, 1};
        QCOMPARE(withQuotas({1, 0, 5, 4, 3, 2}, groupOf), (std::vector<NodeId>{5, 1, 4, 3, 0, 2}));
    }

    void energyCarbonAndCostComeFromWhatIsGiven()
    {
        // The seeds reach 0.7 after half an hour and after an hour and a half: an hour in the mean.
        const std::vector trainings{trainingWith({0.7, 0.8}, 0.5), trainingWith({0.1, 0.6, 0.9}, 0.7)};
        const Tariffs tariffs{.watts = 200, .gramsPerKilowattHour = 400, .pricePerHour = 3};
        Run estimated;
        noteTradeOffs(trainings, std::array{0.7, 0.7}, tariffs, estimated);
        QCOMPARE(estimated.metrics.value(metric::meanTimeToAccuracy), 3.6e6);
        QCOMPARE(estimated.metrics.value(metric::estimatedEnergyToAccuracy).value_or(0), 720'000.0);
        QCOMPARE(estimated.metrics.value(metric::carbon).value_or(0), 80.0);
        QCOMPARE(estimated.metrics.value(metric::cost).value_or(0), 3.0);
        QCOMPARE(estimated.metrics.value(metric::testAccuracy).value_or(0), 0.6);

        Run measured;
        measured.metrics.set(metric::energy, 90'000);
        noteTradeOffs(trainings, std::array{0.7, 0.7}, tariffs, measured);
        QCOMPARE(measured.metrics.value(metric::energyToAccuracy).value_or(0), 180'000.0);
        QCOMPARE(measured.metrics.value(metric::carbon).value_or(0), 20.0);

        Run untold;
        noteTradeOffs(trainings, std::array{0.7, 0.7}, {}, untold);
        Run unreached;
        noteTradeOffs(trainings, std::array{0.85, 0.7}, tariffs, unreached);
        for (const Metric* each : {&metric::estimatedEnergyToAccuracy, &metric::carbon, &metric::cost}) {
            QVERIFY(!untold.metrics.value(*each) && !unreached.metrics.value(*each));
        }
    }

    void privacyIsAccountedByTheFormula()
    {
        // Δ = 2 and ln(1/δ) = 8, so σ = 4 gives 4/32 + 2·4/4.
        const PrivacyAccount mirrored{.hops = 2, .delta = std::exp(-8), .undirected = true};
        QCOMPARE(mirrored.epsilonOf(4), 2.125);
        QCOMPARE(mirrored.noiseFor(2.125), 4.0);
        QCOMPARE((PrivacyAccount{.hops = 1, .delta = std::exp(-8)}.epsilonOf(2)), 2.125);
    }

    void privateSumsAreOfUnitRowsAndCountAnEdgeOnce()
    {
        const Graph graph = graphOf(3, {{0, 2}, {0, 2}, {1, 2}});
        const FloatTable features{.width = 2, .values = {5, 0, 0, 2, 3, 4}};
        const FloatTable exact = noisyPropagation(graph, features, 1, 0, 1);
        const std::vector expected{0.6, 0.8, std::sqrt(0.5), std::sqrt(0.5)};
        for (std::size_t column = 0; column < expected.size(); ++column) {
            COMPARE_NEAR(exact.row(2)[column], expected[column], 1e-6);
        }

        // A sum of length 1 with noise σ in 10,000 numbers keeps about 1 / √(1 + 10,000 σ²) of its direction.
        constexpr int width = 10'000;
        const FloatTable wide{.width = width, .values = std::vector<float>(2UL * width, 1)};
        const FloatTable noisy = noisyPropagation(graphOf(2, {{0, 1}}), wide, 1, 0.01, 1);
        const std::span<const float> sum = noisy.row(1).subspan(width);
        COMPARE_NEAR(std::reduce(sum.begin(), sum.end(), 0.0) / 100, std::sqrt(0.5), 0.02);
    }

    void theVerdictPassesOverNoiseButNotOverALoss()
    {
        Comparison comparison;
        comparison.runs = {runWith(0, "cpu", 900, {0.80, 0.82, 0.81}),
                           runWith(1, "cpu,sampler=cluster", 500, {0.81, 0.80, 0.80}),
                           runWith(2, "cpu,sampler=sign", 100, {0.70, 0.73, 0.70}),
                           runWith(3, "torch-sparse", 950, {0.79, 0.82, 0.81})};
        const std::string verdict = verdictOnTradeOffs(comparison);
        VERIFY_CONTAINS(
            verdict,
            "sampler=cluster is the fastest of the variants that lose no accuracy beyond the noise of 3 seeds");
        VERIFY_CONTAINS(verdict, "sampler=sign takes only 100 ms, but loses 10.0 points");

        const std::vector<const Run*> runs = trainedRuns(comparison);
        for (const Run* run : runs) {
            QCOMPARE(isDominated(*run, runs, tradeOffAxis("time"), tradeOffAxis("accuracy")),
                     run->variant == "torch-sparse");
        }
    }

    void timesAreComparedAsRatios()
    {
        const auto taking = [](const std::vector<double>& milliseconds) {
            Run run;
            run.tradeOffs.bySeed[std::string(metric::meanTimeToAccuracy.key)] = milliseconds;
            return run;
        };
        QVERIFY(!differenceIsNoise(tradeOffAxis("time"), taking({70, 120}), taking({7, 13})));
        QVERIFY(differenceIsNoise(tradeOffAxis("time"), taking({70, 120}), taking({60, 130})));

        // The logarithms have a deviation of ln 2, so the factor is 2 to the power of 4.303 / √3.
        const Interval interval = tradeOffAxis("time").intervalIn(taking({10, 20, 40})).value_or(Interval());
        COMPARE_NEAR(interval.low, 70.0 / 3 / 5.596, 1e-2);
        COMPARE_NEAR(interval.high, 70.0 / 3 * 5.596, 1e-1);
    }

    void aRunHasEveryFigureAndItsReportTheSection()
    {
        const Terminal terminal;
        const auto found =
            terminal.ask(shortTraining("run") +
                         Words{"--seeds", "2", "--target-accuracy", "0.25", "--watts", "50", "--carbon-intensity",
                               "300", "--price", "2", "--variant", "cpu,feature-cache=degree", "--variant",
                               "cpu,feature-cache=degree,cache-quota", "--variant", "cpu,privacy=1"});
        QVERIFY2(found.is_object(), found.dump().c_str());
        const auto& plain = found.at("runs").at(0);
        const auto& quota = found.at("runs").at(1);
        const auto& hidden = found.at("runs").at(2);
        QCOMPARE(plain.at("by_seed").at("robustness.edge_drop_accuracy").size(), 2);
        QCOMPARE(metricOf(plain, "cost.to_accuracy"), metricOf(plain, "train.mean_time_to_accuracy_ms") * 2 / 3.6e6);
        const std::vector<double> curve = plain.at("robustness").at("edges_dropped");
        QCOMPARE_LT(curve.back(), curve.front() - 0.1);

        const auto hitsOfSmallNodes = [](const nlohmann::json& run) {
            return run.at("groups").at(3).at("feature_hit_rate").get<double>();
        };
        QCOMPARE(hitsOfSmallNodes(plain), 0.0);
        QCOMPARE_GT(hitsOfSmallNodes(quota), 0.05);
        QCOMPARE_LT(metricOf(quota, "feature_cache.hit_rate"), metricOf(plain, "feature_cache.hit_rate"));

        // Two hops on mirrored edges have Δ = 2.
        const double noise = metricOf(hidden, "privacy.noise");
        QCOMPARE((2 / (noise * noise)) + (2 * std::sqrt(2 * std::log(1e5)) / noise), 1.0);
        QCOMPARE_LT(metricOf(hidden, "train.test_accuracy"), metricOf(plain, "train.test_accuracy") - 0.1);

        QCOMPARE(terminal.run({"report", "-o", "r.md", "--sections", "Who gains", "--axes", "cost,robustness"}).status,
                 0);
        const std::string report = contentOf(terminal.path("r.md"));
        for (const char* text :
             {"Pareto front", "Fairness by group", "Robustness to dropped edges", "With privacy at ε = 1"}) {
            VERIFY_CONTAINS(report, text);
        }
    }

    void aModelThatReadsNoEdgesLosesNothingWithThem()
    {
        const Terminal terminal;
        terminal.write(
            "mlp.gnn",
            "layer dense(h, width):\n    return linear(h, width)\nmodel mlp():\n    return dense(x, classes)\n");
        for (const char* variant : {"torch-sparse", "cpu,reorder=degree"}) {
            const auto run = terminal
                                 .ask({"run", "planted:nodes=600", "--model", "mlp.gnn", "--epochs", "20", "--rounds",
                                       "1", "--variant", variant})
                                 .at("runs")
                                 .at(0);
            QCOMPARE(metricOf(run, "robustness.edge_drop_accuracy"), metricOf(run, "train.test_accuracy"));
        }
    }

    void groupsComeFromAColumnOfTheNodes()
    {
        const Terminal terminal;
        std::string edges = "source,target\n";
        std::string nodes = "id,size,Region,label\n";
        for (int node = 0; node < 60; ++node) {
            edges += std::format("n{},n{}\n", node, (node + 2) % 60);
            nodes += std::format("n{},{},{},{}\n", 59 - node, node % 2, node < 45 ? "north" : "south", node % 2);
        }
        terminal.write("edges.csv", edges);
        terminal.write("nodes.csv", nodes);
        const Words command{"run",      "edges.csv", "--nodes",   "nodes.csv", "--epochs", "2",
                            "--rounds", "1",         "--variant", "cpu",       "--groups"};
        const auto groups = terminal.ask(command + Words{"region"}).at("runs").at(0).at("groups");
        QCOMPARE(groups.size(), 2);
        QCOMPARE(groups.at(1).at("name"), "south");
        QCOMPARE(groups.at(1).at("nodes"), 15);
        QCOMPARE(terminal.ask(command + Words{"class"}).at("runs").at(0).at("groups").at(0).at("nodes"), 30);
        VERIFY_CONTAINS(terminal.ask(command + Words{"age"}).dump(), "the nodes have no column");

        terminal.write("nodes.csv", nodes + "n60,1,North,0\n");
        VERIFY_CONTAINS(terminal.ask(command + Words{"region"}).dump(), "differ only in letter case");
    }

    void privacyRefusesWhatWouldReadTheEdges()
    {
        const Terminal terminal;
        VERIFY_CONTAINS(terminal.ask(shortTraining("run") + Words{"--variant", "cpu,privacy=2,sampler=cluster"}).dump(),
                        "would read the edges");
        VERIFY_CONTAINS(terminal.ask(shortTraining("run") + Words{"--variant", "cpu,privacy=0"}).dump(),
                        "privacy cannot be");
    }

    void theIdsOfAnEmbeddingAreNeitherDamagedNorPropagated()
    {
        const Terminal terminal;
        terminal.write("ids.gnn", "model ids():\n"
                                  "    return sage_conv(embedding(node_id(), nodes, 8), classes)\n");
        const auto found =
            terminal.ask({"run", "planted:nodes=600", "--model", "ids.gnn", "--task", "minibatch", "--epochs", "3",
                          "--rounds", "1", "--variant", "cpu", "--variant", "torch-scatter,privacy=4"});
        QVERIFY2(found.is_object(), found.dump().c_str());
        const auto& noisy = found.at("runs").at(0).at("robustness").at("noisy_features");
        QCOMPARE(noisy.back(), noisy.front());
        QVERIFY(found.at("runs").at(1).at("check").at("passed"));
    }

    void theTunerKeepsToItsLimits()
    {
        const Terminal terminal;
        const Words tune{"tune", "planted:nodes=600", "--budget", "1", "--rounds", "1", "--variant", "cpu"};
        VERIFY_CONTAINS(terminal.ask(tune + Words{"--max-memory", "1KiB"}).dump(),
                        "Nothing that the tuner tried fits in 1 KiB");
        VERIFY_CONTAINS(terminal.ask(tune + Words{"--max-memory", "1GiB"}).dump(), "GiB allowed");
        VERIFY_CONTAINS(terminal.ask(tune + Words{"--max-accuracy-loss", "1%"}).dump(), "needs real labels");

        const auto found = terminal.ask(tune + Words{"--max-accuracy-loss", "1%", "--epochs", "10"});
        QVERIFY2(found.is_object(), found.dump().c_str());
        QCOMPARE_GT(found.at("trials").size(), 1);
    }
};

} // namespace gnnscope

QTEST_GUILESS_MAIN(gnnscope::TradeOffsTest)
#include "trade_offs_test.moc"
