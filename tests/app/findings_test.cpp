// Each rule on records as a workspace holds them: one where it fires, and one where it must not.
#include "app/findings/findings.h"
#include "profiling/search_metrics.h"
#include "profiling/work_kinds.h"
#include "tests/support/testing.h"

#include <set>

namespace gnnscope {
namespace {

using enum OperatorGroup;
using Change = std::function<void(Comparison&, Run&)>;

OperatorRecord operatorOf(std::string name, OperatorGroup group, double milliseconds, int input)
{
    OperatorRecord op{.name = std::move(name),
                      .group = group,
                      .phase = PassPhase::Forward,
                      .rows = RowSet::Nodes,
                      .width = 128,
                      .inputs = {input}};
    op.metrics.set(metric::operatorTime, milliseconds);
    return op;
}

void setTimes(Run& run, double aggregate, double transform)
{
    run.operators = {operatorOf("aggregate", Aggregate, aggregate, -1),
                     operatorOf("transform", Transform, transform, 0)};
    run.operators[1].metrics.set(metric::flops, 6.5e9);
    run.metrics.set(metric::medianTime, aggregate + transform);
}

/// One GCN layer at the machine's limits, on a graph with nothing for an order to find.
Comparison healthy(const std::string& variant)
{
    Run run{.variant = variant, .check = Check{.passed = true}, .samplesMs = std::vector<double>(8, 90)};
    setTimes(run, 65, 25);
    run.metrics.set(metric::l2HitRate, 0.02);
    return {
        .workload = {.threads = 2},
        .graph = {.nodes = 200'000, .edges = 4'000'000, .inputWidth = 128, .degrees = {{16, 31, 200'000, 4'000'000}}},
        .machine = {.caches = {{32 << 10}, {1 << 20}, {32 << 20}}},
        .runs = {run},
        .roofs = Roofs{2, 380, {600, 300, 150}, 45, 0.25}};
}

struct Case {
    std::string_view rule;
    std::string variant;
    std::string remedy;
    Change setting; ///< under which it must still be silent
    Change fault;
};

Change reading(const Metric& metric, double value)
{
    return [&metric, value](Comparison&, Run& run) { run.metrics.set(metric, value); };
}

Change times(double aggregate, double transform)
{
    return [=](Comparison&, Run& run) { setTimes(run, aggregate, transform); };
}

void inBatches(Comparison& comparison, Run& run)
{
    comparison.workload.task = "minibatch";
    run.metrics.set(metric::sampleTime, 5);
    run.metrics.set(metric::transferTime, 40);
    run.metrics.set(metric::featureHitRate, 0.6);
    run.policies = {{"presample", {{0.1, 0.6}}}};
}

void onStream(Comparison& comparison, Run& run)
{
    comparison.temporal = true;
    run.stream = StreamFigures{.stages = {{.requested = 100, .distinct = 100, .computed = 100, .edges = 2000}}};
    run.metrics.set(metric::copyTime, 1);
}

void onTwoRanks(Comparison& comparison, Run& run)
{
    comparison.machine.cores = 2;
    run.ranks = {{.edges = 3'000'000, .phaseMs = {80}}, {.edges = 1'000'000, .phaseMs = {79}}};
    run.partitioning = Partitioning{.method = "range", .parts = 2};
    run.scaling = {{.ranks = 2, .withoutOverlapMs = 90, .withOverlapMs = 70}};
    run.metrics.set(metric::cutShare, 0.05);
    run.metrics.set(metric::rankCompute, 80);
    run.metrics.set(metric::rankPacking, 8);
    run.metrics.set(metric::networkWait, 2);
    run.metrics.set(metric::rankImbalance, 1.01);
}

WorkItem productOf(int op, double rows)
{
    return {op, std::string(work::product), rows, 128, 128};
}

/// The pass leaves that share of the transform's work.
Change passLeaves(const std::string& pass, double share)
{
    return [=](Comparison& comparison, Run& run) {
        run.plans = {{.flops = 1e9, .leastBytes = 1e9, .edgeBytes = 1e9}, {.pass = pass, .taken = false}};
        comparison.plannedWork = {{run.variant, {productOf(0, 1e3), productOf(1, 1e6)}},
                                  {"cpu", {productOf(0, 1e3), productOf(1, share * 1e6)}}};
    };
}

/// One step of 100 ms, of which the rest is a forward pass that no rule knows.
Change traced(StepPhase phase, const std::string& name, double milliseconds, int calls = 1)
{
    return [=](Comparison&, Run& run) {
        TracedStep step{.milliseconds = 100};
        step.phases.at(static_cast<std::size_t>(StepPhase::Forward)).hostMs = 100 - milliseconds;
        step.phases.at(static_cast<std::size_t>(phase)).hostMs += milliseconds;
        run.imported = true;
        run.operators = {operatorOf(name, Other, milliseconds, -1)};
        run.trace = {.steps = {step},
                     .calls = {{.name = name, .phase = phase, .calls = calls, .time = {milliseconds}}}};
    };
}

Case traceCase(std::string_view rule, StepPhase phase, const std::string& name)
{
    return {rule, "trace.json", "", traced(phase, name, 2), traced(phase, name, 40)};
}

std::vector<Case> cases()
{
    const Change nothing = [](Comparison&, Run&) {};
    const auto threadsTake = [](std::int64_t first) -> Change {
        return [=](Comparison&, Run& run) {
            run.spans = {{0, Span::operatorRow, 0, 100}, {0, 0, 0, first}, {0, 1, 0, 100}};
        };
    };
    const auto searchChose = [](int chosen) -> Change {
        return [=](Comparison& comparison, Run& run) {
            comparison.workload.task = "bfs";
            run.search = SearchFigures{.candidates = {"push", "pull"},
                                       .levels = {{.chosen = chosen, .best = 1, .milliseconds = {9, 3}}}};
            run.metrics.set(metric::timeLost, chosen == 1 ? 0 : 2);
        };
    };
    const auto gpuIdles = [](double idleMs) -> Change {
        return [=](Comparison&, Run& run) {
            run.metrics.set(metric::kernelCount, 40);
            run.metrics.set(metric::busyTime, 90);
            run.metrics.set(metric::idleTime, idleMs);
        };
    };
    const auto orderTakes = [](double span) -> Change {
        return [=](Comparison&, Run& run) {
            run.metrics.set(metric::prepareTime, 30'000);
            run.metrics.set(metric::edgeSpan, span);
        };
    };
    return {
        {"bandwidth-bound", "cpu", "cpu,reorder=community", nothing,
         [](Comparison& comparison, Run&) { comparison.graph.cohesion = 0.9; }},
        {"latency-bound", "cpu,prefetch=off", "cpu", times(40, 25), times(160, 25)},
        {"compute-bound", "cpu,simd=off", "cpu", nothing, times(65, 400)},
        {"thread-imbalance", "cpu,balance=off", "cpu", threadsTake(98), threadsTake(30)},
        {"page-faults", "cpu,reuse-buffers=off", "cpu", reading(metric::pageFaults, 100),
         reading(metric::pageFaults, 100'000)},
        {"edge-temporaries", "torch-scatter", "cpu", times(65, 400), times(2000, 25)},
        {"work-on-edges", "cpu,hoist=off", "cpu", passLeaves("hoist", 0.95), passLeaves("hoist", 0.2)},
        {"node-temporaries", "cpu,fuse-nodes=off", "cpu", passLeaves("fuse-nodes", 0.95),
         passLeaves("fuse-nodes", 0.2)},
        {"stored-activations", "cpu,recompute=off", "cpu", passLeaves("recompute", 0.95), passLeaves("recompute", 0.2)},
        {"overhead", "torch-sparse", "cpu", nothing,
         [](Comparison& comparison, Run& run) {
             comparison.graph = {.nodes = 34, .edges = 156, .inputWidth = 34};
             run.operators = {operatorOf("aggregate", Aggregate, 0.02, -1),
                              operatorOf("transform", Transform, 0.01, 0)};
         }},
        {"tiny-relations", "cpu,group-relations=off", "cpu",
         [](Comparison&, Run& run) { run.relations.assign(20, {.edges = 50'000}); },
         [](Comparison&, Run& run) { run.relations.assign(20, {.edges = 100}); }},
        {"sampling-bound", "cpu", "cpu,sampler=cluster", inBatches, reading(metric::sampleTime, 50)},
        {"cold-feature-cache", "cpu,feature-cache=lru", "cpu,feature-cache=presample", inBatches,
         reading(metric::featureHitRate, 0.1)},
        {"transfer-bound", "cuda,preload=off", "cuda", onStream, reading(metric::copyTime, 50)},
        {"gpu-idle", "cuda,fuse=off", "cuda", gpuIdles(2), gpuIdles(90)},
        {"sparse-tiles", "cpu,tiles", "cpu",
         [](Comparison&, Run& run) {
             setTimes(run, 300, 25);
             run.metrics.set(metric::tileFill, 0.4);
         },
         reading(metric::tileFill, 0.07)},
        {"temporal-redundancy", "torch-scatter", "torch-scatter,dedup", onStream,
         [](Comparison&, Run& run) {
             run.stream = StreamFigures{.stages = {{.requested = 100, .distinct = 30, .computed = 100, .edges = 2000}}};
         }},
        {"wrong-direction", "cpu,bfs=push", "cpu", searchChose(1), searchChose(0)},
        {"poor-cut", "cpu,ranks=2,partition=range", "cpu,ranks=2", onTwoRanks, reading(metric::cutShare, 0.45)},
        {"straggler", "cpu,ranks=2", "cpu,ranks=2,partition=hash", onTwoRanks, reading(metric::rankImbalance, 1.5)},
        {"exposed-wait", "cpu,ranks=2", "cpu,ranks=2,overlap", onTwoRanks, reading(metric::networkWait, 30)},
        {"unpaid-preparation", "cpu,reorder=gorder", "cpu", orderTakes(500), orderTakes(60'000)},
        traceCase("loader-bound", StepPhase::Loader, "pyg::neighbor_sample"),
        traceCase("unfused-optimizer", StepPhase::Optimizer, "Optimizer.step#Adam.step"),
        traceCase("embedding-tables", StepPhase::Backward, "EmbeddingBackward0"),
        traceCase("dropout-masks", StepPhase::Forward, "aten::dropout"),
        traceCase("dense-products", StepPhase::Forward, "aten::linear"),
        traceCase("elementwise-passes", StepPhase::Forward, "aten::leaky_relu"),
        {"host-waits", "trace.json", "",
         [](Comparison& comparison, Run& run) {
             traced(StepPhase::Forward, "aten::item", 40)(comparison, run);
             run.metrics.set(metric::kernelCount, 40);
         },
         traced(StepPhase::Forward, "aten::item", 40, 30)},
        {"edge-list", "pyg", "pyg,csr", times(10, 80), times(65, 25)},
        {"repeated-normalization", "pyg", "pyg,cache-norm", nothing,
         [](Comparison& comparison, Run&) { comparison.modelSource = "sum(edge_norm * source(x))"; }},
        {"scattered-neighbours", "pyg,csr", "pyg,reorder=rcm,csr", reading(metric::edgeSpan, 60'000),
         [](Comparison& comparison, Run&) { comparison.graph.cohesion = 0.9; }},
        {"eager-edge-operators", "pyg", "pyg,compile", nothing,
         [](Comparison&, Run& run) { run.operators[0].rows = RowSet::Edges; }},
        {"full-precision", "pyg", "pyg,autocast", nothing, times(10, 80)},
        {"noisy-machine", "cpu", "", nothing,
         [](Comparison&, Run& run) { run.samplesMs = {90, 91, 92, 130, 140, 150, 180, 200}; }}};
}

std::string remedyOf(const Comparison& comparison, std::string_view rule)
{
    const std::vector<Finding> findings = findingsOf(comparison);
    const auto found = std::ranges::find(findings, rule, &Finding::rule);
    return std::string(rule) + ": " + (found == findings.end() ? "silent" : found->variant);
}

std::string topGain(const Comparison& comparison)
{
    return gainText(findingsOf(comparison).at(0).gain);
}

} // namespace

class FindingsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachRuleFiresOnItsFaultAlone()
    {
        std::set<std::string_view> tested;
        for (const Case& each : cases()) {
            Comparison comparison = healthy(each.variant);
            each.setting(comparison, comparison.runs.front());
            QCOMPARE(remedyOf(comparison, each.rule), std::string(each.rule) + ": silent");
            each.fault(comparison, comparison.runs.front());
            QCOMPARE(remedyOf(comparison, each.rule), std::string(each.rule) + ": " + each.remedy);
            tested.insert(each.rule);
        }
        QCOMPARE(tested.size(), allRules().size());
        QVERIFY(findingsOf(healthy("cpu")).empty());
    }

    void aTriedRemedyIsMeasuredAndLeavesTheEstimateAlone()
    {
        Comparison comparison = healthy("cpu,reuse-buffers=off");
        comparison.runs.front().metrics.set(metric::pageFaults, 120'000);
        QCOMPARE(topGain(comparison), "1.50× (1.20× to 1.50×)");
        QVERIFY(!findingsOf(comparison).at(0).measured);
        comparison.runs.push_back(healthy("cpu").runs.front());
        comparison.runs.back().samplesMs.assign(8, 45);
        QCOMPARE(topGain(comparison), "1.50× (1.20× to 1.50×)");
        QCOMPARE(findingsOf(comparison).at(0).measured.value_or(Speedup()).median, 2);
    }

    void aPlanGainsNoMoreThanTheOperatorsThatItChangesTake()
    {
        Comparison comparison = healthy("cpu,hoist=off");
        setTimes(comparison.runs.front(), 60, 30);
        passLeaves("hoist", 0.5)(comparison, comparison.runs.front());
        QCOMPARE(topGain(comparison), "1.20× (1.09× to 1.29×)");
        passLeaves("hoist", 1e-9)(comparison, comparison.runs.front());
        QCOMPARE(topGain(comparison), "1.50× (1.50× to 1.50×)");
        comparison.plannedWork.clear();
        QCOMPARE(topGain(comparison), "not estimated");
    }

    void aLibrarysGainFollowsFromItsWholePassAndTheEnginesPlan()
    {
        Comparison comparison = healthy("pyg");
        setTimes(comparison.runs.front(), 2000, 25);
        const auto gainWith = [&](double rows) {
            comparison.plannedWork = {{"cpu", {productOf(1, rows)}}};
            return findingsOf(comparison).at(0).gain.value_or(Gain()).likely;
        };
        const double gain = gainWith(1e6);
        QCOMPARE(gainWith(2e6), gain / 2);
        // No kernel passes the roof of 380 GFLOP/s.
        QCOMPARE_LT(gain, 2025 / (2e6 * 128 * 128 / 380e6));
        comparison.runs.front().metrics.set(metric::medianTime, 2025 / 2.0);
        QCOMPARE(gainWith(1e6), gain / 2);
    }

    void anEmbeddingsRemedyFollowsFromItsShapes()
    {
        const auto remedyFor = [](std::int64_t ids) {
            Comparison comparison = healthy("trace.json");
            Run& run = comparison.runs.front();
            traced(StepPhase::Backward, "aten::embedding", 40)(comparison, run);
            TraceFigures figures = run.trace.value_or(TraceFigures());
            figures.calls.push_back(
                {.name = "aten::embedding", .phase = StepPhase::Forward, .shapes = {{1000, 64}, {ids}}});
            run.trace = figures;
            return findingsOf(comparison).at(0).remedy;
        };
        VERIFY_CONTAINS(remedyFor(50), "sparse=True");
        VERIFY_CONTAINS(remedyFor(1000), "embedding.weight");
        VERIFY_CONTAINS(remedyFor(9000), "distinct id");
    }

    void aTraceGetsAdviceButNoVariant()
    {
        Run run{.variant = "trace.json",
                .operators = {operatorOf("aten::scatter_add_", Aggregate, 80, -1),
                              operatorOf("aten::mm", Transform, 20, -1)},
                .imported = true};
        QCOMPARE(remedyOf({.runs = {run}}, "edge-temporaries"), "edge-temporaries: ");
        QCOMPARE(topGain({.runs = {run}}), "2.50× (1.36× to 3.33×)");
        run.operators.front().name = "Memcpy HtoD";
        QCOMPARE(topGain({.runs = {run}}), "1.67× (1.25× to 2.14×)");
        run.samplesMs = {10'000};
        QVERIFY(findingsOf({.runs = {run}}).empty());
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::FindingsTest)
#include "findings_test.moc"
