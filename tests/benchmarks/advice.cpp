// Whether findings and the tuner are right.
#include "app/compare/tuner.h"
#include "app/findings/findings.h"
#include "app/views/labels.h"
#include "tests/benchmarks/measuring.h"

#include <algorithm>
#include <cmath>

namespace gnnscope::benchmark {
namespace {

/// Half start from the default `cpu`, where advice is hardest to give, and half from a variant with a known lack.
std::vector<std::pair<Workload, std::string>> variedWorkloads()
{
    const GraphChoice skewed{.name = "rmat:scale=15"};
    const GraphChoice clustered{.name = "communities:nodes=120000", .features = 128};
    return {{{.graph = clustered, .settings = {{"hidden", 128}}}, "cpu"},
            {{.graph = skewed, .model = "sage", .task = "minibatch"}, "cpu"},
            {{.graph = clustered, .model = "sage", .task = "train"}, "cpu"},
            {{.graph = {.name = "communities:nodes=80000"}, .model = "gat"}, "cpu"},
            {{.graph = {.name = "rmat:scale=17", .features = 128}}, "cpu"},
            {{.graph = {.name = "uniform:nodes=100000"}, .model = "gin"}, "cpu"},
            {{.graph = {.name = "stream"}, .model = "tgat", .events = 2000}, "cpu"},
            {{.graph = {.name = "rmat:scale=16"}, .task = "bfs"}, "cpu"},
            {{.graph = skewed}, "torch-scatter"},
            {{.graph = skewed, .model = "sage", .task = "train"}, "torch-sparse"},
            {{.graph = {.name = "rmat:scale=13"}, .model = "gat", .task = "train"}, "cpu,fuse-attention=off"},
            {{.graph = clustered}, "cpu,prefetch=off"},
            {{.graph = {.name = "uniform:nodes=30000"}, .model = "gin", .settings = {{"hidden", 128}}}, "cpu,simd=off"},
            {{.graph = {.name = "rmat:scale=16"}}, "cpu,balance=off,reorder=degree"},
            {{.graph = {.name = "stream"}, .model = "tgat", .events = 600}, "torch-scatter"},
            {{.graph = {.name = "rmat:scale=16"}, .task = "bfs"}, "cpu,bfs=push"}};
}

struct Tally {
    int workloads = 0;
    int faster = 0;
    std::vector<double> errors; ///< of each remedy's estimate
};

/// Each exact switch away from its default: alone, and with `fuse-transform` besides.
std::vector<Variant> neighboursOf(const Variant& start, const Workbench& workbench)
{
    std::vector<Variant> all{start};
    const auto flipped = [](Variant variant, const Optimization& each) {
        variant.set(each, variant.value(each) == switchedOff ? each.choices.front().value : switchedOff);
        return variant;
    };
    for (const Optimization* each : workbench.optimizationsFor(start.backend())) {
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
    std::map<bool, Tally> byStart;
    for (const auto& [workload, variant] : variedWorkloads()) {
        Tally& tally = byStart[variant != "cpu"];
        ++tally.workloads;
        const std::vector<Finding> found = findingsOf(measure(workload, {variant}, 0.5));
        const auto top = std::ranges::find_if(found, [](const Finding& each) { return !each.variant.empty(); });
        if (top == found.end()) {
            continue;
        }
        const Comparison tried = measure(workload, {variant, top->variant}, 1.5);
        const Speedup measured = measuredGain(tried, tried.runs.front(), *top).value_or(Speedup());
        tally.errors.push_back(std::abs((top->gain / measured.median) - 1));
        tally.faster += measured.verdict == Verdict::Faster ? 1 : 0;
        std::cerr << std::format("{}, {}: {} is estimated at {}, and measured {}\n", tried.graph.title,
                                 workloadText(tried), top->variant, formatRatio(top->gain), verdictCell(measured).text);
    }
    report.table({"Starting from", "Workloads", "With a remedy", "`faster` with it", "Target",
                  "The median estimate is off by", "Target"});
    for (const auto& [lacking, tally] : byStart) {
        const std::int64_t remedies = std::ssize(tally.errors);
        const double error = remedies > 0 ? median(tally.errors) : NAN;
        Report::row({lacking ? "A baseline, or a switch that is off" : "The default `cpu`",
                     formatCount(tally.workloads), formatCount(remedies), formatCount(tally.faster),
                     report.target("80%", remedies > 0 && tally.faster >= 0.8 * static_cast<double>(remedies)),
                     remedies > 0 ? formatShare(error) : "", report.target("25%", error <= 0.25)});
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
