#include "support/quantities.h"
#include "tests/benchmarks/benchmarks.h"

#include <cmath>
#include <format>
#include <iostream>

namespace gnnscope::benchmark {
namespace {

Workload startOf(const std::string& file, const char* model, const char* task)
{
    return {.graph = {.name = file.empty() ? "stream" : file}, .model = model, .task = task, .events = 6000};
}

} // namespace

bool temporalInference(const std::string& file)
{
    const Comparison comparison =
        measure(startOf(file, "tgat", "infer"), {"torch-scatter", "torch-scatter,dedup,memoize,time-table", "cpu"}, 1);
    print(comparison);
    const double overOptimized = pairedSpeedup(comparison.runs[1].samplesMs, comparison.runs[2].samplesMs).median;
    std::cout << std::format("  cpu against the second: {}\n", formatRatio(overOptimized));
    return speedupOf(comparison.runs[2]) >= 15 && overOptimized >= 3;
}

bool temporalTraining(const std::string& file)
{
    std::vector<double> speedups;
    for (const char* model : {"tgat", "tgn", "jodie", "apan"}) {
        const Comparison comparison = measure(startOf(file, model, "train"), {"torch-scatter", "cpu"}, 1);
        print(comparison);
        speedups.push_back(speedupOf(comparison.runs[1]));
    }
    return printGeometricMean("cpu", speedups) >= 2.5;
}

} // namespace gnnscope::benchmark
