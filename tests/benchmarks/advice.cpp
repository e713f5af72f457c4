// Whether findings and the tuner are right.
#include "app/compare/tuner.h"
#include "app/findings/findings.h"
#include "app/views/labels.h"
#include "tests/benchmarks/measuring.h"

#include <algorithm>
#include <cmath>

namespace gnnscope::benchmark {
namespace {

using Start = std::pair<Workload, std::string>;

std::vector<Start> builtInWorkloads()
{
    const GraphChoice skewed{.name = "rmat:scale=15"};
    const GraphChoice clustered{.name = "communities:nodes=120000", .features = 128};
    return {{{.graph = clustered, .settings = {{"hidden", 128}}}, "cpu"},
            {{.graph = skewed, .model = "sage", .task = "minibatch"}, "cpu"},
            {{.graph = {.name = "communities:nodes=80000"}, .model = "gat"}, "cpu"},
            {{.graph = skewed}, "torch-scatter"},
            {{.graph = skewed, .model = "sage", .task = "train"}, "pyg"},
            {{.graph = {.name = "rmat:scale=13"}, .model = "gat", .task = "train"}, "cpu,fuse-attention=off"},
            {{.graph = clustered}, "cpu,prefetch=off"},
            {{.graph = {.name = "uniform:nodes=30000"}, .model = "gin", .settings = {{"hidden", 128}}}, "cpu,simd=off"},
            {{.graph = {.name = "stream"}, .model = "tgat", .events = 600}, "torch-scatter"},
            {{.graph = {.name = "rmat:scale=16"}, .task = "bfs"}, "cpu,bfs=push"}};
}

/// Models that are not built in. The costs of app/findings/work_times.cpp were fitted to none of them.
std::vector<Start> usersWorkloads()
{
    const auto of = [](const char* file, const char* graph, const char* task) {
        return Workload{
            .graph = {.name = graph}, .model = std::format("{}/tests/{}.gnn", GNNSCOPE_SOURCE_DIR, file), .task = task};
    };
    const char* skewed = "rmat:scale=13";
    const char* clustered = "communities:nodes=10000";
    // The float64 check of a training step takes most of the time.
    const char* smallSkewed = "rmat:scale=11";
    const char* smallClustered = "communities:nodes=2500";
    return {{of("benchmarks/cgconv", skewed, "infer"), "pyg"},
            {of("benchmarks/film", smallClustered, "train"), "pyg"},
            {of("benchmarks/genconv", clustered, "infer"), "pyg,reuse-buffers"},
            {of("benchmarks/mpnn", smallSkewed, "train"), "torch-scatter"},
            {of("frameworks/own", smallSkewed, "train"), "torch-scatter"},
            {of("frameworks/edges", clustered, "infer"), "torch-sparse"},
            {of("benchmarks/cgconv", smallClustered, "train"), "cpu,hoist=off"},
            {of("benchmarks/film", skewed, "infer"), "cpu,hoist=off"},
            {of("benchmarks/genconv", smallSkewed, "train"), "cpu,fuse-edges=off"},
            {of("benchmarks/mpnn", clustered, "infer"), "cpu,fuse-edges=off"}};
}

struct Tally {
    int workloads = 0;
    int faster = 0;
    int inRange = 0;
    std::vector<double> errors; ///< of each estimate, over the measured gain
    double worstFactor = 1;

    void add(const Gain& estimated, const Speedup& measured)
    {
        faster += measured.verdict == Verdict::Faster ? 1 : 0;
        inRange += measured.median >= estimated.low && measured.median <= estimated.high ? 1 : 0;
        const double ratio = estimated.likely / measured.median;
        errors.push_back(std::abs(ratio - 1));
        worstFactor = std::max({worstFactor, ratio, 1 / ratio});
    }
};

/// Prints its row. The estimate is made before the remedy has run.
std::optional<std::pair<Gain, Speedup>> tryTopFinding(const Start& start)
{
    const auto& [workload, variant] = start;
    // One workbench checks and prepares the first variant only once.
    const Cancellation never;
    Workbench workbench(never);
    const Comparison alone = measure(workbench, workload, {variant}, 0.5);
    std::vector<std::string> cells{std::format("{}, {}, on {}",
                                               titleOfData(workload.task == "bfs" ? "bfs" : workload.model),
                                               workload.task, titleOfData(workload.graph.name)),
                                   std::format("`{}`", variant), "no finding", "", ""};
    const std::vector<Finding> found = findingsOf(alone);
    const auto top = std::ranges::find_if(found, [](const Finding& each) { return !each.variant.empty(); });
    std::optional<std::pair<Gain, Speedup>> result;
    if (top != found.end()) {
        const Comparison tried = measure(workbench, workload, {variant, top->variant}, 1);
        result = {top->gain.value_or(Gain()), measuredGain(tried, tried.runs.front(), *top).value_or(Speedup())};
        cells[2] = std::format("`{}`", top->variant);
        cells[3] = gainText(top->gain);
        cells[4] = formatRatio(result->second.median);
    }
    Report::row(cells);
    return result;
}

/// Each exact switch away from its default: alone, and with `fuse-transform` besides.
std::vector<Variant> neighboursOf(const Variant& start, const Workbench& workbench)
{
    std::vector<Variant> all{start};
    const auto flipped = [](Variant variant, const Optimization& each) {
        variant.set(each, variant.value(each) == switchedOff ? each.choices.front().value : switchedOff);
        return variant;
    };
    for (const Optimization* each : workbench.optimizationsFor(start)) {
        if (each->tunable && !each->changesResultsOn(start.backend()) && each->name != "reorder") {
            all.push_back(flipped(start, *each));
            if (each->name != "fuse-transform") {
                all.push_back(flipped(all.back(), findOptimization("fuse-transform")));
            }
        }
    }
    return all;
}

} // namespace

void findings(Report& report, const std::string& /*file*/)
{
    std::array<std::pair<const char*, Tally>, 3> tallies{{{"Built in", {}}, {"Not built in", {}}, {"All", {}}}};
    report.table({"Workload", "Starting from", "Remedy", "Estimated gain", "Measured"});
    for (const bool builtIn : {true, false}) {
        for (const Start& start : builtIn ? builtInWorkloads() : usersWorkloads()) {
            const std::optional<std::pair<Gain, Speedup>> result = tryTopFinding(start);
            for (Tally* tally : {&tallies.at(builtIn ? 0 : 1).second, &tallies.back().second}) {
                ++tally->workloads;
                if (result) {
                    tally->add(result->first, result->second);
                }
            }
        }
    }
    report.table({"Models", "Workloads", "With a remedy", "`faster` with it", "Target", "Within the range",
                  "The median estimate is off by", "Target", "The worst by", "Target"});
    for (const auto& [title, tally] : tallies) {
        const std::int64_t remedies = std::ssize(tally.errors);
        const double error = remedies > 0 ? median(tally.errors) : NAN;
        Report::row({title, formatCount(tally.workloads), formatCount(remedies), formatCount(tally.faster),
                     report.target("80%", remedies > 0 && tally.faster >= 0.8 * static_cast<double>(remedies)),
                     formatCount(tally.inRange), remedies > 0 ? formatShare(error) : "",
                     report.target("25%", error < 0.25), formatRatio(tally.worstFactor),
                     report.target("2×", tally.worstFactor <= 2)});
    }
}

void tuning(Report& report, const std::string& /*file*/)
{
    report.table({"GCN inference, 8 s", "Trials", "The tuner's choice", "Variants in the grid",
                  "The grid's best against it", "Target"});
    for (const char* graph : {"rmat:scale=14,degree=16", "communities:nodes=25000"}) {
        const Request request{.workload = largeWorkload(graph, "gcn", "infer"), .tuning = {.seconds = 8}};
        const Cancellation never;
        Workbench workbench(never);
        workbench.load(request.workload, [](const Progress&) {});
        const TuningResult tuned = tune(workbench, request, Variant("cpu"), {});
        const Prepared winner = prepareAnywhere(workbench.problem(), tuned.winner, {}, never);
        winner.program->runPass({});
        // Above 1 where it beats the tuner's winner.
        const auto advantageOf = [&](const Variant& variant, int pairs) {
            const Prepared rival = prepareAnywhere(workbench.problem(), variant, {}, never);
            const auto costOf = [&](const Prepared& each) {
                return each.program->runPass({}).milliseconds + (each.milliseconds / request.tuning.reuses);
            };
            costOf(rival);
            std::vector<double> ratios{costOf(winner) / costOf(rival)};
            while (std::ssize(ratios) < pairs && median(ratios) > 0.8) {
                ratios.push_back(costOf(winner) / costOf(rival));
            }
            return median(ratios);
        };
        std::vector<std::pair<double, Variant>> grid;
        for (const std::string order :
             {"off", "degree", "hub-groups", "rcm", "community", "metis", "gorder", "shuffle"}) {
            for (const Variant& variant : neighboursOf(Variant("cpu,reorder=" + order), workbench)) {
                grid.emplace_back(advantageOf(variant, 3), variant);
            }
        }
        // The best of many short looks is partly luck, so the leaders are timed again.
        std::ranges::sort(grid, std::greater(), &std::pair<double, Variant>::first);
        const auto leaders = std::span(grid).first(5);
        std::ranges::for_each(leaders, [&](auto& leader) { leader.first = advantageOf(leader.second, 21); });
        const auto& best = *std::ranges::max_element(leaders, {}, &std::pair<double, Variant>::first);
        Report::row({titleOfData(graph), formatCount(std::ssize(tuned.trials)),
                     std::format("`{}`", tuned.winner.text()), formatCount(std::ssize(grid)), formatRatio(best.first),
                     report.target("1.05×", best.first <= 1.05)});
    }
}

} // namespace gnnscope::benchmark
