// The engine against PyG and DGL, in time and in memory.
#include "app/compare/tuner.h"
#include "support/files.h"
#include "support/linux/this_process.h"
#include "support/subprocess.h"
#include "tests/benchmarks/measuring.h"

#include <nlohmann/json.hpp>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <fstream>

namespace gnnscope::benchmark {
namespace {

using nlohmann::json;

/// As a target, it leaves the row out.
constexpr double notRaced = 0;

struct Contest {
    std::string title;
    Workload workload;
    double inferenceTarget = 0;
    double trainingTarget = 0;
    bool sparseFeatures = false; ///< which only we can use, so that it is also raced without
};

/// Against the fastest peer.
struct Outcome {
    std::string peer;
    std::vector<double> milliseconds; ///< of that peer, and then of each of our variants
    std::vector<double> leads;        ///< each of ours' least over any peer
    std::vector<std::string> failures;
    std::vector<std::string> contenders; ///< the peers that were near enough to get rounds
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, peer, milliseconds, leads, failures, contenders)

/// With a tuned allocator. That can make its heap grow until it meets the cap, and then it starts again.
class Peer {
public:
    Peer(Track& track, const std::string& name) : m_track(track), m_variant(name + ",reuse-buffers") { start(); }

    Program& program() { return *m_program; }

    double sample()
    {
        try {
            return sampleMs(*m_program);
        } catch (const std::runtime_error&) {
            start();
            return sampleMs(*m_program);
        }
    }

private:
    void start()
    {
        m_program.reset();
        m_program = m_track.prepare(m_variant);
        m_program->runPass({});
    }

    Track& m_track;
    std::string m_variant;
    std::unique_ptr<Program> m_program;
};

bool isLarge(const Track& track)
{
    return track.problem().dataset->graph.edgeCount() >= 1'000'000;
}

void raceOnePeer(Track& track, const std::string& name, std::vector<std::function<double()>> samplers, Outcome& outcome)
{
    const bool small = !isLarge(track);
    Peer peer(track, name);
    // A heap takes a few passes to settle. One that is then still far behind needs no rounds to be ruled out.
    const double fastestMs = outcome.peer.empty() ? HUGE_VAL : outcome.milliseconds.front();
    if (!small && (peer.sample() > 3 * fastestMs || peer.sample() > 1.5 * fastestMs)) {
        return;
    }
    samplers.insert(samplers.begin(), [&] { return peer.sample(); });
    const Rounds rounds = race(samplers, small ? 30 : 3);
    outcome.contenders.push_back(name);
    const bool fastest = speedupIn(rounds, 1) < outcome.leads.front();
    if (fastest) {
        track.check(peer.program());
        outcome.peer = name;
        outcome.milliseconds.clear();
    }
    for (std::size_t place = 0; place < samplers.size(); ++place) {
        if (fastest) {
            outcome.milliseconds.push_back(median(rounds.samples(place)));
        }
        if (place > 0) {
            outcome.leads[place - 1] = std::min(outcome.leads[place - 1], speedupIn(rounds, place));
        }
    }
}

/// The likeliest to be fastest come first. PyG's attention keeps its edge list under `csr`.
std::vector<std::string> peersOf(const std::string& model)
{
    if (model == "gat") {
        return {"pyg,compile", "dgl", "pyg"};
    }
    return {"dgl", "pyg,compile", "pyg,csr", "pyg"};
}

Outcome raceEveryPeer(const Workload& workload, const std::vector<std::string>& variants,
                      const std::vector<std::string>& peers)
{
    Track track(workload);
    std::vector<std::unique_ptr<Program>> ours;
    std::vector<std::function<double()>> samplers;
    samplers.reserve(variants.size());
    for (const std::string& variant : variants) {
        samplers.emplace_back([program = ours.emplace_back(track.enter(variant)).get()] { return sampleMs(*program); });
    }
    Outcome outcome{.leads = std::vector(variants.size(), HUGE_VAL)};
    for (const std::string& name : peers) {
        // It stores several rows for each edge where the compiled form stores one, and takes minutes to fill the
        // memory.
        const bool compiledRan = std::ranges::count(outcome.failures, "pyg,compile") == 0;
        if (name == "pyg" && compiledRan && isLarge(track)) {
            continue;
        }
        try {
            raceOnePeer(track, name, samplers, outcome);
        } catch (const std::runtime_error& error) {
            std::cerr << std::format("{}: {}\n", name, error.what());
            outcome.failures.push_back(name);
        }
    }
    if (outcome.peer.empty()) {
        throw std::runtime_error("no peer ran, so there is nothing to compare with");
    }
    return outcome;
}

/// Under --write, a result is kept, so that this long benchmark goes on where it was stopped.
json remembered(const std::string& key, const std::function<json()>& measureIt)
{
    const char* folder = std::getenv(stateVariable);
    if (folder == nullptr) {
        return measureIt();
    }
    const std::filesystem::path file = std::filesystem::path(folder) / ("peers-" + digestOf(key));
    if (!exists(file)) {
        writeFileWhole(file, measureIt().dump());
    }
    return json::parse(readSmallFile(file, 1 << 20));
}

std::string tunedVariantFor(Workload workload)
{
    workload.task = "infer";
    Track track(workload);
    return tune(track.workbench(), {.workload = workload, .tuning = {.seconds = 6}}, Variant("cpu"), {}).winner.text();
}

void printRows(Report& report, const Contest& contest, const Outcome& outcome, double target)
{
    const auto printRow = [&](const std::string& title, std::size_t ours, const std::string& afterTuning) {
        Report::row({title, std::format("`{}` {}", outcome.peer, formatMilliseconds(outcome.milliseconds.front())),
                     std::format("{}, {}", formatMilliseconds(outcome.milliseconds[ours + 1]),
                                 formatRatio(outcome.leads[ours])),
                     report.target(std::format("{}×", target), outcome.leads[ours] >= target), afterTuning});
    };
    if (contest.sparseFeatures) {
        printRow(contest.title + ", with `sparse-features`, which no peer has", 0, formatRatio(outcome.leads[1]));
        printRow(contest.title + ", without it", 2, "");
    } else {
        printRow(contest.title, 0, formatRatio(outcome.leads[1]));
    }
}

void raceAll(Report& report, std::vector<Contest> contests)
{
    // For each process.
    const rlimit cap{rlim_t{17} << 30, RLIM_INFINITY};
    setrlimit(RLIMIT_DATA, &cap);
    std::map<std::string, std::string> tuned;
    std::vector<std::string> remarks;
    for (const std::string task : {"infer", "train"}) {
        const std::string heading = task == "infer" ? "Inference" : "Training step";
        report.table({heading, "Fastest peer", "`cpu`", "Target", "After `tune`"});
        std::vector<double> tunedLeads;
        std::map<std::string, std::vector<std::string>> contendersOnLargeGraph;
        for (Contest& contest : contests) {
            const double target = task == "infer" ? contest.inferenceTarget : contest.trainingTarget;
            if (target == notRaced) {
                continue;
            }
            contest.workload.task = task;
            if (!tuned.contains(contest.title)) {
                tuned[contest.title] = remembered(contest.title, [&] { return tunedVariantFor(contest.workload); });
            }
            std::vector<std::string> variants{"cpu", tuned[contest.title]};
            if (contest.sparseFeatures) {
                variants.emplace_back("cpu,sparse-features=off");
            }
            // Compiling a peer takes a minute, so one that was far behind on the first large graph skips the second.
            const std::string& model = contest.workload.model;
            const std::vector<std::string> peers =
                contendersOnLargeGraph.contains(model) ? contendersOnLargeGraph[model] : peersOf(model);
            const Outcome outcome =
                remembered(contest.title + task, [&] { return raceEveryPeer(contest.workload, variants, peers); });
            if (!contest.sparseFeatures) {
                contendersOnLargeGraph[model] = outcome.contenders;
            }
            printRows(report, contest, outcome, target);
            tunedLeads.push_back(outcome.leads[1]);
            for (const std::string& peer : outcome.failures) {
                remarks.push_back(std::format("`{}` failed or ran out of memory in {} ({}).", peer, contest.title,
                                              lowercase(heading)));
            }
        }
        if (contests.size() > 1) {
            const double mean = geometricMean(tunedLeads);
            Report::row({"Geometric mean", "", "", report.target("5×", mean >= 5), formatRatio(mean)});
        }
    }
    report.say(remarks.empty() ? "Every peer ran in every row." : joined(remarks, " "));
}

std::vector<Contest> largeContestsOf(const std::string& model)
{
    const std::map<std::string, std::string> titles{{"gcn", "GCN"}, {"sage", "GraphSAGE"}, {"gat", "GAT"}};
    std::vector<Contest> contests;
    contests.reserve(largeGraphs.size());
    for (const NamedGraph& graph : largeGraphs) {
        contests.push_back({std::format("{}, {}", titles.contains(model) ? titles.at(model) : model, graph.title),
                            largeWorkload(graph.name, model, ""), model == "gat" ? 6 : 2.5,
                            model == "gat" ? 5.0 : 2.0});
    }
    return contests;
}

std::vector<Contest> contestsOfMemory(const std::string& cora)
{
    std::vector<Contest> contests;
    for (const char* task : {"infer", "train"}) {
        contests.push_back({"GCN, Cora", coraWorkload(cora, task)});
        for (const char* model : {"gcn", "sage", "gat"}) {
            contests.emplace_back(largeContestsOf(model).front()).workload.task = task;
        }
    }
    return contests;
}

} // namespace

void peers(Report& report, const std::string& file)
{
    std::vector<Contest> contests{{"GCN, Cora", coraWorkload(file, ""), 5, 5, true}};
    for (const char* model : {"gcn", "sage", "gat"}) {
        std::ranges::copy(largeContestsOf(model), std::back_inserter(contests));
    }
    // PyG takes a quarter of this whole benchmark for each such row. `peers-for=gat` has both.
    contests.back().trainingTarget = notRaced;
    raceAll(report, contests);
}

void peersFor(Report& report, const std::string& model)
{
    raceAll(report, largeContestsOf(model.empty() ? "gcn" : model));
}

void peersOn(Report& report, const std::string& file)
{
    const std::string graph = file.empty() ? "rmat:scale=15" : file;
    raceAll(report, {{"GCN, " + titleOfData(graph), largeWorkload(graph, "gcn", ""), 1, 1}});
}

/// Just as resources/frameworks/driver.py measures a framework: the peak during a second pass, beyond what the process
/// held before it read the graph.
void residentMemory(Report& /*report*/, const std::string& rowAndFile)
{
    const std::int64_t idleBytes = processBytes("VmRSS");
    const std::size_t comma = rowAndFile.find(',');
    const Track track(contestsOfMemory(rowAndFile.substr(comma + 1)).at(std::stoi(rowAndFile)).workload);
    const std::unique_ptr<Program> program = track.prepare("cpu");
    program->runPass({});
    std::ofstream("/proc/self/clear_refs") << "5";
    program->runPass({});
    std::cout << processBytes("VmHWM") - idleBytes << '\n' << program->peakBytes() << '\n';
}

void memory(Report& report, const std::string& file)
{
    report.table({"Peak resident memory", "`dgl`", "`cpu`", "Target", "Of that, `cpu`'s tensors"});
    int row = 0;
    for (const Contest& contest : contestsOfMemory(file)) {
        const Captured ours = capture({thisProgram(), std::format("resident-memory={},{}", row++, file)});
        if (ours.status != 0) {
            throw std::runtime_error(ours.complaint);
        }
        const Track track(contest.workload);
        const std::unique_ptr<Program> dgl = track.prepare("dgl");
        dgl->runPass({});
        dgl->trimMemory();
        dgl->runPass({});
        const auto theirBytes = static_cast<double>(dgl->peakBytes());
        const double ourBytes = std::stod(ours.lines.at(0));
        Report::row({contest.title + (contest.workload.task == "train" ? ", training" : ", inference"),
                     formatBytes(theirBytes), formatBytes(ourBytes), report.target("no more", ourBytes <= theirBytes),
                     formatBytes(std::stod(ours.lines.at(1)))});
    }
}

} // namespace gnnscope::benchmark
