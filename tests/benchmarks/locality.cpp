#include "engine/frameworks/child_process.h"
#include "support/files.h"
#include "tests/benchmarks/measuring.h"

#include <cmath>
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
        throw std::runtime_error("valgrind failed: " + lastLineOf(folder.path() / "log"));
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

void cachegrind(Report& report, const std::string& /*file*/)
{
    if (capture({"valgrind", "--version"}).status != 0) {
        report.say("Not run, since valgrind is not installed.");
        return;
    }
    report.table({"Simulated misses against cachegrind's", "L1", "Last level", "Target"});
    for (const char* graph : {"rmat:scale=15,degree=8", "communities:nodes=30000"}) {
        for (const char* order : {"file", "community"}) {
            const Misses simulated = simulatedMisses(graph, order);
            const Misses once = cachegrindsMisses(graph, order, "1");
            const Misses twice = cachegrindsMisses(graph, order, "2");
            const auto apart = [&](std::size_t level) {
                return (simulated.at(level) / (twice.at(level) - once.at(level))) - 1;
            };
            Report::row({std::format("{}, {} order", titleOfData(graph), order),
                         std::format("{:+.2f}%", 100 * apart(0)), std::format("{:+.2f}%", 100 * apart(1)),
                         report.target("10%", std::max(std::abs(apart(0)), std::abs(apart(1))) <= 0.1)});
        }
    }
}

void reordering(Report& report, const std::string& /*file*/)
{
    report.table({"On communities", "`cpu`", "`cpu,reorder=community`", "Target", "Its preparation", "Target",
                  "Simulated L2 hit rate"});
    for (const auto& [title, model, target] :
         {std::tuple("Aggregation, width 128", aggregationModel, 1.7), std::tuple("GCN inference", "gcn", 1.3)}) {
        Workload workload{.graph = {.name = "communities", .features = 128, .classes = 40}, .model = model};
        if (model != aggregationModel) {
            workload.settings["hidden"] = 128;
        }
        const Comparison comparison = measure(workload, {"cpu", "cpu,reorder=community"}, 3);
        const Readings& before = comparison.runs[0].metrics;
        const Readings& after = comparison.runs[1].metrics;
        const double speedup = speedupOf(comparison.runs[1]);
        Report::row({title, before.text(metric::medianTime),
                     after.text(metric::medianTime) + ", " + formatRatio(speedup),
                     report.target(std::format("{}×", target), speedup >= target), after.text(metric::prepareTime),
                     report.target("1 s", after.value(metric::prepareTime) < 1000),
                     before.text(metric::l2HitRate) + " to " + after.text(metric::l2HitRate)});
    }
}

} // namespace gnnscope::benchmark
