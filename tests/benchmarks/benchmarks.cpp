// Speed is judged here and never in tests, as ratios within one comparison. docs/measuring.md has the figures.
#include "app/compare/compare.h"
#include "app/views/labels.h"
#include "support/text.h"
#include "tests/benchmarks/reading.h"

#include <algorithm>
#include <array>
#include <format>
#include <iostream>

namespace gnnscope {
namespace {

constexpr std::array largeGraphs{"rmat:scale=17,degree=16", "communities"};

Comparison measure(const Workload& workload, const std::vector<std::string>& variants, double seconds)
{
    Request request{.workload = workload, .timeLimitSeconds = seconds};
    request.workload.threads = 2;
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
        std::cout << std::format("  {:<28}{:>10}  {:<22}{}\n", run.variant, run.metrics.text(metric::medianTime),
                                 speedupCell(comparison, run).text,
                                 &run == comparison.runs.data() ? "" : intervalText(run));
    }
    std::cout.flush();
}

/// Target: at width 128 on the skewed graph, at least 5 times as fast as torch-sparse.
bool aggregation()
{
    std::vector<double> speedups;
    for (const char* graph : largeGraphs) {
        const Comparison comparison =
            measure({.graph = {.name = graph, .features = 128},
                     .model = GNNSCOPE_SOURCE_DIR "/tests/benchmarks/aggregation.gnn"},
                    {"torch-sparse", "torch-sparse,reuse-buffers", "cpu", "cpu,reorder=rcm"}, 10);
        print(comparison);
        speedups.push_back(comparison.runs[2].speedup.value_or(Speedup()).median);
    }
    return speedups.front() >= 5;
}

/// Target: the engine is faster than torch-sparse, on whole models with 128 features, 128 hidden and 40 classes.
bool models()
{
    bool met = true;
    for (const char* graph : largeGraphs) {
        for (const char* model : {"gcn", "sage"}) {
            for (const char* task : {"infer", "train"}) {
                const Comparison comparison = measure({.graph = {.name = graph, .features = 128, .classes = 40},
                                                       .model = model,
                                                       .settings = {{"hidden", 128}},
                                                       .task = task},
                                                      {"torch-sparse", "torch-sparse,reuse-buffers", "cpu"}, 8);
                print(comparison);
                met = met && comparison.runs.back().speedup.value_or(Speedup()).verdict == Verdict::Faster;
            }
        }
    }
    return met;
}

/// Target: a variant compared with itself is called faster or slower at most once in 20.
bool self()
{
    constexpr int trialsEach = 20;
    int trials = 0;
    int called = 0;
    for (const char* graph : {"karate", "rmat:scale=12", "communities:nodes=50000"}) {
        for (const char* variant : {"cpu", "torch-sparse"}) {
            std::map<Verdict, int> verdicts;
            for (int trial = 0; trial < trialsEach; ++trial, ++trials) {
                const Workload workload{.graph = {.name = graph},
                                        .task = trial % 2 == 0 ? "infer" : "train",
                                        .seed = static_cast<std::uint64_t>(trial)};
                ++verdicts[measure(workload, {variant, variant}, 1).runs[1].speedup.value_or(Speedup()).verdict];
            }
            called += verdicts[Verdict::Faster] + verdicts[Verdict::Slower];
            std::cout << std::format("{}, {}: {} same, {} inconclusive, {} faster, {} slower\n", graph, variant,
                                     verdicts[Verdict::Same], verdicts[Verdict::Inconclusive],
                                     verdicts[Verdict::Faster], verdicts[Verdict::Slower])
                      << std::flush;
        }
    }
    return called * 20 <= trials;
}

int runBenchmarks(std::vector<std::string> chosen)
{
    struct Benchmark {
        std::string_view name;
        bool (*meetsTarget)();
    };
    constexpr auto all = std::to_array<Benchmark>(
        {{"aggregation", aggregation}, {"models", models}, {"self", self}, {"reading", readingBenchmark}});
    int status = 0;
    for (const std::string& name : chosen.empty() ? namesOf(all) : std::move(chosen)) {
        const auto* benchmark = std::ranges::find(all, name, &Benchmark::name);
        if (benchmark == all.end()) {
            throw std::runtime_error(unknownName("benchmark", name, namesOf(all)));
        }
        const bool met = benchmark->meetsTarget();
        std::cout << std::format("{}: target {}\n\n", name, met ? "met" : "MISSED");
        status = met ? status : 1;
    }
    return status;
}

} // namespace
} // namespace gnnscope

int main(int argc, char** argv)
{
    try {
        return gnnscope::runBenchmarks({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
