#include "app/protocol/request.h"
#include "engine/distributed/rank/rank_main.h"
#include "support/linux/this_process.h"
#include "support/subprocess.h"
#include "tests/benchmarks/benchmarks.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <format>

namespace gnnscope::benchmark {
namespace {

const Benchmark& findBenchmark(const std::string& name)
{
    const auto* found = std::ranges::find(allBenchmarks, name, &Benchmark::name);
    return found != allBenchmarks.end()
               ? *found
               : throw std::runtime_error(unknownName("benchmark", name, namesOf(allBenchmarks)));
}

/// Prints its output as it comes, and returns its exit status.
int relay(const std::vector<std::string>& command)
{
    Subprocess program(command, {});
    while (const std::optional<std::string> line = program.readLine()) {
        std::cout << *line << '\n' << std::flush;
    }
    return std::min(program.wait(), exitFailed);
}

void runProgramBeside(Report& report, const std::string& name, const std::string& argument)
{
    const int status = relay({thisProgram().replace_filename(name), argument});
    if (status == exitFailed) {
        throw std::runtime_error(name + " failed");
    }
    report.target("", status == 0);
}

int runAll(int argc, char** argv)
{
    CLI::App app("tests/benchmarks/run says how to use this.");
    std::vector<std::string> chosen;
    std::string data;
    app.add_option("NAME", chosen);
    app.add_option("--data", data)->check(CLI::ExistingDirectory);
    const CLI::Option* writes = app.add_flag("--write");
    const CLI::Option* afresh = app.add_flag("--fresh");
    const CLI::Option* updates = app.add_flag("--update")->excludes("--write")->needs("NAME");
    CLI11_PARSE(app, argc, argv);
    if (!data.empty()) {
        setenv(dataVariable, absoluteIfFile(data).c_str(), 1);
    }
    std::map<std::string, std::string> files;
    for (const std::string& word : chosen) {
        const Assignment wanted = parseAssignment(word);
        files[std::string(findBenchmark(wanted.name).name)] = wanted.value.value_or("");
    }
    if (*writes) {
        return writeManual(files, static_cast<bool>(*afresh));
    }
    if (*updates) {
        return updateManual(files);
    }
    if (files.size() == 1) {
        const auto& [name, file] = *files.begin();
        const Benchmark& benchmark = findBenchmark(name);
        Report report;
        benchmark.run(report, file.empty() ? dataSet(benchmark.usualData) : file);
        return report.exitStatus();
    }
    // Some read their process's peak, or limit its memory.
    int status = 0;
    for (const Benchmark& benchmark : allBenchmarks) {
        if (const std::string name(benchmark.name); chosen.empty() ? benchmark.inManual : files.contains(name)) {
            std::cout << std::format("\n## {}\n\n", name);
            status = std::max(status, relay({thisProgram(), name + "=" + files[name]}));
        }
    }
    return status;
}

} // namespace

std::string dataSet(std::string_view name)
{
    const char* folder = std::getenv(dataVariable);
    if (folder == nullptr) {
        return {};
    }
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
        if (entry.path().filename() == name) {
            return entry.path();
        }
    }
    return {};
}

void window(Report& report, const std::string& file)
{
    runProgramBeside(report, "window_benchmark", file.empty() ? "cora" : file);
}

void containers(Report& report, const std::string& file)
{
    runProgramBeside(report, "containers_benchmark", file);
}

} // namespace gnnscope::benchmark

int main(int argc, char** argv)
{
    if (argc == 3 && std::string_view(argv[1]) == "rank") {
        return gnnscope::serveAsRank(argv[2]);
    }
    try {
        return gnnscope::benchmark::runAll(argc, argv);
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return gnnscope::benchmark::exitFailed;
    }
}
