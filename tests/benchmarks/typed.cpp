// Typed graphs and sampled links, against PyG.
#include "engine/formats/save_npz.h"
#include "engine/frameworks/child_process.h"
#include "support/files.h"
#include "support/linux/this_process.h"
#include "tests/benchmarks/measuring.h"

#include <cmath>

namespace gnnscope::benchmark {
namespace {

constexpr int typedWidth = 64;

void raceTypedModel(Report& report, const std::string& title, Workload workload, double target)
{
    for (const char* task : {"infer", "train"}) {
        workload.task = task;
        Track track(workload);
        const std::unique_ptr<Program> theirs = track.enter("pyg,reuse-buffers");
        const std::unique_ptr<Program> ours = track.enter("cpu");
        const std::unique_ptr<Program> looping = track.enter("cpu,group-relations=off");
        const Rounds rounds = race(
            {[&] { return sampleMs(*theirs); }, [&] { return sampleMs(*ours); }, [&] { return sampleMs(*looping); }},
            9);
        Report::row({std::format("{}, {}", title, workload.task == "train" ? "training" : "inference"),
                     formatMilliseconds(median(rounds.samples(0))), timeAndLead(rounds, 1),
                     report.target(std::format("{}×", target), speedupIn(rounds, 1) >= target),
                     timeAndLead(rounds, 2)});
    }
}

/// Of the links of the smallest relation, which is the last.
Workload linkEpochOn(const std::string& graph, const std::string& relation)
{
    return {.graph = {.name = graph},
            .model = "sage",
            .task = "minibatch",
            .threads = threads,
            .predict = "links",
            .predictType = relation,
            .fanouts = {10, 5}};
}

} // namespace

void typedModels(Report& report, const std::string& /*file*/)
{
    report.table({"Two layers of width 64", "`pyg`", "`cpu`", "Target", "Without `group-relations`"});
    for (const auto& [name, target] : {std::pair("umls.tar.gz", 10), {"WN18RR.tar.gz", 6}}) {
        if (const std::string file = dataSet(name); !file.empty()) {
            raceTypedModel(report, std::format("`rgcn` on {}", name),
                           {.graph = {.name = file, .features = typedWidth, .classes = typedWidth},
                            .model = "rgcn",
                            .threads = threads},
                           target);
        }
    }
    raceTypedModel(report, "`hgt` on 50 relations", {.graph = {.name = "typed"}, .model = "hgt", .threads = threads},
                   4);
}

void linkEpoch(Report& report, const std::string& /*file*/)
{
    Track track(linkEpochOn("typed:nodes=100000,types=2,relations=4,degree=10", "relation3"));
    const std::unique_ptr<Program> ours = track.enter("cpu");
    const TemporaryFolder folder;
    saveNpz(folder.path() / "graph.npz", *track.problem().dataset, {});
    Pairs links = track.problem().objective.trainingPairs;
    links.keepFirst(links.linkedCount());
    std::vector<NodeId> ends = links.firsts;
    ends.insert(ends.end(), links.seconds.begin(), links.seconds.end());
    writeFileWhole(folder.path() / "links.bin",
                   {reinterpret_cast<const char*>(ends.data()), ends.size() * sizeof(NodeId)});

    report.table({std::format("An epoch of {}", formatCount(links.count(), "link")), "PyG", "`cpu`"});
    double least = HUGE_VAL;
    for (const auto& [workers, edges] :
         {std::pair<std::string, std::string>("0", "list"), {"0", "csr"}, {"1", "csr"}}) {
        const std::string python = pythonFor("pyg", {});
        ChildProcess child({python, GNNSCOPE_SOURCE_DIR "/tests/benchmarks/sampled_links.py", workers, edges},
                           folder.path(), variablesFor(python, threads, true), folder.path() / "log");
        const auto epoch = [&] {
            const std::optional<std::string> answer = child.ask("", nullptr);
            return answer ? std::stod(*answer) : throw std::runtime_error(lastLineOf(folder.path() / "log"));
        };
        epoch();
        const Rounds rounds = race({epoch, [&] { return sampleMs(*ours); }}, 2);
        least = std::min(least, speedupIn(rounds, 1));
        Report::row({std::format("{}{}", edges == "csr" ? "Sorted `EdgeIndex`" : "Lists of edges",
                                 workers == "1" ? ", with a loader process" : ""),
                     formatMilliseconds(median(rounds.samples(0))), timeAndLead(rounds, 1)});
    }
    report.say(std::format("The least lead is {:.2f}× (target: {}).", least, report.target("3×", least >= 3)));
}

void typedScale(Report& report, const std::string& /*file*/)
{
    constexpr double mostBytes = 8.0 * (1 << 30);
    Track track({.graph = {.name = "typed:nodes=1900000,types=4,relations=7,degree=11.1,features=128"},
                 .model = "sage",
                 .task = "minibatch",
                 .threads = threads});
    const std::unique_ptr<Program> epochs = track.prepare("cpu");
    track.check(*epochs);
    const Stopwatch stopwatch;
    epochs->runPass({});
    const double epochMs = stopwatch.milliseconds();
    const auto peak = static_cast<double>(processBytes("VmHWM"));
    const Graph& graph = track.problem().dataset->graph;
    report.table({"Typed GraphSAGE with 128 features", "One epoch", "The process's peak", "Target"});
    Report::row({std::format("{}, {}", formatCount(graph.nodeCount(), "node"), formatCount(graph.edgeCount(), "edge")),
                 formatMilliseconds(epochMs), formatBytes(peak), report.target("8 GiB", peak <= mostBytes)});
}

} // namespace gnnscope::benchmark
