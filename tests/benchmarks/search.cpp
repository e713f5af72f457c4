#include "app/views/labels.h"
#include "profiling/search_metrics.h"
#include "support/files.h"
#include "support/quantities.h"
#include "support/subprocess.h"
#include "support/text.h"
#include "tests/benchmarks/benchmarks.h"

#include <algorithm>
#include <format>
#include <fstream>
#include <iostream>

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

bool searchChoice(const std::string& /*file*/)
{
    double lost = 0;
    bool neverBehind = true;
    // Calibration has other sizes, degrees and seeds.
    constexpr std::array graphs{"rmat:scale=18,degree=12", "uniform:nodes=300000,degree=6", "grid:rows=450,columns=650",
                                "road:rows=500,columns=700"};
    for (const std::string_view graph : graphs) {
        std::vector<std::string> variants{"cpu", "cpu,bfs=heuristic", "cpu,bfs=push", "cpu,bfs=bucket"};
        // On thousands of levels, pulling alone takes a hundred times as long.
        if (graph.find("rows") == std::string::npos) {
            variants.emplace_back("cpu,bfs=pull");
        }
        const Comparison comparison =
            measure({.graph = {.name = std::string(graph)}, .task = "bfs", .seed = 77}, variants, 4);
        print(comparison);
        const Readings& learned = comparison.runs.front().metrics;
        std::cout << std::format("  {} levels; lost against the best path {}; deciding {}\n",
                                 learned.text(metric::levels), learned.text(metric::timeLost),
                                 learned.text(metric::decisionShare));
        lost += learned.value(metric::timeLost).value_or(1) / graphs.size();
        neverBehind = neverBehind && learned.value(metric::decisionShare).value_or(1) < 0.01 &&
                      std::ranges::all_of(comparison.runs, [](const Run& run) { return speedupOf(run) <= 1.1; });
    }
    std::cout << std::format("Lost on average: {}\n", formatShare(lost));
    return lost <= 0.05 && neverBehind;
}

bool againstGap(const std::string& file)
{
    constexpr std::size_t sourcesTimed = 16;
    bool met = true;
    for (const char* graph : {"rmat:scale=20,degree=16", "uniform:nodes=1048576,degree=16"}) {
        const Cancellation never;
        Workbench workbench(never);
        workbench.load({.graph = {.name = graph}, .task = "bfs", .threads = threads}, [](const Progress&) {});
        const TemporaryFolder folder;
        writeSerialized(workbench.dataset().graph, folder.path() / "graph.sg");
        std::array<std::vector<double>, 3> times;
        for (const NodeId source : std::span(workbench.problem().sources).first(sourcesTimed)) {
            Problem problem = workbench.problem();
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
        const double speedup = pairedSpeedup(times[0], times[1]).median;
        std::cout << std::format("{}\n  GAP {}; cpu {}, {}; without hubs-first {}, {}\n",
                                 graphText(workbench.summary()), formatMilliseconds(median(times[0])),
                                 formatMilliseconds(median(times[1])), formatRatio(speedup),
                                 formatMilliseconds(median(times[2])),
                                 formatRatio(pairedSpeedup(times[0], times[2]).median))
                  << std::flush;
        met = met && speedup >= 1.3;
    }
    return met;
}

} // namespace gnnscope::benchmark
