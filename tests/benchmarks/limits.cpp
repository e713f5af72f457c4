// The engine against the machine's own limits, and at scale.
#include "app/compare/roofs.h"
#include "app/compare/rounds.h"
#include "app/findings/estimates.h"
#include "app/views/labels.h"
#include "app/views/views.h"
#include "support/quantities.h"
#include "tests/benchmarks/benchmarks.h"

#include <sys/resource.h>

#include <format>
#include <iostream>

namespace gnnscope::benchmark {
namespace {

double valueOf(const Readings& readings, const Metric& metric)
{
    return readings.value(metric).value_or(0);
}

/// Returns the lowest share of the peak among the products of 128 by 128.
double printProducts(const Run& run, const Roofs& roofs)
{
    double lowest = 1;
    for (const OperatorRecord& op : run.operators) {
        if (const double time = Subject::timeOf(op); op.group == OperatorGroup::Transform && time > 0) {
            const double rate = valueOf(op.metrics, metric::flops) / time / 1e6;
            std::cout << std::format("  {:<36}{} GFLOP/s, {} of {}\n", op.name, formatSignificant(rate),
                                     formatShare(rate / roofs.gigaflops), formatSignificant(roofs.gigaflops));
            lowest = std::min(lowest, rate / roofs.gigaflops);
        }
    }
    return lowest;
}

/// The second program's speed-up over the first.
double duel(const std::function<double()>& first, const std::function<double()>& second)
{
    Rounds rounds({first, second}, 0);
    while (rounds.count() < 41) {
        rounds.runOne();
    }
    return pairedSpeedup(rounds.samples(0), rounds.samples(1)).median;
}

Workload denseWorkload()
{
    return {.graph = {.name = "uniform:nodes=200000,degree=1", .features = 128, .classes = 128},
            .settings = {{"hidden", 128}},
            .task = "train",
            .threads = threads};
}

double peakGibibytes()
{
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return static_cast<double>(usage.ru_maxrss) / (1 << 20); // NOLINT(cppcoreguidelines-pro-type-union-access)
}

} // namespace

bool limits(const std::string& /*file*/)
{
    bool met = true;
    for (const std::string set : {"best", "avx2"}) {
        const Comparison dense = measure(denseWorkload(), {"cpu,fuse-transform=off,simd=" + set}, 3);
        std::cout << std::format("Products on {}\n", dense.runs.front().instructionSet);
        met = printProducts(dense.runs.front(), measureRoofs(threads, false, set)) >= 0.75 && met;
    }
    for (const char* graph : largeGraphs) {
        const Comparison comparison = measure({.graph = {.name = graph, .features = 128}, .model = aggregationModel},
                                              {"cpu", "cpu,simd=avx2"}, 3);
        const Roofs roofs = measureRoofs(threads, false);
        for (const Run& run : comparison.runs) {
            const double boundMs = valueOf(run.metrics, metric::memoryTraffic) / roofs.memoryGigabytes / 1e6;
            const double share = boundMs / valueOf(run.metrics, metric::medianTime);
            std::cout << std::format("Aggregation on {}, {}: {}, {} of the bound for a simulated {} at {} GB/s\n",
                                     graph, run.instructionSet, run.metrics.text(metric::medianTime),
                                     formatShare(share), run.metrics.text(metric::memoryTraffic),
                                     formatSignificant(roofs.memoryGigabytes));
            met = met && share >= 0.8;
        }
    }

    const Cancellation never;
    Workbench workbench(never);
    workbench.load({.graph = {.name = "uniform:nodes=20000,degree=1", .features = 512, .classes = 512},
                    .settings = {{"hidden", 512}},
                    .threads = threads},
                   [](const Progress&) {});
    Problem alone = workbench.problem();
    alone.threads = 1;
    const std::unique_ptr<Program> one = prepareProgram(alone, Variant("cpu"));
    std::unique_ptr<Program> two = prepareProgram(workbench.problem(), Variant("cpu"));
    const auto plain = [&] { return two->runPass({}).milliseconds; };
    const double scaling = duel([&] { return one->runPass({}).milliseconds; }, plain);
    const double peakScaling = measureRoofs(threads, false).gigaflops / measureRoofs(1, false).gigaflops;

    two.reset();
    workbench.load(largeWorkload(largeGraphs[0], "gcn", "infer"), [](const Progress&) {});
    two = prepareProgram(workbench.problem(), Variant("cpu"));
    const auto recording = [&] {
        const Stopwatch clock;
        two->recordSpans(never);
        return clock.milliseconds();
    };
    const double overhead = duel(recording, plain) - 1;
    std::cout << std::format("Two threads against one: {}, where the peak grows {}\nRecording spans costs {}\n",
                             formatRatio(scaling), formatRatio(peakScaling), formatShare(overhead));
    return met && scaling >= 1.8 && overhead < 0.02;
}

bool scale(const std::string& /*file*/)
{
    for (const int nodes : {240'000, 2'400'000}) {
        const Cancellation never;
        Workbench workbench(never);
        for (const std::string task : {"infer", "minibatch"}) {
            const Stopwatch clock;
            const Comparison comparison = compare(
                workbench, {.workload = {.graph = {.name = std::format("communities:nodes={},degree=26.5", nodes),
                                                   .features = 100,
                                                   .classes = 47},
                                         .model = task == "infer" ? "gcn" : "sage",
                                         .task = task,
                                         .threads = threads},
                            .variants = {{"cpu"}},
                            .rounds = 1});
            int views = 0;
            for (const Placement& placement : allPlacements()) {
                views += tabApplies(placement.tab, comparison) && placement.describe(comparison, {}).whyEmpty.empty()
                             ? 1
                             : 0;
            }
            const Run& run = comparison.runs.front();
            std::cout << std::format(
                             "{}; {}: a pass {}, check {}, {} views; all in {}, and the process peaks at {:.2f} GiB\n",
                             graphText(comparison.graph), workloadText(comparison),
                             run.metrics.text(metric::medianTime), checkCell(run).text, views,
                             formatMilliseconds(clock.milliseconds()), peakGibibytes())
                      << std::flush;
            if (!run.succeeded()) {
                return false;
            }
        }
    }
    return peakGibibytes() <= 12;
}

} // namespace gnnscope::benchmark
