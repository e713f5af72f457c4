// Reading a gigabyte of torch.save and of Parquet, each to a graph that is ready for use.
#include "engine/formats/open_graph.h"
#include "profiling/machine.h"
#include "support/files.h"
#include "support/quantities.h"
#include "support/random.h"
#include "tests/benchmarks/report.h"
#include "tests/support/parquet_writer.h"
#include "tests/support/writers.h"

#include <malloc.h>

#include <chrono>
#include <fstream>

namespace gnnscope::benchmark {
namespace {

constexpr int nodes = 1'300'000;
constexpr int edges = 21'000'000;

template <class Number>
std::vector<Number> drawn(std::int64_t count, Random& random)
{
    std::vector<Number> numbers(count);
    for (Number& number : numbers) {
        number = std::is_integral_v<Number> ? static_cast<Number>(random.below(nodes))
                                            : static_cast<Number>(random.within(1));
    }
    return numbers;
}

/// A dict of `edge_index` and `x`. Returns the arrays' bytes.
double writeTorchFile(const std::string& path)
{
    using namespace pickled;
    constexpr int width = 128;
    Random random(0, "torch");
    const Entries entries{
        {"g/data.pkl", whole("}(" + text("x") + tensor("0", {nodes, width}, {width, 1}) + text("edge_index") +
                             tensor("1", {2, edges}, {edges, 1}, "LongStorage") + "u")},
        {"g/data/0", bytesOf(drawn<float>(std::int64_t{nodes} * width, random))},
        {"g/data/1", bytesOf(drawn<std::int64_t>(std::int64_t{2} * edges, random))}};
    archive* writer = archive_write_new();
    archive_write_set_format_zip(writer);
    archive_write_zip_set_compression_store(writer);
    archive_write_open_filename(writer, path.c_str());
    writeEntries(writer, entries);
    return static_cast<double>(entries[1].second.size() + entries[2].second.size());
}

/// Two ids, a weight and a list of features for each edge.
double writeEdgeTable(const std::string& path)
{
    constexpr int width = 8;
    constexpr int groups = 21;
    constexpr std::int64_t rows = edges / groups;
    Random random(0, "parquet");
    writeParquet(path, groups, [&](int) {
        return std::vector<ParquetColumn>{{"src", drawn<std::int64_t>(rows, random)},
                                          {"dst", drawn<std::int64_t>(rows, random)},
                                          {"weight", drawn<float>(rows, random)},
                                          {"feat", drawn<float>(rows * width, random), width}};
    });
    return double{edges} * ((2 * sizeof(std::int64_t)) + ((1 + width) * sizeof(float)));
}

void timeReading(Report& report, const std::string& name, double (*write)(const std::string&))
{
    const TemporaryFolder folder;
    const std::filesystem::path file = folder.path() / "graph";
    const double arrayBytes = write(file);
    malloc_trim(0);
    std::ofstream("/proc/self/clear_refs") << "5";
    const std::int64_t before = processBytes("VmRSS");
    const auto start = std::chrono::steady_clock::now();
    const Dataset dataset = openGraph({.name = file}, 0, {}, 2);
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    if (dataset.graph.edgeCount() != edges || dataset.features.width + dataset.edgeFeatures.width == 0) {
        throw std::runtime_error("edges or features were lost");
    }
    const double growth = static_cast<double>(processBytes("VmHWM") - before) / arrayBytes;
    const double megabytes = static_cast<double>(file_size(file)) / 1e6;
    const double rate = megabytes / seconds.count();
    Report::row({std::format("{}, {:.0f} MB", name, megabytes), std::format("{:.0f} MB/s", rate),
                 report.target("150 MB/s", rate >= 150), formatRatio(growth), report.target("3×", growth <= 3)});
}

} // namespace
} // namespace gnnscope::benchmark

int main()
try {
    using namespace gnnscope::benchmark;
    Report report;
    report.table({"21 million edges in random order", "Rate", "Target", "Peak memory against its arrays", "Target"});
    timeReading(report, "`torch.save`, with 128 features for each node", writeTorchFile);
    timeReading(report, "Parquet, with a weight and 8 features for each edge", writeEdgeTable);
    return report.exitStatus();
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return gnnscope::benchmark::exitFailed;
}
