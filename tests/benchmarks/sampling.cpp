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

    const std::vector<std::pair<std::string, std::string>> peers{
        {"pyg", "0"}, {"pyg", "1"}, {"dgl", "0"}, {"dgl", "1"}};
    std::deque<ChildProcess> children;
    std::vector<std::function<double()>> samplers{[&] { return ours.sample(); }};
    for (const auto& [name, workers] : peers) {
        const std::string python = pythonFor(name, {});
        ChildProcess& child = children.emplace_back(
            std::vector<std::string>{python, GNNSCOPE_SOURCE_DIR "/tests/benchmarks/sampled_sage.py", name, workers},
            folder.path(), variablesFor(python, threads, true), folder.path() / "log");
        samplers.emplace_back([&] {
            const std::optional<std::string> answer = child.ask("", nullptr);
            return answer ? std::stod(*answer)
                          : throw std::runtime_error(readSmallFile(folder.path() / "log", 1 << 20));
        });
        samplers.back()();
    }
    Rounds rounds(samplers, 0);
    while (rounds.count() < fewestSamplesForInterval) {
        rounds.runOne();
    }
    const Readings& readings = ours.record().metrics;
    std::cout << std::format("{}: cpu {}, of which sampling {} and gathering {}\n", graph,
                             formatMilliseconds(median(rounds.samples(0))), readings.text(metric::sampleTime),
                             readings.text(metric::gatherTime));
    double least = HUGE_VAL;
    for (std::size_t peer = 0; peer < peers.size(); ++peer) {
        const double speedup = pairedSpeedup(rounds.samples(peer + 1), rounds.samples(0)).median;
        std::cout << std::format("  {}, {} loader processes: {}, {:.2f}×\n", peers[peer].first, peers[peer].second,
                                 formatMilliseconds(median(rounds.samples(peer + 1))), speedup);
        least = std::min(least, speedup);
    }
    return least;
}

} // namespace

bool featureCaches(const std::string& file)
{
    std::vector<std::string> variants;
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
