#include "app/views/labels.h"
#include "engine/frameworks/child_process.h"
#include "support/files.h"
#include "tests/benchmarks/benchmarks.h"

#include <cmath>
#include <format>
#include <iostream>
#include <sstream>

namespace gnnscope::benchmark {
namespace {

/// In L1, and in the last level.
using Misses = std::array<double, 2>;

Misses simulatedMisses(const char* graph, const char* order)
{
    const TemporaryFolder folder;
    ChildProcess child({AGGREGATE_ALONE, graph, order, "2", "32K/8,8M/16"}, folder.path(), {}, folder.path() / "log");
    Misses misses{};
    std::istringstream(child.ask("", nullptr).value_or("")) >> misses[0] >> misses[1];
    return misses;
}

/// Of the whole program.
Misses cachegrindsMisses(const char* graph, const char* order, const char* passes)
{
    const TemporaryFolder folder;
    ChildProcess({"valgrind", "--tool=cachegrind", "--cache-sim=yes", "--D1=32768,8,64", "--LL=8388608,16,64",
                  "--cachegrind-out-file=counts", AGGREGATE_ALONE, graph, order, passes},
                 folder.path(), {}, folder.path() / "log")
        .ask("", nullptr);
    if (!std::filesystem::exists(folder.path() / "counts")) {
        throw std::runtime_error("valgrind did not run. Is it installed?");
    }
    // Instructions, reads and writes, each followed by its misses in the two levels.
    const std::string text = readSmallFile(folder.path() / "counts", UINT32_MAX);
    std::istringstream summary(text.substr(text.find(' ', text.rfind("summary:"))));
    std::array<double, 9> counts{};
    for (double& count : counts) {
        summary >> count;
    }
    return {counts[4] + counts[7], counts[5] + counts[8]};
}

} // namespace

bool cachegrind(const std::string& /*file*/)
{
    bool met = true;
    for (const char* graph : {"rmat:scale=16,degree=8", "communities:nodes=50000"}) {
        for (const char* order : {"file", "community"}) {
            const Misses simulated = simulatedMisses(graph, order);
            const Misses once = cachegrindsMisses(graph, order, "1");
            const Misses twice = cachegrindsMisses(graph, order, "2");
            for (std::size_t level = 0; level < simulated.size(); ++level) {
                const double second = twice.at(level) - once.at(level);
                const double apart = (simulated.at(level) / second) - 1;
                std::cout << std::format("{}, {} order, {}: {:.0f} simulated misses, cachegrind {:.0f}, {:+.2f}%\n",
                                         graph, order, level == 0 ? "L1" : "last level", simulated.at(level), second,
                                         100 * apart);
                met = met && std::abs(apart) <= 0.1;
            }
        }
    }
    return met;
}

bool reordering(const std::string& /*file*/)
{
    bool met = true;
    for (const auto& [model, target] : {std::pair(aggregationModel, 1.7), std::pair("gcn", 1.3)}) {
        Workload workload{.graph = {.name = "communities", .features = 128, .classes = 40}, .model = model};
        if (model != aggregationModel) {
            workload.settings["hidden"] = 128;
        }
        const Comparison comparison = measure(workload, {"cpu", "cpu,reorder=community"}, 10);
        print(comparison);
        const Readings& before = comparison.runs[0].metrics;
        const Readings& after = comparison.runs[1].metrics;
        std::cout << std::format("  prepared in {} and {}; simulated L2 hit rates {} and {}\n",
                                 before.text(metric::prepareTime), after.text(metric::prepareTime),
                                 before.text(metric::l2HitRate), after.text(metric::l2HitRate));
        met = met && speedupOf(comparison.runs[1]) >= target && after.value(metric::prepareTime) < 1000 &&
              after.value(metric::l2HitRate) > before.value(metric::l2HitRate);
    }
    return met;
}

} // namespace gnnscope::benchmark
