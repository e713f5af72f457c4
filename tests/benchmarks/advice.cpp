// Whether findings and the tuner are right.
#include "app/compare/tuner.h"
#include "app/findings/findings.h"
#include "app/views/labels.h"
#include "support/quantities.h"
#include "tests/benchmarks/benchmarks.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <iostream>

namespace gnnscope::benchmark {
namespace {

std::vector<std::pair<Workload, std::string>> variedWorkloads()
{
    const GraphChoice skewed{.name = "rmat:scale=15"};
    const GraphChoice clustered{.name = "communities:nodes=120000", .features = 128};
    return {{{.graph = skewed}, "torch-scatter"},
            {{.graph = skewed, .model = "sage", .task = "train"}, "torch-sparse"},
            {{.graph = {.name = "rmat:scale=14"}, .model = "gat"}, "torch-scatter"},
            {{.graph = {.name = "rmat:scale=14"}, .model = "gat", .task = "train"}, "cpu,fuse-attention=off"},
            {{.graph = {.name = "karate"}, .task = "train"}, "torch-sparse"},
            {{.graph = clustered, .settings = {{"hidden", 128}}}, "cpu"},
            {{.graph = clustered}, "cpu,prefetch=off"},
            {{.graph = clustered, .model = "sage", .task = "train"}, "cpu,reuse-buffers=off"},
            {{.graph = {.name = "uniform:nodes=30000"}, .model = "gin", .settings = {{"hidden", 128}}}, "cpu,simd=off"},
            {{.graph = {.name = "uniform:nodes=40000"}}, "cpu,tiles"},
            {{.graph = {.name = "rmat:scale=16"}}, "cpu,balance=off,reorder=degree"},
            {{.graph = {.name = "uniform:nodes=4000"}}, "cpu,reorder=gorder"},
            {{.graph = skewed, .model = "sage", .task = "minibatch"}, "cpu"},
            {{.graph = {.name = "stream"}, .model = "tgat", .events = 600}, "torch-scatter"},
            {{.graph = {.name = "stream"}, .model = "tgat", .events = 2000}, "cpu,fold-projections=off"},
            {{.graph = {.name = "rmat:scale=16"}, .task = "bfs"}, "cpu,bfs=push"}};
}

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

bool findings(const std::string& /*file*/)
{
    std::vector<double> errors;
    int faster = 0;
    for (const auto& [workload, variant] : variedWorkloads()) {
        const Comparison alone = measure(workload, {variant}, 1);
        std::cout << std::format("{}; {}; {}\n", alone.graph.title, workloadText(alone), variant);
        const std::vector<Finding> found = findingsOf(alone);
        const auto top = std::ranges::find_if(found, [](const Finding& each) { return !each.variant.empty(); });
        if (top == found.end()) {
            std::cout << "  no remedy\n";
            continue;
        }
        const Comparison tried = measure(workload, {variant, top->variant}, 2);
        const Speedup measured = measuredGain(tried, tried.runs.front(), *top).value_or(Speedup());
        errors.push_back(std::abs((top->gain / measured.median) - 1));
        faster += measured.verdict == Verdict::Faster ? 1 : 0;
        std::cout << std::format("  {}, {}: estimated {}, measured {}\n", top->rule, top->variant,
                                 formatRatio(top->gain), verdictCell(measured).text)
                  << std::flush;
    }
    std::cout << std::format("Faster in {} of {}; the median estimate is off by {}\n", faster, errors.size(),
                             formatShare(median(errors)));
    return faster >= 0.8 * static_cast<double>(errors.size()) && median(errors) <= 0.25;
}

bool tuning(const std::string& /*file*/)
{
    bool met = true;
    for (const char* graph : largeGraphs) {
        const Request request{.workload = largeWorkload(graph, "gcn", "infer")};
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
        std::cout << std::format("{}: after {} trials, {}\n  the best of {} is {}, at {} of its speed\n", graph,
                                 tuned.trials.size(), tuned.winner.text(), grid.size(), best.second.text(),
                                 formatRatio(best.first))
                  << std::flush;
        met = met && best.first <= 1.05 && grid.size() >= 200;
    }
    return met;
}

} // namespace gnnscope::benchmark
