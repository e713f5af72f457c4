#include "engine/formats/save_npz.h"
#include "engine/frameworks/child_process.h"
#include "support/files.h"
#include "tests/benchmarks/measuring.h"

#include <cmath>
#include <deque>

namespace gnnscope::benchmark {
namespace {

void raceEpochs(Report& report, const NamedGraph& graph)
{
    Track track(largeWorkload(graph.name, "sage", "minibatch"));
    const std::unique_ptr<Program> ours = track.enter("cpu");
    const TemporaryFolder folder;
    saveNpz(folder.path() / "graph.npz", *track.problem().dataset, track.problem().objective.labels);

    // Each peer runs an epoch, and another unless that was far behind. Only the fastest goes on into the rounds.
    std::deque<ChildProcess> children;
    std::multimap<double, std::pair<std::string, std::function<double()>>> others;
    std::map<std::string, double> bestMs;
    for (const std::string name : {"dgl", "pyg"}) {
        for (const std::string workers : {"0", "1"}) {
            const double fastestMs = others.empty() ? HUGE_VAL : others.begin()->first;
            // A loader's process can at most halve an epoch.
            if (bestMs.contains(name) && bestMs[name] > 2 * fastestMs) {
                continue;
            }
            const std::string python = pythonFor(name, {});
            ChildProcess& child = children.emplace_back(
                std::vector<std::string>{python, GNNSCOPE_SOURCE_DIR "/tests/benchmarks/sampled_sage.py", name,
                                         workers},
                folder.path(), variablesFor(python, threads, true), folder.path() / "log");
            const auto epoch = [&] {
                const std::optional<std::string> answer = child.ask("", nullptr);
                return answer ? std::stod(*answer) : throw std::runtime_error(lastLineOf(folder.path() / "log"));
            };
            const double firstMs = epoch();
            const double milliseconds = firstMs > 2 * fastestMs ? firstMs : epoch();
            bestMs[name] = std::min(bestMs.contains(name) ? bestMs[name] : HUGE_VAL, milliseconds);
            others.emplace(milliseconds, std::pair(name + (workers == "1" ? " with a loader process" : ""), epoch));
        }
    }
    const auto& [fastest, theirEpoch] = others.begin()->second;
    const Rounds rounds = race({theirEpoch, [&] { return sampleMs(*ours); }}, 3);
    Report::row({graph.title, std::format("{}, {}", fastest, formatMilliseconds(median(rounds.samples(0)))),
                 timeAndLead(rounds, 1), report.target("3×", speedupIn(rounds, 1) >= 3)});
}

} // namespace

void featureCaches(Report& report, const std::string& file)
{
    const std::string graph = file.empty() ? "rmat:scale=15" : file;
    const Track track({.graph = {.name = graph}, .model = "sage", .task = "minibatch"});
    std::vector<std::string> titles{"On " + titleOfData(graph)};
    std::vector<std::string> cells{"Counted hit rate, holding 10%"};
    std::vector<double> rates;
    for (const std::string_view policy : policyNames) {
        Run run;
        track.prepare(std::format("cpu,feature-cache={}", policy))->describe(run, Cancellation());
        titles.push_back(std::format("`{}`", policy));
        cells.push_back(formatShare(rates.emplace_back(valueOf(run, metric::featureHitRate))));
    }
    report.table(titles);
    Report::row(cells);
    const auto rateOf = [&](CachePolicy policy) { return rates[static_cast<std::size_t>(policy)]; };
    const double share = rateOf(CachePolicy::Presample) / rateOf(CachePolicy::BestStatic);
    report.say(std::format("`presample` reaches {} of `best-static` (target: {}). Target for `belady`: {}.",
                           formatShare(share), report.target("95%", share >= 0.95),
                           report.target("nothing beats it", rateOf(CachePolicy::Belady) == std::ranges::max(rates))));
}

void sampledEpoch(Report& report, const std::string& /*file*/)
{
    report.table({"One epoch", "Fastest peer", "`cpu`", "Target"});
    std::ranges::for_each(largeGraphs, [&](const NamedGraph& graph) { raceEpochs(report, graph); });
}

} // namespace gnnscope::benchmark
