#include "app/compare/rounds.h"
#include "engine/formats/save_npz.h"
#include "engine/frameworks/child_process.h"
#include "support/files.h"
#include "support/quantities.h"
#include "tests/benchmarks/benchmarks.h"

#include <deque>
#include <format>
#include <iostream>

namespace gnnscope::benchmark {
namespace {

/// Our speed-up over the fastest peer.
double raceEpochs(const char* graph)
{
    const Cancellation never;
    Workbench workbench(never);
    workbench.load({.graph = {.name = graph, .features = 128, .classes = 40},
                    .model = "sage",
                    .settings = {{"hidden", 128}},
                    .task = "minibatch",
                    .threads = threads},
                   [](const Progress&) {});
    workbench.keepOnly({Variant("cpu")}, {});
    Contestant& ours = workbench.contestant(0);
    if (!ours.record().succeeded()) {
        throw std::runtime_error("cpu failed: " + ours.record().failure);
    }
    const TemporaryFolder folder;
    saveNpz(folder.path() / "graph.npz", workbench.dataset(), workbench.problem().objective.labels);

    // Each peer runs one epoch after a warm-up, and only the fastest goes on into the rounds.
    std::deque<ChildProcess> children;
    std::multimap<double, std::pair<std::string, std::function<double()>>> peers;
    for (const std::string name : {"pyg", "dgl"}) {
        for (const char* workers : {"0", "1"}) {
            const std::string python = pythonFor(name, {});
            ChildProcess& child = children.emplace_back(
                std::vector<std::string>{python, GNNSCOPE_SOURCE_DIR "/tests/benchmarks/sampled_sage.py", name,
                                         workers},
                folder.path(), variablesFor(python, threads, true), folder.path() / "log");
            const auto epoch = [&] {
                const std::optional<std::string> answer = child.ask("", nullptr);
                return answer ? std::stod(*answer)
                              : throw std::runtime_error(readSmallFile(folder.path() / "log", 1 << 20));
            };
            epoch();
            peers.emplace(epoch(), std::pair(std::format("{} with {} loader processes", name, workers), epoch));
        }
    }
    const auto& [fastest, theirEpoch] = peers.begin()->second;
    Rounds rounds({theirEpoch, [&] { return ours.sample(); }}, 0);
    while (rounds.count() < fewestSamplesForInterval) {
        rounds.runOne();
    }
    const double speedup = pairedSpeedup(rounds.samples(0), rounds.samples(1)).median;
    std::cout << std::format("{}: cpu {}, {} {}: {}\n", graph, formatMilliseconds(median(rounds.samples(1))), fastest,
                             formatMilliseconds(median(rounds.samples(0))), formatRatio(speedup));
    for (const auto& [milliseconds, peer] : peers) {
        std::cout << std::format("  one epoch of {}: {}\n", peer.first, formatMilliseconds(milliseconds));
    }
    return speedup;
}

} // namespace

bool featureCaches(const std::string& file)
{
    std::vector<std::string> variants;
    variants.reserve(policyNames.size());
    for (const std::string_view policy : policyNames) {
        variants.push_back(std::format("cpu,feature-cache={}", policy));
    }
    const Comparison comparison =
        measure({.graph = {.name = file.empty() ? largeGraphs.front() : file}, .model = "sage", .task = "minibatch"},
                variants, 5);
    print(comparison);
    std::vector<double> rates;
    for (const Run& run : comparison.runs) {
        rates.push_back(run.metrics.value(metric::featureHitRate).value_or(0));
        std::cout << std::format("  {:<32}hit rate {:.2f}%\n", run.variant, 100 * rates.back());
    }
    const auto rateOf = [&](CachePolicy policy) { return rates[static_cast<std::size_t>(policy)]; };
    return rateOf(CachePolicy::Presample) >= 0.95 * rateOf(CachePolicy::BestStatic) &&
           rateOf(CachePolicy::Belady) == std::ranges::max(rates);
}

bool sampledEpoch(const std::string& /*file*/)
{
    return std::ranges::count_if(largeGraphs, [](const char* graph) { return raceEpochs(graph) < 3; }) == 0;
}

} // namespace gnnscope::benchmark
