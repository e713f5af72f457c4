// The engine against the machine's own limits.
#include "app/compare/roofs.h"
#include "engine/graph/generators.h"
#include "engine/kernels/cpu/aggregate.h"
#include "engine/kernels/cpu/dense.h"
#include "engine/kernels/cpu/roofs.h"
#include "engine/kernels/cpu/tasks.h"
#include "profiling/roofline.h"
#include "tests/benchmarks/kernel_races.h"

#include <atomic>
#include <bit>
#include <set>

namespace gnnscope::benchmark {
namespace {

/// Each product takes turns with as many bare multiply-adds, since the peak of a shared machine drifts.
void productsNearPeak(Report& report, const KernelContext& context)
{
    Operands tall(200'000);
    const Matrix weights = tall.filled(Operands::width);
    const double flops = transformWork(tall.input.rows, Operands::width, Operands::width).flops;
    const auto steps = static_cast<std::int64_t>(flops / multiplyAndAdd(context, 1));
    const auto shareOfPeak = [&](const std::function<void()>& product) {
        return duel(timed([&] { multiplyAndAdd(context, steps); }), timed(product));
    };
    const auto row = [&](const std::string& name, const std::function<void()>& product) {
        const double share = shareOfPeak(product);
        Report::row({name, formatShare(share), report.target("75%", share >= 0.75)});
    };
    const ConstMatrix input = Operands::read(tall.input);
    Report::row({"Peak FLOP rate",
                 formatSignificant(measureRoofs(threads, false, context.instructions.name).gigaflops) + " GFLOP/s",
                 ""});
    row("A matrix multiplication of 200,000 × 128 × 128, as a share of that",
        [&] { transform(context, input, Operands::read(weights), {}, tall.output); });
    row("Its input's gradient", [&] { transformBackward(context, input, Operands::read(weights), tall.output); });
    row("Its weights' gradient", [&] { weightGradient(context, input, Operands::read(tall.output), weights); });
    const std::int64_t fewRows = 480L * threads;
    const double inCache = shareOfPeak([&] {
        for (std::int64_t done = 0; done < input.rows; done += fewRows) {
            transform(context, {input.data, fewRows, input.columns}, Operands::read(weights), {},
                      {tall.output.data, fewRows, input.columns});
        }
    });
    Report::row({"The matrix multiplication on rows that stay in L2", formatShare(inCache), ""});
}

/// Reads one number of each cache line of each neighbour's row, with no arithmetic to speak of and no output.
void touchNeighbours(const KernelContext& context, const Graph& graph, ConstMatrix input)
{
    constexpr EdgeIndex ahead = 16;
    std::atomic<std::uint32_t> result;
    runTasks(context, splitEvenly(context, graph.edgeCount() - ahead, input.columns, 8), [&](const TaskRange& edges) {
        std::uint32_t sum = 0;
        for (EdgeIndex edge = edges.begin; edge < edges.end; ++edge) {
            for (std::int64_t column = 0; column < input.columns; column += floatsPerLine) {
                __builtin_prefetch(input.row(graph.sources[edge + ahead]) + column);
                sum += std::bit_cast<std::uint32_t>(input.row(graph.sources[edge])[column]);
            }
        }
        result = sum;
    });
}

/// The roofline takes memory's rate for one long stream, which scattered rows do not reach. This bound is theirs.
double shareOfBareReads(const char* name, const KernelContext& context)
{
    const Graph graph = generate(name, 0).value_or(Dataset()).graph;
    const std::vector<float> weights(graph.sources.size(), 1);
    const Operands rows(graph.nodeCount());
    const ConstMatrix input = Operands::read(rows.input);
    return duel(timed([&] { touchNeighbours(context, graph, input); }), timed([&] {
                    aggregateSum(context, {graph.offsets.data(), graph.sources.data(), weights.data()}, input, {},
                                 rows.output);
                }));
}

void aggregationNearBound(Report& report, const NamedGraph& graph, const KernelContext& context)
{
    const Comparison comparison = measure({.graph = {.name = graph.name, .features = 128}, .model = aggregationModel},
                                          {std::format("cpu,simd={}", context.instructions.name)}, 0.5);
    const Run& run = comparison.runs.front();
    const RoofBound bound = tightestBound(measureRoofs(threads, false), run.metrics);
    const double share = bound.milliseconds / valueOf(run, metric::medianTime);
    Report::row({std::format("Aggregation, {}, against its tightest roof ({})", graph.title, bound.roof),
                 formatShare(share), report.target("80%", share >= 0.8)});
    Report::row({"The same against only reading its rows", formatShare(shareOfBareReads(graph.name, context)), ""});
}

/// The floor of inference: reading the rows of each sum, and then as many bare multiply-adds as the products have.
void inferenceNearFloor(Report& report, const NamedGraph& named, const char* model)
{
    const KernelContext context{.threads = threads, .balance = true, .prefetchLines = 128};
    const Track track(largeWorkload(named.name, model, "infer"));
    const Graph& graph = track.problem().dataset->graph;
    const Plan plan = makePlan(track.problem(), Variant("cpu"));
    const Operands rows(graph.nodeCount());
    const double flopsOfStep = multiplyAndAdd(context, 1);
    const auto floor = [&] {
        for (const Step& step : plan.steps) {
            if (step.sumsNeighbours()) {
                touchNeighbours(context, graph, {rows.input.data, rows.input.rows, step.width});
            } else if (step.kind == OperatorKind::Transform) {
                const double flops = transformWork(graph.nodeCount(), step.inputWidth, step.width).flops;
                multiplyAndAdd(context, static_cast<std::int64_t>(flops / flopsOfStep));
            }
        }
    };
    const std::unique_ptr<Program> fused = track.prepare("cpu");
    const std::unique_ptr<Program> apart = track.prepare("cpu,fuse-transform=off");
    const auto pass = [&] { return fused->runPass({}).milliseconds; };
    const double overFloor = duel(pass, timed(floor));
    Report::row({std::format("`{}`, {}", model, named.title), formatRatio(overFloor),
                 report.target("at most 1.15×", overFloor <= 1.15),
                 formatRatio(duel([&] { return apart->runPass({}).milliseconds; }, pass))});
}

} // namespace

void limits(Report& report, const std::string& /*file*/)
{
    for (const std::string_view set : std::set{findInstructionSet("best").name, findInstructionSet("avx2").name}) {
        const KernelContext context{
            .instructions = findInstructionSet(set), .threads = threads, .balance = true, .prefetchLines = 128};
        report.table({std::format("With `simd={}`", set), "Measured", "Target"});
        productsNearPeak(report, context);
        for (const NamedGraph& graph : largeGraphs) {
            aggregationNearBound(report, graph, context);
        }
    }

    report.table(
        {"Inference", "Its time over that of bare reads and multiply-adds", "Target", "What `fuse-transform` gains"});
    for (const NamedGraph& graph : largeGraphs) {
        inferenceNearFloor(report, graph, "gcn");
        inferenceNearFloor(report, graph, "sage");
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
    workbench.load(largeWorkload(largeGraphs[0].name, "gcn", "infer"), [](const Progress&) {});
    two = prepareProgram(workbench.problem(), Variant("cpu"));
    const auto recording = [&] {
        const Stopwatch clock;
        two->recordSpans(never);
        return clock.milliseconds();
    };
    const double overhead = duel(recording, plain) - 1;
    report.table({"Threads and spans", "Measured", "Target"});
    Report::row(
        {"Two threads against one, where compute-bound", formatRatio(scaling), report.target("1.8×", scaling >= 1.8)});
    Report::row({"The same for the peak itself", formatRatio(peakScaling), ""});
    Report::row({"Recording spans costs", formatShare(overhead), report.target("under 2%", overhead < 0.02)});
}

} // namespace gnnscope::benchmark
