#include "app/compare/calibrate.h"
#include "profiling/search_metrics.h"
#include "support/files.h"
#include "support/subprocess.h"
#include "support/text.h"
#include "tests/benchmarks/measuring.h"

#include <algorithm>
#include <fstream>

namespace gnnscope::benchmark {
namespace {

/// GAP's binary form of an undirected graph.
void writeSerialized(const Graph& graph, const std::filesystem::path& path)
{
    std::ofstream file(path, std::ios::binary);
    const auto write = [&](const auto& numbers) {
        file.write(reinterpret_cast<const char*>(numbers.data()),
                   static_cast<std::streamsize>(std::span(numbers).size_bytes()));
    };
    write(std::array{false});
    write(std::array<std::int64_t, 2>{graph.edgeCount(), graph.nodeCount()});
    write(graph.offsets);
    write(graph.sources);
}

/// The median of its trials after the first, which faults its buffers in.
double gapMilliseconds(const std::string& program, const std::filesystem::path& graph, NodeId source)
{
    Subprocess gap({program, "-f", graph.string(), "-r", std::to_string(source), "-n", "4"},
                   {.variables = {{"OMP_NUM_THREADS", std::to_string(threads)}}});
    std::vector<double> trials;
    while (const std::optional<std::string> line = gap.readLine()) {
        if (line->starts_with("Trial Time")) {
            trials.push_back(1e3 * parseNumber<double>(trimmed(split(*line, ':').back())).value_or(0));
        }
    }
    if (trials.size() != 4) {
        throw std::runtime_error("name the GAP suite's bfs program, as gap=PROGRAM");
    }
    return median({trials[1], trials[2], trials[3]});
}

} // namespace

void searchChoice(Report& report, const std::string& /*file*/)
{
    // Run alone, it judges the tree that the user has.
    if (std::getenv(stateVariable) != nullptr) {
        calibrateAndStore(threads, 25, Cancellation(), [](const Progress&) {});
    }
    report.table({"Graph", "`learned`", "Lost against the best path", "Deciding", "Target",
                  "Against the best other strategy", "Target"});
    double lost = 0;
    // Calibration has other sizes, degrees and seeds.
    constexpr std::array graphs{"rmat:scale=18,degree=12", "uniform:nodes=300000,degree=6", "grid:rows=450,columns=650",
                                "road:rows=500,columns=700"};
    for (const std::string graph : graphs) {
        std::vector<std::string> variants{"cpu", "cpu,bfs=heuristic", "cpu,bfs=push", "cpu,bfs=bucket"};
        // On thousands of levels, pulling alone takes a hundred times as long.
        if (graph.find("rows") == std::string::npos) {
            variants.emplace_back("cpu,bfs=pull");
        }
        const Comparison comparison = measure({.graph = {.name = graph}, .task = "bfs", .seed = 77}, variants, 1);
        const Run& learned = comparison.runs.front();
        const double lead =
            1 / speedupOf(*std::ranges::max_element(std::span(comparison.runs).subspan(1), {}, speedupOf));
        lost += valueOf(learned, metric::timeLost) / graphs.size();
        Report::row({titleOfData(graph), learned.metrics.text(metric::medianTime),
                     learned.metrics.text(metric::timeLost), learned.metrics.text(metric::decisionShare),
                     report.target("1%", valueOf(learned, metric::decisionShare) < 0.01), formatRatio(lead),
                     report.target("0.91×", lead >= 1 / 1.1)});
    }
    report.say(std::format("The mean loss is {} (target: {}).", formatShare(lost), report.target("5%", lost <= 0.05)));
}

void againstGap(Report& report, const std::string& file)
{
    constexpr std::size_t sourcesTimed = 8;
    if (file.empty()) {
        report.say("Not run, since no `gap=PROGRAM` named the GAP suite's `bfs`.");
        return;
    }
    report.table({"Scale 20, the same 8 sources", "The GAP suite's `bfs`", "`cpu`", "Target", "`cpu,hubs-first=off`"});
    for (const NamedGraph& graph :
         {NamedGraph{"R-MAT", "rmat:scale=20,degree=16"}, NamedGraph{"Uniform", "uniform:nodes=1048576,degree=16"}}) {
        const Track track({.graph = {.name = graph.name}, .task = "bfs"});
        const TemporaryFolder folder;
        writeSerialized(track.problem().dataset->graph, folder.path() / "graph.sg");
        std::array<std::vector<double>, 3> times;
        for (const NodeId source : std::span(track.problem().sources).first(sourcesTimed)) {
            Problem problem = track.problem();
            problem.sources = {source};
            times[0].push_back(gapMilliseconds(file, folder.path() / "graph.sg", source));
            for (const int index : {1, 2}) {
                const std::unique_ptr<Program> program =
                    prepareProgram(problem, Variant(index == 1 ? "cpu" : "cpu,hubs-first=off"));
                const auto pass = [&] { return program->runPass({}).milliseconds; };
                pass();
                times.at(index).push_back(median({pass(), pass(), pass()}));
            }
        }
        const auto lead = [&](int index) { return pairedSpeedup(times[0], times.at(index)).median; };
        const auto cell = [&](int index) {
            return formatMilliseconds(median(times.at(index))) + ", " + formatRatio(lead(index));
        };
        Report::row({graph.title, formatMilliseconds(median(times[0])), cell(1), report.target("1.3×", lead(1) >= 1.3),
                     cell(2)});
    }
}

} // namespace gnnscope::benchmark
