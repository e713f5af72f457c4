#include "app/compare/compare.h"
#include "app/compare/rounds.h"
#include "app/views/cells.h"
#include "app/views/views.h"
#include "profiling/work_kinds.h"
#include "tests/support/testing.h"

#include <cmath>
#include <format>
#include <set>

namespace gnnscope {
namespace {

const Cancellation never;

Request requestFor(const std::string& graph, const std::vector<std::string>& variants, int rounds = 2)
{
    Request request{.workload = {.graph = {.name = graph}, .threads = 2}, .rounds = rounds};
    for (const std::string& text : variants) {
        request.variants.push_back({text, static_cast<int>(request.variants.size())});
    }
    return request;
}

int roundsUntilStop(const std::function<double()>& variant, bool outOfTime)
{
    Rounds rounds({[] { return 10.0; }, variant}, 0);
    while (!rounds.reasonToStop(0, outOfTime)) {
        rounds.runOne();
    }
    return rounds.count();
}

} // namespace

class CompareTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachRoundRunsEveryVariantInANewOrder()
    {
        std::string order;
        const auto sampler = [&](char name) {
            return [&order, name] {
                order += name;
                return 1.0;
            };
        };
        Rounds rounds({sampler('a'), sampler('b'), sampler('c')}, 0);
        std::set<std::string> orders;
        for (int round = 0; round < 60; ++round) {
            rounds.runOne();
            QVERIFY(std::ranges::is_permutation(order, std::string("abc")));
            orders.insert(std::exchange(order, ""));
        }
        QCOMPARE(orders.size(), 6);
    }

    void thePlansOfRemediesAreCountedWithoutRunningThem()
    {
        Request request = requestFor("karate", {"torch-scatter"}, 1);
        request.workload.model = "edgeconv";
        request.workload.settings = {{"hidden", 8}, {"layers", 1}};
        Workbench workbench(never);
        const Comparison comparison = compare(workbench, request);
        std::string counted;
        for (const PlannedWork& plan : comparison.plannedWork) {
            double onEdges = 0;
            for (const WorkItem& item : plan.items) {
                onEdges += item.kind == work::product && item.rows == 156 ? item.width * item.depth : 0;
            }
            counted += std::format("{}: {}; ", plan.variant, onEdges);
        }
        // Hoisting moves the first of a message's two products, which reads both ends, to the nodes.
        QCOMPARE(counted, "cpu: 64; torch-scatter: 192; torch-scatter,hoist: 64; ");
    }

    void roundsStopOnPrecisionOrBudgetButNotOnSignificance()
    {
        Random random(0, "noise");
        const auto clearlyFasterButNoisy = [&] { return 1 + random.unit(); };
        QCOMPARE(roundsUntilStop([] { return 5.0; }, false), 12);
        QCOMPARE(roundsUntilStop(clearlyFasterButNoisy, true), 6);
        QCOMPARE(roundsUntilStop(clearlyFasterButNoisy, false), 300);
    }

    void equalVariantsAreSeldomCalledDifferent()
    {
        // Times that drift, with a long tail, and a penalty for whoever goes first in a round.
        constexpr int trials = 600;
        int called = 0;
        for (int seed = 0; seed < trials; ++seed) {
            Random random(seed, "machine");
            int taken = 0;
            const auto sample = [&] {
                ++taken;
                return (1 + (0.002 * taken)) * (1 + (0.1 * (taken % 2)) - (0.2 * std::log(1 - random.unit())));
            };
            Rounds rounds({sample, sample}, seed);
            while (!rounds.reasonToStop(0, rounds.count() >= seed % 40)) {
                rounds.runOne();
            }
            const Verdict verdict = pairedSpeedup(rounds.samples(0), rounds.samples(1)).verdict;
            called += verdict == Verdict::Faster || verdict == Verdict::Slower ? 1 : 0;
        }
        QCOMPARE_LE(called, trials / 20);
    }

    void aComparisonHasAllItsParts()
    {
        Workbench workbench(never);
        Request request = requestFor("rmat:scale=10", {"torch-sparse", "cpu"}, 6);
        request.workload.task = "train";
        const Comparison comparison = compare(workbench, request);
        QCOMPARE(comparison.workload.settings.at("hidden"), 64.0);
        for (const Run& run : comparison.runs) {
            QVERIFY(run.succeeded());
            QCOMPARE(run.samplesMs.size(), 6);
            QVERIFY(!intervalText(run).empty());
            QCOMPARE(run.adjacency.side, 256);
            for (const char* name : {"layer 2 · aggregate", "loss", "layer 1 · transform (backward)", "update"}) {
                for (const Metric* taken :
                     {&metric::operatorTime, &metric::flops, &metric::leastBytes, &metric::pageFaults}) {
                    QVERIFY(findOperator(run, name)->metrics.value(*taken).has_value());
                }
            }
        }
        VERIFY_CONTAINS(metricCell(comparison.runs[0].metrics, metric::l2HitRate).tip, "cannot be simulated");
        QCOMPARE(comparison.runs[1].metrics.value(metric::sampledSets), 1.0);
        QCOMPARE(comparison.runs[1].missCurve.size(), 14);
        QCOMPARE(std::ranges::max(comparison.runs[1].spans, {}, &Span::row).row, 1);
    }

    void aKernelWithOneTaskIsNoImbalance()
    {
        Workbench workbench(never);
        const Comparison comparison = compare(workbench, requestFor("karate", {"cpu"}, 1));
        VERIFY_CONTAINS(metricCell(comparison.runs[0].metrics, metric::imbalance).tip, "too small to share");
    }

    void onlyTheStartOfALongStreamIsSimulated()
    {
        Workbench workbench(never);
        Request request = requestFor("stream", {"cpu"}, 1);
        request.workload.model = "jodie";
        request.workload.settings = {{"hidden", 8}};
        for (const int events : {6000, 6200}) {
            request.workload.events = events;
            const Readings readings = compare(workbench, request).runs[0].metrics;
            QVERIFY(readings.value(metric::l2HitRate).has_value());
            QCOMPARE(readings.value(metric::memoryTraffic).has_value(), events == 6000);
        }
    }

    void theSimulatorSeesWhatAShuffleCosts()
    {
        Workbench workbench(never);
        const Comparison comparison = compare(
            workbench, requestFor("grid:rows=3000,columns=20", {"cpu", "cpu,reorder=shuffle", "cpu,prefetch=off"}, 1));
        const auto missRate = [&](int run) { return comparison.runs[run].missCurve.at(4).missRate; };
        QCOMPARE_GT(missRate(1), 2 * missRate(0));
        QCOMPARE_LT(std::abs(missRate(2) - missRate(0)), 0.01);
        QCOMPARE_LT(comparison.runs[0].metrics.value(metric::sampledSets).value_or(1), 1);
        VERIFY_CONTAINS(view::missCurve(comparison, {}).note, "One cache set in");
    }

    void aToggleKeepsTheGraphAndTheOtherVariants()
    {
        const Sandbox sandbox;
        const std::string file = sandbox.write("g.txt", "0 1\n");
        Workbench workbench(never);
        int reads = 0;
        const Listener listener{
            .onProgress = [&](const Progress& progress) { reads += progress.readingGraph ? 1 : 0; }};
        const Comparison first = compare(workbench, requestFor(file, {"cpu", "cpu-plain"}), listener);
        const Comparison second = compare(workbench, requestFor(file, {"cpu,fuse=off", "cpu", "cpu"}), listener);
        QCOMPARE(reads, 1);
        QVERIFY(second.runs[1].metrics.value(metric::prepareTime) == first.runs[0].metrics.value(metric::prepareTime));
        QVERIFY(&workbench.contestant(1) != &workbench.contestant(2));

        sandbox.write("g.txt", "0 1\n1 2\n");
        QCOMPARE(compare(workbench, requestFor(file, {"cpu"})).graph.nodes, 3);
    }

    void aTimeShowsUnpairedBeforeTheRoundsAndEveryViewCopes()
    {
        Workbench workbench(never);
        std::vector<Comparison> partials;
        compare(workbench, requestFor("karate", {"torch-scatter", "cpu"}),
                {.onPartial = [&](const Comparison& partial) { partials.push_back(partial); }});
        QVERIFY(!partials.at(0).runs[1].check);
        QVERIFY(partials.at(1).runs[1].metrics.value(metric::medianTime).has_value());
        QCOMPARE(speedupCell(partials[1], partials[1].runs[1]).text, "unpaired");
        for (const Comparison& partial : partials) {
            for (const Placement& placement : allPlacements()) {
                const Table table = placement.describe(partial, {.run = 1, .operatorName = "layer 1 · relu"}).table;
                QVERIFY(std::ranges::all_of(
                    table.rows, [&](const Table::Row& row) { return row.cells.size() == table.columns.size(); }));
            }
        }
    }

    void aWrongOutputShowsNoSpeedup()
    {
        // Sums of these weights overflow float32, but not float64.
        const Sandbox sandbox;
        Request request = requestFor(sandbox.write("g.txt", "0 1 1e30\n1 0 1e30\n"), {"torch-sparse", "cpu"});
        request.workload.model =
            sandbox.write("m.gnn", "model m():\n  return sum(edge_weight * source(sum(edge_weight * source(x))))");
        Workbench workbench(never);
        const Comparison comparison = compare(workbench, request);
        QCOMPARE(checkCell(comparison.runs[1]).text, "FAILED");
        QVERIFY(!comparison.runs[1].speedup);
    }

    void aCancelledComparisonLeavesTheWorkbenchUsable()
    {
        Cancellation cancellation;
        Workbench workbench(cancellation);
        const Listener cancels{.onPartial = [&](const Comparison&) { cancellation.request(); }};
        QVERIFY_THROWS_EXCEPTION(Cancelled, compare(workbench, requestFor("karate", {"cpu", "cpu-plain"}), cancels));
        cancellation.clear();
        QVERIFY(compare(workbench, requestFor("karate", {"cpu", "cpu-plain"})).runs[1].succeeded());
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::CompareTest)
#include "compare_test.moc"
