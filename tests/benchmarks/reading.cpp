#include "tests/benchmarks/benchmarks.h"

#include "engine/formats/open_graph.h"
#include "support/quantities.h"
#include "support/random.h"

#include <malloc.h>
#include <unistd.h>

#include <format>
#include <fstream>
#include <iostream>

namespace gnnscope::benchmark {
namespace {

namespace fs = std::filesystem;

struct Cost {
    double megabytes = 0;
    double milliseconds = 0;
    double peakBytes = 0;
};

/// Linux's figure of that name, such as VmHWM for the peak of the resident memory.
double processBytes(std::string_view name)
{
    std::ifstream status("/proc/self/status");
    double kibibytes = 0;
    for (std::string word; status >> word && !word.starts_with(name);) {
    }
    status >> kibibytes;
    return kibibytes * 1024;
}

/// In random order, which is the slowest to sort, and with sixteen edges for each node.
void writeEdges(const fs::path& file, int edges)
{
    Random random(0, "edges");
    std::ofstream text(file);
    for (int edge = 0; edge < edges; ++edge) {
        text << random.below(edges / 16) << '\t' << random.below(edges / 16) << '\n';
    }
}

Cost costOfReading(int edges)
{
    constexpr int repeats = 5;
    const fs::path file = fs::temp_directory_path() / std::format("gnnscope-edges-{}.txt", getpid());
    writeEdges(file, edges);
    Cost cost{.megabytes = static_cast<double>(fs::file_size(file)) / 1e6};
    std::vector<double> times;
    for (int repeat = 0; repeat < repeats; ++repeat) {
        // Each reading must pay for its own pages, as a user's does.
        malloc_trim(0);
        std::ofstream("/proc/self/clear_refs") << "5";
        const double before = processBytes("VmRSS");
        const Stopwatch stopwatch;
        const EdgeIndex read = openGraph({.name = file}, 0, {}, 2).graph.edgeCount();
        times.push_back(stopwatch.milliseconds());
        cost.peakBytes = processBytes("VmHWM") - before;
        if (read != edges) {
            throw std::runtime_error("edges were lost");
        }
    }
    fs::remove(file);
    cost.milliseconds = median(times);
    std::cout << std::format("{}, {:.0f} MB: {}, {:.0f} MB/s, {} at the peak\n", formatCount(edges, "edge"),
                             cost.megabytes, formatMilliseconds(cost.milliseconds),
                             cost.megabytes / cost.milliseconds * 1e3, formatBytes(cost.peakBytes));
    return cost;
}

} // namespace

bool reading(const std::string& /*file*/)
{
    constexpr double leastRate = 0.150;
    constexpr double mostGrowth = 13;
    const Cost small = costOfReading(3'000'000);
    const Cost large = costOfReading(30'000'000);
    const double time = large.milliseconds / small.milliseconds;
    const double memory = large.peakBytes / small.peakBytes;
    std::cout << std::format("ten times the edges: {} the time, {} the memory\n", formatRatio(time),
                             formatRatio(memory));
    return std::min(small.megabytes / small.milliseconds, large.megabytes / large.milliseconds) >= leastRate &&
           std::max(time, memory) <= mostGrowth;
}

} // namespace gnnscope::benchmark
