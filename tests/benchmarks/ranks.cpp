// Ranks on one machine: through shared memory, and through TCP at a limited rate.
#include "app/views/descriptions.h"
#include "engine/formats/parts/parts_writer.h"
#include "support/files.h"
#include "support/linux/this_process.h"
#include "support/subprocess.h"
#include "tests/benchmarks/measuring.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace gnnscope::benchmark {
namespace {

void raceTwoRanks(Report& report)
{
    constexpr double slowest = 1.3;
    report.table({"With METIS", "One process of two threads", "Two ranks of one thread", "Target"});
    for (const auto& [task, title] : {std::pair("infer", "Inference"), {"train", "A training step"}}) {
        Track track({.graph = {.name = "communities"}, .task = task});
        const std::unique_ptr<Program> alone = track.enter("cpu");
        const std::unique_ptr<Program> ranks = track.enter("cpu,ranks=2");
        const Rounds rounds = race({[&] { return sampleMs(*alone); }, [&] { return sampleMs(*ranks); }}, 21);
        const double ratio = 1 / speedupIn(rounds, 1);
        Report::row({title, formatMilliseconds(median(rounds.samples(0))),
                     std::format("{}, {} as long", formatMilliseconds(median(rounds.samples(1))), formatRatio(ratio)),
                     report.target("at most 1.3×", ratio <= slowest)});
    }
}

/// In a process of its own, whose memory is that of the run alone.
nlohmann::json trainingRun(const std::string& graph, const std::string& variant, const std::filesystem::path& folder)
{
    const Captured run =
        capture({thisProgram().replace_filename("gnnscope"), "run", graph, "--task", "train", "--rounds", "1", "--json",
                 "--variant", variant, "--workspace", folder / "runs.gnnscope"},
                Deadline::max());
    if (run.status != 0) {
        throw std::runtime_error(run.complaint);
    }
    return nlohmann::json::parse(joined(run.lines, "")).at("runs").at(0);
}

void weighFourRanks(Report& report)
{
    const TemporaryFolder folder;
    const std::filesystem::path parts = folder.path() / "parts";
    writeParts({.graph = {.name = "communities"}, .threads = threads}, {.parts = 4, .folder = parts}, {});
    const nlohmann::json alone = trainingRun("communities", "cpu", folder.path());
    const nlohmann::json byHash = trainingRun("communities", "cpu,ranks=4,partition=hash", folder.path());
    const nlohmann::json byMetis = trainingRun(parts, "cpu,ranks=4", folder.path());

    const auto row = [&](const std::string& title, double ours, double other, double most) {
        Report::row({title, formatBytes(ours), std::format("{} of {}", formatShare(ours / other), formatBytes(other)),
                     report.target(std::format("under {:.0f}%", 100 * most), ours < most * other)});
    };
    const auto metricIn = [](const nlohmann::json& run, const Metric& metric) -> double {
        return run.at("metrics").at(metric.key).at("value");
    };
    double resident = 0;
    for (const nlohmann::json& rank : byMetis.at("ranks")) {
        resident = std::max(resident, rank.at("resident_bytes").get<double>());
    }
    report.table({"Four ranks on a folder of parts", "Measured", "Share", "Target"});
    row("METIS's halo bytes, against those of a hash", metricIn(byMetis, metric::haloBytes),
        metricIn(byHash, metric::haloBytes), 0.5);
    row("The largest rank's buffers, against one process's", byMetis.at("peak_bytes"), alone.at("peak_bytes"), 0.6);
    Report::row({"The largest rank's resident memory", formatBytes(resident), "", ""});
}

/// Through `launcher launch MBIT`.
std::vector<Run> runsAtRate(const std::string& launcher, double megabits, const std::vector<std::string>& variants)
{
    const Cancellation never;
    Workbench workbench(never);
    // Most of APPNP's step is sums, so the whole of its compute can match its transfers.
    Request request{.workload = {.graph = {.name = "communities:nodes=100000,inside=0.98", .classes = 64},
                                 .model = "appnp",
                                 .task = "train",
                                 .threads = threads},
                    .rounds = 9};
    request.launch.launcher = std::format("\"{}\" launch {:.0f}", launcher, megabits);
    std::ranges::for_each(variants, [&](const std::string& text) { request.addVariant(text); });
    const Comparison comparison = compare(workbench, request);
    if (!std::ranges::all_of(comparison.runs, &Run::isSound)) {
        throw std::runtime_error(joined(notesOf(comparison), " "));
    }
    return comparison.runs;
}

/// At which a rank's halos travel for as long as it sums them.
double balancedMegabits(const Run& run)
{
    double sumsMs = 0;
    for (const OperatorRecord& op : run.operators) {
        sumsMs += op.metrics.value(metric::exchangedBytes) ? op.metrics.value(metric::rankCompute).value_or(0) : 0;
    }
    return valueOf(run, metric::haloBytes) / static_cast<double>(run.ranks.size()) * 8 / sumsMs / 1e3;
}

} // namespace

void ranks(Report& report, const std::string& /*file*/)
{
    raceTwoRanks(report);
    weighFourRanks(report);
}

void slowLink(Report& report, const std::string& launcher)
{
    constexpr double unlimited = 100'000;
    const double balanced = balancedMegabits(runsAtRate(launcher, unlimited, {"cpu,ranks=2"}).front());
    report.table({"Rate", "Variant", "Step", "Waiting", "Halo bytes", "Estimated step", "Target"});
    std::vector<std::string> verdicts;
    for (const double megabits : {balanced, balanced / 4}) {
        const std::vector<Run> runs =
            runsAtRate(launcher, megabits, {"cpu,ranks=2", "cpu,ranks=2,overlap", "cpu,ranks=2,halo-precision=bf16"});
        for (const Run& run : runs) {
            const double off = (valueOf(run, metric::distributedTime) / valueOf(run, metric::medianTime)) - 1;
            Report::row(
                {std::format("{:.0f} Mbit/s", megabits), std::format("`{}`", run.variant),
                 formatMilliseconds(valueOf(run, metric::medianTime)),
                 formatMilliseconds(valueOf(run, metric::networkWait)), formatBytes(valueOf(run, metric::haloBytes)),
                 std::format("{}, {:+.0f}%", formatMilliseconds(valueOf(run, metric::distributedTime)), 100 * off),
                 report.target("within 25%", std::abs(off) <= 0.25)});
        }
        if (verdicts.empty()) {
            const double hidden = 1 - (valueOf(runs[1], metric::networkWait) / valueOf(runs[0], metric::networkWait));
            const double sent = valueOf(runs[2], metric::haloBytes) / valueOf(runs[0], metric::haloBytes);
            verdicts = {std::format("At the first rate, `overlap` hides {} of the waiting (target: {}).",
                                    formatShare(hidden), report.target("50%", hidden >= 0.5)),
                        std::format("bfloat16 leaves {} of the halo bytes (target: {}).", formatShare(sent),
                                    report.target("50%", sent <= 0.5))};
        }
    }
    report.say(joined(verdicts, " "));
}

} // namespace gnnscope::benchmark
