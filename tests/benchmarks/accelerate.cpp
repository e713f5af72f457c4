// A PyG script with accelerate() as its only change, against the script as it was. accelerate.py times both.
#include "engine/formats/save_npz.h"
#include "engine/frameworks/python.h"
#include "support/files.h"
#include "support/subprocess.h"
#include "tests/benchmarks/measuring.h"

#include <nlohmann/json.hpp>

namespace gnnscope::benchmark {
namespace {

/// Returns the lead.
double printScriptRow(Report& report, const std::string& title, const std::string& model, const GraphChoice& graph,
                      int rounds, double target)
{
    const TemporaryFolder folder;
    const Track track({.graph = graph, .task = "train"});
    saveNpz(folder.path() / "graph.npz", *track.problem().dataset, track.problem().objective.labels);
    const std::string python = pythonFor("pyg", {});
    const std::string script = GNNSCOPE_SOURCE_DIR "/tests/benchmarks/accelerate.py";
    Subprocess child(
        {python, "-B", script, model, "graph.npz", std::to_string(rounds)},
        {.folder = folder.path(), .variables = variablesFor(python, threads, true), .log = folder.path() / "log"});
    const std::optional<std::string> answer = child.readLine();
    if (!answer) {
        throw std::runtime_error(lastLineOf(folder.path() / "log"));
    }
    const auto result = nlohmann::json::parse(*answer);
    const double lead = result.at("lead");
    Report::row(
        {title, std::format("{}, {}", formatMilliseconds(result.at("peerMs")), result.at("form").get<std::string>()),
         std::format("{}, {}", formatMilliseconds(result.at("ourMs")), formatRatio(lead)),
         target > 0 ? report.target(std::format("{}×", target), lead >= target) : "",
         formatMilliseconds(result.at("warmUpMs")),
         std::format("{:.0e} over {} steps", result.at("lossError").get<double>(), result.at("steps").get<int>())});
    return lead;
}

} // namespace

void accelerate(Report& report, const std::string& /*file*/)
{
    report.table({"Training step", "PyG", "With `accelerate`", "Target", "Its first two rounds",
                  "Largest difference in the loss"});
    const GraphChoice skewed{.name = "rmat:scale=14", .features = 64, .classes = 16};
    std::vector<double> leads;
    for (const std::string model : {"gine", "gatedgcn", "edgeconv", "pna", "transformer", "MeshGraphNet"}) {
        leads.push_back(printScriptRow(report, std::format("`{}`", lowercase(model)), model, skewed, 5, 0));
    }
    Report::row({"Their geometric mean", "", formatRatio(geometricMean(leads)),
                 report.target("4×", geometricMean(leads) >= 4), "", ""});
    if (const std::string enron = dataSet("email-Enron.txt.gz"); !enron.empty()) {
        printScriptRow(report, "GCN on email-Enron", "GCN", {.name = enron}, 18, 3);
    }
    if (const std::string molecules = dataSet("ogbg_molbace"); !molecules.empty()) {
        printScriptRow(report, "GINE on `ogbg_molbace`, 32 graphs a batch", "MoleculeGine", {.name = molecules}, 9, 2);
    }
}

} // namespace gnnscope::benchmark
