#include "tests/benchmarks/measuring.h"

#include "engine/formats/open_graph.h"
#include "support/files.h"
#include "support/random.h"

#include <malloc.h>

#include <fstream>

namespace gnnscope::benchmark {
namespace {

namespace fs = std::filesystem;

struct Cost {
    double megabytes = 0;
    double milliseconds = 0;
    double peakBytes = 0;
};

/// In random order, which is the slowest to sort, and with sixteen edges for each node.
void writeEdges(const fs::path& file, int edges)
{
    Random random(0, "edges");
    std::ofstream text(file);
    for (int edge = 0; edge < edges; ++edge) {
        text << random.below(edges / 16) << '\t' << random.below(edges / 16) << '\n';
    }
}

Cost costOfReading(Report& report, int edges)
{
    constexpr int repeats = 3;
    const TemporaryFolder folder;
    const fs::path file = folder.path() / "edges.txt";
    writeEdges(file, edges);
    Cost cost{.megabytes = static_cast<double>(fs::file_size(file)) / 1e6};
    std::vector<double> times;
    for (int repeat = 0; repeat < repeats; ++repeat) {
        // Each reading must pay for its own pages, as a user's does.
        malloc_trim(0);
        std::ofstream("/proc/self/clear_refs") << "5";
        const std::int64_t before = processBytes("VmRSS");
        const Stopwatch stopwatch;
        const EdgeIndex read = openGraph({.name = file}, 0, {}, 2).graph.edgeCount();
        times.push_back(stopwatch.milliseconds());
        cost.peakBytes = static_cast<double>(processBytes("VmHWM") - before);
        if (read != edges) {
            throw std::runtime_error("edges were lost");
        }
    }
    cost.milliseconds = median(times);
    const double rate = cost.megabytes / cost.milliseconds * 1e3;
    Report::row({std::format("{}, {:.0f} MB", formatCount(edges, "edge"), cost.megabytes),
                 formatMilliseconds(cost.milliseconds), formatBytes(cost.peakBytes), std::format("{:.0f} MB/s", rate),
                 report.target("150 MB/s", rate >= 150)});
    return cost;
}

} // namespace

void reading(Report& report, const std::string& /*file*/)
{
    report.table({"A plain edge list in random order, to a sorted graph", "Time", "Peak memory", "Rate", "Target"});
    const Cost small = costOfReading(report, 3'000'000);
    const Cost large = costOfReading(report, 30'000'000);
    const double time = large.milliseconds / small.milliseconds;
    const double bytes = large.peakBytes / small.peakBytes;
    Report::row({"The larger against the smaller", formatRatio(time), formatRatio(bytes), "",
                 report.target("13×", std::max(time, bytes) <= 13)});
}

} // namespace gnnscope::benchmark
