// Writes the tables of docs/performance.md, each between two comments that name its benchmark.
#include "app/compare/compare.h"
#include "support/files.h"
#include "support/linux/this_process.h"
#include "support/quantities.h"
#include "support/subprocess.h"
#include "tests/benchmarks/benchmarks.h"

#include <nlohmann/json.hpp>

#include <format>

namespace gnnscope::benchmark {
namespace {

namespace fs = std::filesystem;
constexpr std::uintmax_t largestFile = 1 << 30;

/// Results of another machine or another build must not stand beside these.
fs::path stateFolder()
{
    const std::string program = readSmallFile(thisProgram().replace_filename("gnnscope"), largestFile);
    return thisProgram().parent_path().parent_path() / "benchmarks" /
           std::format("{}-{}", machineFolder().filename().string(), digestOf(program));
}

/// Its text, its exit status and its seconds.
nlohmann::json runAlone(const std::string& name, const std::string& file, const fs::path& state)
{
    const Stopwatch clock;
    // What it calibrates and measures of the machine stays out of the user's own folder.
    Subprocess program({thisProgram(), name + "=" + file},
                       {.variables = {{stateVariable, state}, {"XDG_DATA_HOME", state}}});
    std::string text;
    while (const std::optional<std::string> line = program.readLine()) {
        std::cout << *line << '\n' << std::flush;
        text += *line + '\n';
    }
    return {{"text", text}, {"status", program.wait()}, {"seconds", clock.milliseconds() / 1e3}};
}

void replaceBlock(std::string& page, const std::string& name, const std::string& text)
{
    const std::string opening = std::format("<!-- {} -->\n", name);
    const std::size_t start = page.find(opening);
    const std::size_t end = page.find("<!-- end -->", start);
    if (end == std::string::npos) {
        throw std::runtime_error("docs/performance.md has no place for " + name);
    }
    page.replace(start + opening.size(), end - start - opening.size(), "\n" + text + "\n");
}

std::string today()
{
    const std::string now = newComparison().created;
    return now.substr(0, now.find('T'));
}

/// The tables are by the names of their blocks.
void writeTables(const std::map<std::string, std::string>& tables)
{
    const fs::path manual = GNNSCOPE_SOURCE_DIR "/docs/performance.md";
    std::string page = readSmallFile(manual, largestFile);
    for (const auto& [name, text] : tables) {
        replaceBlock(page, name, text);
    }
    writeFileWhole(manual, page);
}

std::string machineParagraph(double seconds)
{
    const Machine& machine = thisMachine();
    const Comparison now = newComparison();
    std::vector<std::string> caches;
    caches.reserve(machine.caches.size());
    for (const CacheLevel& level : machine.caches) {
        caches.push_back(formatBytes(static_cast<double>(level.bytes)));
    }
    return std::format("Unless they say otherwise, the tables are from one run on {}, which took {:.0f} minutes: two "
                       "threads of an {} ({}; caches of "
                       "{}), with {}, libtorch {} and Highway {}.\n",
                       today(), seconds / 60, machine.processor, findInstructionSet("best").name, joined(caches, ", "),
                       now.build.compiler, now.build.libtorch, now.build.highway);
}

} // namespace

int writeManual(const std::map<std::string, std::string>& files, bool afresh)
{
    const fs::path state = stateFolder();
    if (afresh) {
        remove_all(state);
    }
    create_directories(state);
    std::map<std::string, std::string> tables;
    double seconds = 0;
    int status = 0;
    for (const Benchmark& benchmark : allBenchmarks) {
        const std::string name(benchmark.name);
        const fs::path stored = state / (name + ".json");
        if (!benchmark.inManual) {
            continue;
        }
        if (!exists(stored)) {
            std::cout << std::format("\n## {}\n\n", name) << std::flush;
            const nlohmann::json result = runAlone(name, files.contains(name) ? files.at(name) : "", state);
            if (result["status"] > exitMissed) {
                std::cerr << name << " failed. Running this again does only what is missing.\n";
                status = exitFailed;
                continue;
            }
            writeFileWhole(stored, result.dump());
        }
        const auto result = nlohmann::json::parse(readSmallFile(stored, largestFile));
        tables[name] = result["text"];
        seconds += result["seconds"].get<double>();
        status = std::max(status, result["status"].get<int>());
    }
    if (status < exitFailed) {
        tables["machine"] = machineParagraph(seconds);
        writeTables(tables);
    }
    return status;
}

int updateManual(const std::map<std::string, std::string>& files)
{
    const fs::path state = stateFolder();
    create_directories(state);
    int status = 0;
    for (const auto& [name, file] : files) {
        const nlohmann::json result = runAlone(name, file, state);
        status = std::max(status, result["status"].get<int>());
        if (result["status"] <= exitMissed) {
            writeTables({{name, std::format("{}\nThese figures are from a run of their own, on {} and an {}.\n",
                                            result["text"].get<std::string>(), today(), thisMachine().processor)}});
        }
    }
    return status;
}

} // namespace gnnscope::benchmark
