#include "app/views/labels.h"
#include "tests/benchmarks/benchmarks.h"

#include <algorithm>
#include <format>
#include <iostream>

namespace gnnscope::benchmark {

bool aggregation(const std::string& /*file*/)
{
    std::vector<double> speedups;
    for (const char* graph : largeGraphs) {
        const Comparison comparison =
            measure({.graph = {.name = graph, .features = 128}, .model = aggregationModel},
                    {"torch-sparse", "torch-sparse,reuse-buffers", "cpu", "cpu,reorder=rcm"}, 10);
        print(comparison);
        speedups.push_back(speedupOf(comparison.runs[2]));
    }
    return speedups.front() >= 5;
}

bool self(const std::string& /*file*/)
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

} // namespace gnnscope::benchmark
