// Usage: gpu_check kernels|small|profiler|sweep, or gpu_check benchmark [EDGE_LIST]... tests/gpu/run builds it, and
// runs each.
#include "engine/graph/generators.h"
#include "engine/kernels/cuda/cuda_gpu.h"
#include "profiling/cupti/cupti_profiler.h"
#include "profiling/gpu_monitor.h"
#include "profiling/gpu_summary.h"
#include "tests/gpu/kernel_checks.h"
#include "tests/gpu/races.h"

#include <algorithm>
#include <filesystem>
#include <format>
#include <fstream>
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

Graph benchmarkGraph(const char* name)
{
    return graphToRace(generate(name, 0).value_or(Dataset()).graph);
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
                 run.operators[1].metrics.value(metric::kernelCount) == (tiles.splitCount > 0 ? 2 : 1) &&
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

bool race(Gpu& gpu, std::span<char*> files)
{
    Races races(gpu, std::cout, {});
    // The last two have fuller tiles.
    for (const char* name :
         {"rmat:scale=17,degree=16", "communities", "communities:nodes=50000,size=128,degree=20,inside=0.99",
          "communities:nodes=50000,size=64,degree=30,inside=1"}) {
        races.againstCusparse(name, benchmarkGraph(name));
    }
    for (const std::filesystem::path file : files) {
        std::ifstream lines(file);
        races.againstCusparse(file.filename(), graphOfEdgeList(lines));
    }
    return races.summarise();
}

bool runPart(std::string_view part, std::span<char*> files)
{
    cuda::CudaGpu gpu;
    std::cout << std::format("On {}.\n\n", gpu.facts().name);
    if (part == "kernels" || part == "small") {
        return part == "kernels" ? checkKernels(gpu, 84, 4000) : checkKernels(gpu, 7, 100);
    }
    if (part == "sweep") {
        for (const char* name : {"rmat:scale=17,degree=16", "communities"}) {
            Races(gpu, std::cout, {}).sweep(name, benchmarkGraph(name));
        }
        return true;
    }
    return part == "profiler" ? checkProfiler(gpu) : race(gpu, files);
}

} // namespace
} // namespace gnnscope

int main(int argc, char** argv)
{
    try {
        return gnnscope::runPart(argc > 1 ? argv[1] : "kernels", std::span(argv + std::min(argc, 2), argv + argc)) ? 0
                                                                                                                   : 1;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 2;
    }
}
