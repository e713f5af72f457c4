// Layers that compute on edges, against PyG.

#include "tests/benchmarks/measuring.h"

#include <algorithm>
#include <cmath>

namespace gnnscope::benchmark {
namespace {

struct LayerRace {
    std::string peer;
    std::string peerTime;
    std::string ourTime;
    double lead = HUGE_VAL;
};

Workload layerWorkload(const std::string& graph, const std::string& model, const std::string& task)
{
    Workload workload = largeWorkload(graph, model, task);
    workload.graph.features = 64;
    workload.graph.classes = 16;
    workload.settings.clear();
    return workload;
}

/// These layers take an edge list, so PyG's sparse form is no other peer.
LayerRace raceLayer(const Workload& workload)
{
    constexpr int rounds = 5;
    Track track(workload);
    const std::unique_ptr<Program> ours = track.enter("cpu");
    LayerRace fastest;
    for (const std::string name : {"pyg", "pyg,compile"}) {
        const std::unique_ptr<Program> peer = track.prepare(name + ",reuse-buffers");
        // Its heap takes a few passes to settle.
        for (int pass = 0; pass < 3; ++pass) {
            peer->runPass({});
        }
        const Rounds timed = race({[&] { return sampleMs(*peer); }, [&] { return sampleMs(*ours); }}, rounds);
        if (speedupIn(timed, 1) < fastest.lead) {
            fastest = {name, formatMilliseconds(median(timed.samples(0))), timeAndLead(timed, 1), speedupIn(timed, 1)};
        }
    }
    return fastest;
}

/// Returns the leads in inference and in training.
std::array<double, 2> printLayerRow(Report& report, const std::string& title, const std::string& model)
{
    std::vector<std::string> cells{title};
    std::array<double, 2> leads{};
    for (std::size_t task = 0; task < leads.size(); ++task) {
        const LayerRace result = raceLayer(layerWorkload("rmat:scale=14", model, task == 0 ? "infer" : "train"));
        cells.insert(cells.end(), {std::format("`{}` {}", result.peer, result.peerTime),
                                   report.target(result.ourTime, result.lead >= 3)});
        leads.at(task) = result.lead;
    }
    Report::row(cells);
    return leads;
}

} // namespace

void layers(Report& report, const std::string& model)
{
    report.table(
        {"Model, with a target of 3×", "Inference, faster peer", "`cpu`", "Training step, faster peer", "`cpu`"});
    if (!model.empty()) {
        printLayerRow(report, titleOfData(model), model);
        return;
    }
    std::vector<double> inference;
    std::vector<double> training;
    for (const char* name : {"gine", "gatedgcn", "edgeconv", "pna", "transformer", "meshgraphnet"}) {
        const std::array<double, 2> leads = printLayerRow(report, std::format("`{}`", name), name);
        inference.push_back(leads[0]);
        training.push_back(leads[1]);
    }
    const auto meanOf = [&](const std::vector<double>& leads) {
        return report.target(formatRatio(geometricMean(leads)), geometricMean(leads) >= 5);
    };
    Report::row({"Geometric mean, with a target of 5×", "", meanOf(inference), "", meanOf(training)});
}

void untunedLayers(Report& report, const std::string& /*file*/)
{
    report.table(
        {"Model, with a target of 3×", "Inference, faster peer", "`cpu`", "Training step, faster peer", "`cpu`"});
    for (const char* name : {"cgconv", "film", "mpnn", "genconv"}) {
        printLayerRow(report, std::format("`{}.gnn`", name),
                      std::format("{}/tests/benchmarks/{}.gnn", GNNSCOPE_SOURCE_DIR, name));
    }
}

void layerMemory(Report& report, const std::string& /*file*/)
{
    constexpr double mostBytes = 1.5 * (1 << 30);
    report.table({"Training on `rmat:scale=17`", "Peak of the tensors", "Target"});
    for (const char* name : {"gatedgcn", "edgeconv"}) {
        const Track track(layerWorkload("rmat:scale=17", name, "train"));
        const std::unique_ptr<Program> program = track.prepare("cpu");
        program->runPass({});
        const auto bytes = static_cast<double>(program->peakBytes());
        Report::row({std::format("`{}`", name), formatBytes(bytes), report.target("1.5 GiB", bytes <= mostBytes)});
    }
}

} // namespace gnnscope::benchmark
