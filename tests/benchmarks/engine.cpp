#include "app/compare/training.h"
#include "profiling/stream_metrics.h"
#include "tests/benchmarks/measuring.h"

#include <algorithm>

namespace gnnscope::benchmark {

void aggregation(Report& report, const std::string& /*file*/)
{
    const std::vector<std::string> variants{"torch-sparse,reuse-buffers", "torch-sparse", "cpu", "cpu,reorder=rcm"};
    report.table(
        {"Width 128", "`torch-sparse,reuse-buffers`", "`torch-sparse`", "`cpu`", "Target", "`cpu,reorder=rcm`"});
    for (const NamedGraph& graph : largeGraphs) {
        Track track({.graph = {.name = graph.name, .features = 128}, .model = aggregationModel});
        std::vector<std::unique_ptr<Program>> programs;
        std::vector<std::function<double()>> samplers;
        samplers.reserve(variants.size());
        for (const std::string& variant : variants) {
            samplers.emplace_back(
                [program = programs.emplace_back(track.enter(variant)).get()] { return sampleMs(*program); });
        }
        const Rounds rounds = race(samplers, 7);
        Report::row({graph.title, formatMilliseconds(median(rounds.samples(0))), timeAndLead(rounds, 1),
                     timeAndLead(rounds, 2),
                     &graph == largeGraphs.data() ? report.target("5×", speedupIn(rounds, 2) >= 5) : "",
                     timeAndLead(rounds, 3)});
    }
}

void self(Report& report, const std::string& /*file*/)
{
    constexpr int trialsEach = 10;
    std::map<Verdict, int> verdicts;
    int trials = 0;
    for (const char* graph : {"karate", "rmat:scale=12", "communities:nodes=15000"}) {
        for (const char* variant : {"cpu", "torch-sparse"}) {
            for (int trial = 0; trial < trialsEach; ++trial, ++trials) {
                const Workload workload{.graph = {.name = graph},
                                        .task = trial % 2 == 0 ? "infer" : "train",
                                        .seed = static_cast<std::uint64_t>(trial)};
                ++verdicts[measure(workload, {variant, variant}, 0.2).runs[1].speedup.value_or(Speedup()).verdict];
            }
        }
    }
    const int called = verdicts[Verdict::Faster] + verdicts[Verdict::Slower];
    report.table({"A variant against itself", "`same`", "`inconclusive`", "`faster` or `slower`", "Target"});
    Report::row({formatCount(trials, "comparison"), formatCount(verdicts[Verdict::Same]),
                 formatCount(verdicts[Verdict::Inconclusive]), formatCount(called),
                 report.target("at most 1 in 20", called * 20 <= trials)});
}

void accuracy(Report& report, const std::string& file)
{
    report.table({"`cpu`", "On the test part", "Target"});
    const auto trainRow = [&](const std::string& title, const Workload& workload, int epochs, int seeds, double target,
                              const char* variant = "cpu") {
        if (workload.graph.name.empty()) {
            Report::row({title, "not run: the folder of `--data` lacks it", ""});
            return 0.0;
        }
        Track track(workload);
        std::vector<Training> trainings(seeds);
        for (int seed = 0; seed < seeds; ++seed) {
            const Problem problem = track.workbench().modelOf(Variant(variant)).problemFor(seed);
            train(
                *prepareProgram(problem, Variant(variant)), problem, epochs, Cancellation(), [](int) {},
                trainings[seed]);
        }
        Run run;
        summariseTrainings(trainings, track.problem(), run);
        const bool ofStream = track.problem().stream != nullptr;
        const double score = valueOf(run, ofStream ? metric::testPrecision : metric::testAccuracy);
        Report::row({title,
                     ofStream
                         ? "average precision " + formatShare(score)
                         : std::format("accuracy {} ± {}", formatShare(score), run.metrics.text(metric::testSpread)),
                     report.target(formatShare(target), score >= target)});
        return score;
    };
    Workload cora = coraWorkload(file, "train");
    cora.settings["dropout"] = 0.5;
    const double inFloat32 =
        trainRow("GCN on Cora's public split, `hidden=16`, `dropout=0.5`, 200 epochs, 10 seeds", cora, 200, 10, 0.79);
    trainRow("The same with `precision=mixed`, to be within one point", cora, 200, 10, inFloat32 - 0.01,
             "cpu,precision=mixed");
    trainRow("GIN on MUTAG, with a sum readout and seeded splits, likewise",
             {.graph = {.name = dataSet("MUTAG")}, .model = "gin", .task = "train"}, 200, 10, 0.75);
    for (const auto& [model, title] : {std::pair("tgat", "TGAT"), std::pair("tgn", "TGN")}) {
        trainRow(std::format("{} on the UCI messages, 3 epochs, one seed", title),
                 {.graph = {.name = dataSet("ml_uci.csv")}, .model = model, .task = "train"}, 3, 1, 0.75);
    }
}

} // namespace gnnscope::benchmark
