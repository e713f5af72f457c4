// What a comparison says of other caches, other machines, batches and changed results.
#include "app/compare/compare.h"
#include "app/compare/payoff.h"
#include "app/views/labels.h"
#include "app/views/repeat_command.h"
#include "app/views/views.h"
#include "tests/support/testing.h"

namespace gnnscope {
namespace {

const Cancellation never;

Request requestFor(const std::string& graph, const std::string& task, const std::vector<std::string>& variants)
{
    Request request{.workload = {.graph = {.name = graph}, .task = task, .threads = 2}, .rounds = 1};
    for (const std::string& text : variants) {
        request.variants.push_back({text, static_cast<int>(request.variants.size())});
    }
    return request;
}

Comparison compared(const Request& request)
{
    Workbench workbench(never);
    return compare(workbench, request);
}

double figure(const Run& run, const Metric& metric)
{
    return run.metrics.value(metric).value_or(NAN);
}

} // namespace

class WhatIfTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void otherCachesAreSimulatedAgain()
    {
        Workbench workbench(never);
        Request request = requestFor("communities:nodes=8000", "infer", {"cpu", "cpu,reorder=community"});
        request.whatIf.caches = "16K/4,256K/8,8M/16";
        const Comparison small = compare(workbench, request);
        QCOMPARE_GT(figure(small.runs[1], metric::l2HitRate), figure(small.runs[0], metric::l2HitRate) + 0.3);
        request.whatIf.caches = "16K/4,64M/16";
        const Comparison large = compare(workbench, request);
        QCOMPARE(figure(large.runs[0], metric::l2HitRate), 1.0);
        QVERIFY(!large.runs[0].metrics.value(metric::l3HitRate));
        VERIFY_CONTAINS(repeatCommand(large), "--caches");
    }

    void aColumnMajorLayoutWastesItsLines()
    {
        Request request = requestFor("uniform:nodes=20000,degree=4", "infer", {"cpu", "cpu,layout=column-major"});
        request.whatIf.caches = "8K/4";
        const Comparison comparison = compared(request);
        QCOMPARE(comparison.runs[0].arrays.at(0).value(metric::lineUse), 1.0);
        QCOMPARE_LT(comparison.runs[1].arrays.at(0).value(metric::lineUse).value_or(1), 0.4);
    }

    void reorderingIsJudgedAgainstItsTwin()
    {
        const auto noteFor = [](double milliseconds) {
            std::vector<Run> runs{{.variant = "cpu", .check = Check{.passed = true}, .samplesMs = std::vector(6, 10.0)},
                                  {.variant = "cpu,reorder=rcm",
                                   .check = Check{.passed = true},
                                   .samplesMs = std::vector(6, milliseconds)}};
            runs[1].metrics.set(metric::prepareTime, 100);
            judgeReordering(runs);
            return runs[1].notes.at(0);
        };
        VERIFY_CONTAINS(noteFor(8), "after an estimated 50 runs");
        VERIFY_CONTAINS(noteFor(10), "does not pay");
    }

    void aChangedResultShowsItsErrorAndAccuracy()
    {
        Request request = requestFor("karate", "train", {"cpu", "cpu,precision=bf16", "cpu,maxk=4"});
        request.workload.epochs = 30;
        const Comparison comparison = compared(request);
        QVERIFY(!comparison.runs[0].metrics.value(metric::resultError));
        QCOMPARE_GT(figure(comparison.runs[1], metric::resultError), 1e-4);
        QCOMPARE_LT(figure(comparison.runs[1], metric::resultError), 1e-2);
        QCOMPARE_GT(figure(comparison.runs[2], metric::resultError), 0.1);
        for (const Run& run : comparison.runs) {
            QCOMPARE_GT(figure(run, metric::testAccuracy), 0.5);
            QVERIFY(std::ranges::any_of(run.bands, [](const BandFigures& band) { return band.accuracy.has_value(); }));
        }
    }

    void exchangedBytesAreCountedForEachLayer()
    {
        // Two rows of the grid of ten columns lie at the cut.
        Request request = requestFor("grid:rows=4,columns=10", "infer", {"cpu", "cpu,precision=bf16"});
        request.whatIf = {.parts = 2, .partition = "range", .linkGigabits = 1e-6};
        const Comparison comparison = compared(request);
        const Run& run = comparison.runs[0];
        QCOMPARE(comparison.partitionings.size(), 3);
        QCOMPARE(figure(run, metric::haloNodes), 20);
        // The halo of the features is fetched only once.
        QVERIFY(!findOperator(run, "layer 1 · aggregate")->metrics.value(metric::exchangedBytes));
        QCOMPARE(findOperator(run, "layer 2 · aggregate")->metrics.value(metric::exchangedBytes), 20 * 16 * 4);
        QCOMPARE(figure(comparison.runs[1], metric::exchangedBytes), 20 * 16 * 2);
        // At a thousand bits a second, nothing else counts.
        QCOMPARE(std::round(figure(run, metric::distributedTime) / 100), 10 * 16 * 4 * 8 / 100);
    }

    void anEpochReportsItsCacheAndEveryViewCopes()
    {
        Request request = requestFor("rmat:scale=11", "minibatch",
                                     {"cpu", "cpu,feature-cache=presample", "cpu,feature-cache=belady",
                                      "torch-sparse,sampler=cluster", "cpu,sampler=sign"});
        request.workload.batchSize = 100;
        request.workload.epochs = 2;
        const Comparison comparison = compared(request);
        QVERIFY(std::ranges::all_of(comparison.runs, &Run::succeeded));
        QVERIFY(!comparison.runs[0].metrics.value(metric::featureHitRate));
        QCOMPARE(figure(comparison.runs[0], metric::batches), 13);
        for (const auto& [run, policy] : {std::pair(1, "presample"), std::pair(2, "belady")}) {
            const auto curve = std::ranges::find(comparison.runs[0].policies, policy, &PolicyCurve::policy);
            QCOMPARE(curve->points.at(3), std::pair(0.1, figure(comparison.runs[run], metric::featureHitRate)));
        }
        for (const Placement& placement : allPlacements()) {
            const Table table = placement.describe(comparison, {.run = 1}).table;
            QVERIFY(std::ranges::all_of(
                table.rows, [&](const Table::Row& row) { return row.cells.size() == table.columns.size(); }));
        }
    }

    void everySamplerLearns()
    {
        Request request =
            requestFor("karate", "minibatch", {"cpu", "cpu,sampler=cluster", "cpu,sampler=saint", "cpu,sampler=sign"});
        request.workload.batchSize = 12;
        request.workload.epochs = 40;
        for (const Run& run : compared(request).runs) {
            QVERIFY2(figure(run, metric::testAccuracy) > 0.6, run.variant.c_str());
        }
    }

    void withoutAGpuItsVariantsAreRefused()
    {
        if (std::filesystem::exists("/dev/nvidiactl") || std::filesystem::exists("/dev/dxg")) {
            QSKIP("this machine may have one");
        }
        for (const char* variant : {"cuda", "torch-sparse,gpu"}) {
            VERIFY_CONTAINS(inputErrorOf([&] { compared(requestFor("karate", "infer", {"cpu", variant})); }),
                            "no GPU was found");
        }
    }

    void whatDoesNotFitIsRefusedWithTheReason()
    {
        const auto refusal = [](const char* task, const char* variant, const std::function<void(Request&)>& change) {
            Request request = requestFor("karate", task, {variant});
            change(request);
            return inputErrorOf([&] { compared(request); });
        };
        const auto nothing = [](Request&) {};
        VERIFY_CONTAINS(refusal("train", "cpu,pipeline", nothing), "for the task minibatch");
        VERIFY_CONTAINS(refusal("minibatch", "cpu,reorder", nothing), "numbers its own nodes");
        VERIFY_CONTAINS(refusal("minibatch", "pyg,sampler=saint", nothing), "does not apply to pyg");
        VERIFY_CONTAINS(refusal("infer", "cpu,edge-tiling=3", nothing), "from 16 to");
        VERIFY_CONTAINS(refusal("minibatch", "cpu", [](Request& request) { request.workload.batchSize = 0; }), "batch");
        VERIFY_CONTAINS(refusal("minibatch", "cpu", [](Request& request) { request.workload.fanouts = {0}; }),
                        "fan-out");
        VERIFY_CONTAINS(
            refusal("minibatch", "cpu,sampler=saint", [](Request& request) { request.workload.predict = "links"; }),
            "Only neighbour sampling");
        VERIFY_CONTAINS(refusal("minibatch", "cpu", [](Request& request) { request.whatIf.parts = 2; }), "whole graph");
        VERIFY_CONTAINS(refusal("infer", "cpu", [](Request& request) { request.whatIf.linkGigabits = 0; }),
                        "link speed");
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::WhatIfTest)
#include "what_if_test.moc"
