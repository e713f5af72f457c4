// Usage: gpu_check kernels|small|profiler|benchmark. tests/gpu/run builds it, and runs each.
#include "engine/graph/generators.h"
#include "engine/kernels/cuda/cuda_gpu.h"
#include "profiling/cupti/cupti_profiler.h"
#include "profiling/gpu_monitor.h"
#include "profiling/gpu_summary.h"
#include "tests/gpu/kernel_checks.h"

#include <algorithm>
#include <format>
#include <iostream>

namespace gnnscope {
namespace {

bool checkKernels(Gpu& gpu, int seeds, int nodeLimit)
{
    std::size_t faults = 0;
    for (int seed = 0; seed < seeds; ++seed) {
        for (const std::string& fault : checkEveryKernel(gpu, seed, seed % 4 == 0 ? nodeLimit : 100)) {
            std::cout << fault << '\n';
            ++faults;
        }
    }
    std::cout << std::format("{} seeds, {} faults\n", seeds, faults);
    return faults == 0;
}

/// With loops and weights, as a GCN sums over it.
Graph benchmarkGraph(const char* name)
{
    Graph graph = withSelfLoops(generate(name, 0).value_or(Dataset()).graph);
    graph.weights.assign(graph.sources.size(), 0.1F);
    return graph;
}

void print(const Readings& readings)
{
    for (const Metric* shown : allMetrics()) {
        if (const Reading* reading = readings.find(*shown)) {
            std::cout << std::format("  {:<26}{} {}\n", shown->label, readings.text(*shown), reading->reason);
        }
    }
}

/// Operator 0 is a sum on the CUDA cores, 1 one on the tensor cores, and 2 a copy.
bool checkProfiler(Gpu& gpu)
{
    constexpr int width = 128;
    DeviceData data(gpu);
    const Graph graph = benchmarkGraph("uniform");
    const Adjacency adjacency = data.put(graph, false);
    const TileArrays tiles = data.put(reshapeIntoTiles(graph, clusterRows(graph)), true, true);
    const ConstMatrix input{data.put(std::vector<float>(std::size_t{width} * graph.nodeCount(), 1)), graph.nodeCount(),
                            width};
    const Matrix output = data.matrix(graph.nodeCount(), width);
    const auto pass = [&](const GpuProfiler::Mark& mark) {
        mark(0);
        gpu.aggregateSum(adjacency, input, {}, output);
        mark(1);
        gpu.aggregateTiles(tiles, input, {}, output);
        mark(2);
        data.get({output.data, 1, width});
    };
    const std::unique_ptr<GpuProfiler> profiler = makeCuptiProfiler();
    Run run{.operators = std::vector<OperatorRecord>(3)};
    summariseGpuTrace(profiler->trace(pass), run);
    bool right = run.operators[0].metrics.value(metric::kernelCount) == 1 &&
                 run.operators[1].metrics.value(metric::kernelCount) == 1 &&
                 run.operators[2].metrics.value(metric::copiedBytes) == width * sizeof(float) &&
                 run.metrics.value(metric::droppedRecords) == 0;
    try {
        std::map<int, GpuCounters> counters = profiler->count(pass, 3);
        right = right && counters[0].tensorUse == 0 && counters[1].tensorUse > 0 && counters[0].memoryBytes > 0;
        noteGpuCounters(counters[1], run.metrics);
    } catch (const std::runtime_error& error) {
        markGpuCountersUnavailable(error.what(), run.metrics);
    }
    monitorGpu(gpu.facts().busId, [&] { pass([](int) {}); }, run);
    print(run.metrics);
    return right;
}

/// The median of interleaved rounds, for each.
std::vector<double> millisecondsOf(Gpu& gpu, const std::vector<std::function<void()>>& sums)
{
    constexpr int rounds = 11;
    constexpr int calls = 5;
    std::vector<std::vector<double>> samples(sums.size());
    for (int round = 0; round < rounds; ++round) {
        for (std::size_t index = 0; index < sums.size(); ++index) {
            sums[index]();
            gpu.wait();
            const Stopwatch stopwatch;
            for (int call = 0; call < calls; ++call) {
                sums[index]();
            }
            gpu.wait();
            samples[index].push_back(stopwatch.milliseconds() / calls);
        }
    }
    std::vector<double> medians(sums.size());
    std::ranges::transform(samples, medians.begin(), [](const std::vector<double>& own) { return median(own); });
    return medians;
}

/// Target: the best of our kernels averages 1.55 times cuSPARSE.
bool benchmark(Gpu& gpu)
{
    std::vector<double> logarithms;
    for (const char* name : {"rmat:scale=17,degree=16", "communities"}) {
        const Graph graph = benchmarkGraph(name);
        const Tiles tiles = reshapeIntoTiles(graph, clusterRows(graph));
        std::cout << std::format("{}, tiles {:.1f}% full; times as fast as cuSPARSE\n", name,
                                 100.0 * std::ssize(tiles.weights) / tileCells / tiles.nonemptyCount())
                  << "  width  cuSPARSE  cores  unsplit  tiles  unbalanced  with zeros\n";
        for (const int width : {64, 128, 256, 512}) {
            DeviceData data(gpu);
            std::vector<float> numbers(static_cast<std::size_t>(width) * graph.nodeCount());
            std::ranges::generate(numbers, [random = Random(0, "input")]() mutable { return random.within(1); });
            const ConstMatrix input{data.put(numbers), graph.nodeCount(), width};
            const Matrix output = data.matrix(graph.nodeCount(), width);
            const std::unique_ptr<LibrarySum> library = data.librarySum(graph);
            std::vector<std::function<void()>> sums{[&] { library->run(input, output); }};
            for (const bool split : {true, false}) {
                sums.emplace_back([&, rows = data.put(graph, split)] { gpu.aggregateSum(rows, input, {}, output); });
            }
            for (const auto& [balanced, skips] :
                 {std::pair(true, true), std::pair(false, true), std::pair(true, false)}) {
                sums.emplace_back(
                    [&, arrays = data.put(tiles, balanced, skips)] { gpu.aggregateTiles(arrays, input, {}, output); });
            }
            const std::vector<double> times = millisecondsOf(gpu, sums);
            std::cout << std::format("  {:5}  {:5.3f} ms  {:5.2f}  {:7.2f}  {:5.2f}  {:10.2f}  {:10.2f}\n", width,
                                     times[0], times[0] / times[1], times[0] / times[2], times[0] / times[3],
                                     times[0] / times[4], times[0] / times[5]);
            logarithms.push_back(std::log(times[0] / *std::min_element(times.begin() + 1, times.end())));
        }
    }
    const double mean = std::exp(std::reduce(logarithms.begin(), logarithms.end()) / std::ssize(logarithms));
    std::cout << std::format("The best of ours, as a geometric mean: {:.2f}×, against a target of 1.55×\n", mean);
    return mean >= 1.55;
}

bool runPart(std::string_view part)
{
    cuda::CudaGpu gpu;
    std::cout << std::format("{} on {}\n", part, gpu.facts().name);
    if (part == "kernels" || part == "small") {
        return part == "kernels" ? checkKernels(gpu, 84, 4000) : checkKernels(gpu, 7, 100);
    }
    return part == "profiler" ? checkProfiler(gpu) : benchmark(gpu);
}

} // namespace
} // namespace gnnscope

int main(int argc, char** argv)
{
    try {
        return gnnscope::runPart(argc > 1 ? argv[1] : "kernels") ? 0 : 1;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 2;
    }
}
