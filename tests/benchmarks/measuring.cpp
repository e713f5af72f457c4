#include "app/views/labels.h"
#include "support/quantities.h"
#include "tests/benchmarks/benchmarks.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <iostream>

namespace gnnscope::benchmark {

Comparison measure(const Workload& workload, const std::vector<std::string>& variants, double seconds)
{
    Request request{.workload = workload, .timeLimitSeconds = seconds};
    request.workload.threads = threads;
    for (const std::string& text : variants) {
        request.variants.push_back({.text = text});
    }
    const Cancellation never;
    Workbench workbench(never);
    Comparison comparison = compare(workbench, request);
    if (!std::ranges::all_of(comparison.runs, &Run::succeeded)) {
        throw std::runtime_error(notesOf(comparison).front());
    }
    return comparison;
}

void print(const Comparison& comparison)
{
    std::cout << std::format("{}; {}; {}\n", graphText(comparison.graph), workloadText(comparison),
                             roundsText(comparison));
    for (const Run& run : comparison.runs) {
        std::cout << std::format("  {:<32}{:>10}  {:<22}{}\n", run.variant, run.metrics.text(metric::medianTime),
                                 speedupCell(comparison, run).text,
                                 &run == comparison.runs.data() ? "" : intervalText(run));
    }
    std::cout.flush();
}

double speedupOf(const Run& run)
{
    return run.speedup.value_or(Speedup()).median;
}

double printGeometricMean(const std::string& of, const std::vector<double>& speedups)
{
    double mean = 1;
    std::ranges::for_each(speedups,
                          [&](double each) { mean *= std::pow(each, 1 / static_cast<double>(speedups.size())); });
    std::cout << std::format("The geometric mean of {}: {}\n", of, formatRatio(mean));
    return mean;
}

Workload largeWorkload(const std::string& graph, const std::string& model, const std::string& task)
{
    Workload workload{.graph = {.name = graph, .features = 128, .classes = 40},
                      .model = model,
                      .settings = {{"hidden", 128}},
                      .task = task,
                      .threads = threads};
    if (model == "gat") {
        workload.settings["heads"] = 4;
    }
    return workload;
}

} // namespace gnnscope::benchmark
