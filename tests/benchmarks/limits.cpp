// The engine against the machine's own limits, and at scale.
#include "app/compare/roofs.h"
#include "app/compare/rounds.h"
#include "app/views/labels.h"
#include "app/views/views.h"
#include "engine/backends/arena.h"
#include "engine/graph/generators.h"
#include "engine/kernels/cpu/aggregate.h"
#include "engine/kernels/cpu/dense.h"
#include "engine/kernels/cpu/roofs.h"
#include "engine/kernels/cpu/tasks.h"
#include "profiling/roofline.h"
#include "support/quantities.h"
#include "tests/benchmarks/benchmarks.h"

#include <sys/resource.h>

#include <atomic>
#include <bit>
#include <format>
#include <iostream>
#include <set>

namespace gnnscope::benchmark {
namespace {

double valueOf(const Readings& readings, const Metric& metric)
{
    return readings.value(metric).value_or(0);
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

std::function<double()> timed(std::function<void()> work)
{
    return [work = std::move(work)] {
        const Stopwatch clock;
        work();
        return clock.milliseconds();
    };
}

/// An input and an output of width 128, on huge pages as a pass has them.
struct Operands {
    static constexpr std::int64_t width = 128;

    explicit Operands(std::int64_t rows) : input(filled(rows)), output(filled(rows)) {}

    Matrix filled(std::int64_t rows)
    {
        auto* numbers = static_cast<float*>(memory.allocator()(rows * width * sizeof(float)));
        std::fill_n(numbers, rows * width, 0.01F);
        return {numbers, rows, width};
    }
    static ConstMatrix read(Matrix matrix) { return {matrix.data, matrix.rows, matrix.columns}; }

    HostBlocks memory{true};
    Matrix input;
    Matrix output;
};

/// Each product takes turns with as many bare multiply-adds, since the peak of a shared machine drifts.
bool productsNearPeak(const KernelContext& context)
{
    Operands tall(200'000);
    const Matrix weights = tall.filled(Operands::width);
    const double flops = transformWork(tall.input.rows, Operands::width, Operands::width).flops;
    const auto steps = static_cast<std::int64_t>(flops / multiplyAndAdd(context, 1));
    const auto nearPeak = [&](std::string_view name, const std::function<void()>& product) {
        const double share = duel(timed([&] { multiplyAndAdd(context, steps); }), timed(product));
        std::cout << std::format("  {:<20}{} of the peak\n", name, formatShare(share));
        return share >= 0.75;
    };
    const ConstMatrix input = Operands::read(tall.input);
    std::cout << std::format("Products on {}, whose peak is {} GFLOP/s\n", context.instructions.name,
                             formatSignificant(measureRoofs(threads, false, context.instructions.name).gigaflops));
    const std::array met{
        nearPeak("forward", [&] { transform(context, input, Operands::read(weights), {}, tall.output); }),
        nearPeak("input's gradient", [&] { transformBackward(context, input, Operands::read(weights), tall.output); }),
        nearPeak("weights' gradient", [&] { weightGradient(context, input, Operands::read(tall.output), weights); })};
    // No target: it tells how much of a shortfall is memory's.
    const std::int64_t fewRows = 480L * threads;
    nearPeak("forward, in L2", [&] {
        for (std::int64_t done = 0; done < input.rows; done += fewRows) {
            transform(context, {input.data, fewRows, input.columns}, Operands::read(weights), {},
                      {tall.output.data, fewRows, input.columns});
        }
    });
    return std::ranges::count(met, false) == 0;
}

/// Reads one number of each cache line of each neighbour's row, with no arithmetic to speak of and no output.
void touchNeighbours(const KernelContext& context, const Graph& graph, ConstMatrix input)
{
    constexpr EdgeIndex ahead = 16;
    std::atomic<std::uint32_t> result;
    runTasks(context, splitEvenly(context, graph.edgeCount() - ahead, input.columns, 8), [&](const TaskRange& edges) {
        std::uint32_t sum = 0;
        for (EdgeIndex edge = edges.begin; edge < edges.end; ++edge) {
            for (std::int64_t column = 0; column < Operands::width; column += floatsPerLine) {
                __builtin_prefetch(input.row(graph.sources[edge + ahead]) + column);
                sum += std::bit_cast<std::uint32_t>(input.row(graph.sources[edge])[column]);
            }
        }
        result = sum;
    });
}

/// The roofline takes memory's rate for one long stream, which scattered rows do not reach. This bound is theirs.
void printShareOfBareReads(const char* name, const KernelContext& context)
{
    const Graph graph = generate(name, 0).value_or(Dataset()).graph;
    const std::vector<float> weights(graph.sources.size(), 1);
    const Operands rows(graph.nodeCount());
    const ConstMatrix input = Operands::read(rows.input);
    const double share = duel(timed([&] { touchNeighbours(context, graph, input); }), timed([&] {
                                  aggregateSum(context, {graph.offsets.data(), graph.sources.data(), weights.data()},
                                               input, {}, rows.output);
                              }));
    std::cout << std::format("  {} of the rate of only reading the same rows\n", formatShare(share));
}

bool aggregationNearBound(const char* graph, const KernelContext& context)
{
    const Comparison comparison = measure({.graph = {.name = graph, .features = 128}, .model = aggregationModel},
                                          {std::format("cpu,simd={}", context.instructions.name)}, 2);
    const Readings& readings = comparison.runs.front().metrics;
    const Roofs roofs = measureRoofs(threads, false);
    const RoofBound bound = tightestBound(roofs, readings);
    const double time = valueOf(readings, metric::medianTime);
    const double share = bound.milliseconds / time;
    std::cout << std::format(
        "Aggregation on {}, {}: {}, {} of the {} roof, and {} of memory's for a simulated {} at {} GB/s\n", graph,
        context.instructions.name, formatMilliseconds(time), formatShare(share), bound.roof,
        formatShare(valueOf(readings, metric::memoryTraffic) / roofs.memoryGigabytes / 1e6 / time),
        readings.text(metric::memoryTraffic), formatSignificant(roofs.memoryGigabytes));
    printShareOfBareReads(graph, context);
    return share >= 0.8;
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
    for (const std::string_view set : std::set{findInstructionSet("best").name, findInstructionSet("avx2").name}) {
        const KernelContext context{
            .instructions = findInstructionSet(set), .threads = threads, .balance = true, .prefetchLines = 128};
        met = productsNearPeak(context) && met;
        for (const char* graph : largeGraphs) {
            met = aggregationNearBound(graph, context) && met;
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
