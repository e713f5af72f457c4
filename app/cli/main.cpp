#include "app/cli/commands.h"
#include "app/cli/terminal.h"
#include "engine/formats/edges/roles.h"
#include "engine/formats/recognise.h"
#include "engine/graph/catalogue.h"
#include "engine/graph/generators.h"
#include "engine/model/model_file.h"
#include "support/errors.h"
#include "support/text.h"

#include <CLI/CLI.hpp>

#include <clocale>
#include <cmath>
#include <format>
#include <iostream>

namespace gnnscope {
namespace {

void addGraphFlags(CLI::App& command, Workload& workload)
{
    GraphChoice& graph = workload.graph;
    command
        .add_option("GRAPH", graph.name,
                    "A file, a folder, a data set such as cora, or a generator such as rmat:scale=17")
        ->required();
    command.add_flag("--undirected", graph.undirected, "Add a reverse edge where there is none");
    command.add_flag("--unweighted", graph.unweighted, "Leave out the edges' weights");
    command.add_option("--format", graph.format, joined(formatNames(), ", ") + " (recognised)")
        ->transform([](const std::string& text) { return lowercase(text); });
    command.add_option("--columns", graph.columns,
                       "A role for each column, with commas between: " + joined(roleNames(), ", "));
    command.add_option("--header-rows", graph.headerRows, "Rows above the edges, not counting comments and blank ones")
        ->check(CLI::Range(0, mostHeaderRows));
    command.add_flag("--named-ids", graph.namedIds, "Take ids for names, even those that are numbers");
    command
        .add_option_function<std::string>(
            "--features",
            [&](const std::string& text) {
                const std::optional<std::int64_t> count = parseNumber<std::int64_t>(text);
                if (count && (*count < 1 || *count > widestRow)) {
                    throw InputError(std::format("--features: the number must be from 1 to {}", widestRow));
                }
                graph.features = static_cast<int>(count.value_or(0));
                graph.featureFile = count ? "" : text;
            },
            "A file of node features, or how many seeded ones a graph without any gets (64)")
        ->type_name("FILE|N");
    command.add_option("--labels", graph.labelFile, "A file of node labels");
    command.add_option("--edge-features", graph.edgeFeatureFile, "A file with a row for each edge of a table");
    command.add_option("--threads", workload.threads, "Threads (one for each core)")->check(CLI::Range(1, mostThreads));
    command.add_option("--classes", workload.graph.classes, "Seeded classes for a graph without labels (16)")
        ->check(CLI::Range(1, widestRow));
    command.add_option("--seed", workload.seed, "For generators, features, weights and the order of rounds (0)")
        ->check(CLI::NonNegativeNumber);
}

void readSettings(const std::vector<std::string>& texts, Workload& workload)
{
    for (const std::string& text : texts) {
        const std::optional<double> value = parseNumber<double>(parseAssignment(text).value.value_or(""));
        if (!value || !std::isfinite(*value)) {
            throw InputError(std::format("--set {}: expected NAME=NUMBER, such as hidden=128", inQuotes(text)));
        }
        workload.settings[std::string(trimmed(split(text, '=').front()))] = *value;
    }
}

void addRunFlags(CLI::App& command, Options& options)
{
    using Texts = std::vector<std::string>;
    Request& request = options.request;
    command.add_option("--model", request.workload.model, "A .gnn file or a built-in model (gcn)");
    command
        .add_option_function<Texts>(
            "--set", [&](const Texts& texts) { readSettings(texts, request.workload); },
            "A setting of the model, such as hidden=128")
        ->allow_extra_args(false);
    command.add_option("--task", request.workload.task, "infer or train (infer)");
    command
        .add_option_function<Texts>(
            "--variant",
            [&](const Texts& texts) {
                for (const std::string& text : texts) {
                    request.variants.push_back({.text = text, .slot = static_cast<int>(request.variants.size())});
                }
            },
            "BACKEND[,NAME[=VALUE]]..., once for each; the first is the baseline (torch-scatter and cpu)")
        ->allow_extra_args(false);
    command.add_option("--rounds", request.rounds, "Exactly this many timed rounds")->check(CLI::Range(1, mostRounds));
    command
        .add_option("--time-limit", request.timeLimitSeconds,
                    "Seconds after which no round beyond the sixth begins (5)")
        ->check(CLI::Range(0.001, 1e6));
    command.add_option("--save-output", options.outputFile, "Write the last variant's output to this .npy file");
    command.add_option("--report", options.reportFile, "Write a report to this .html file");
}

/// A word that is neither a file nor a generator is most likely a misspelt command.
void requireOpenable(const std::string& name, const CLI::App& app)
{
    std::vector<std::string> known = namesOf(generators());
    const bool isGenerator = std::ranges::count(known, lowercase(split(name, ':').front())) > 0;
    if (std::error_code ignored; name.empty() || isGenerator || findPublishedDataset(name) != nullptr ||
                                 std::filesystem::exists(name, ignored)) {
        return;
    }
    if (name.find_first_of("./") != std::string::npos) {
        locate(name);
        return;
    }
    known.clear();
    for (const CLI::App* command : app.get_subcommands({})) {
        known.push_back(command->get_name());
    }
    throw InputError(unknownName("command", name, known));
}

int parseAndRun(int argc, char** argv)
{
    Options options;
    Workload& workload = options.request.workload;
    CLI::App app("A performance explorer for graph neural networks. Without a command, it opens the window.",
                 "gnnscope");
    app.set_version_flag("--version", "gnnscope " GNNSCOPE_VERSION);
    app.add_option("FILE", options.subject, "A graph or a workspace to open in the window");
    app.require_subcommand(0, 1);

    CLI::App* inspect = app.add_subcommand("inspect", "Show what was read from a graph, and what was assumed");
    addGraphFlags(*inspect, workload);
    CLI::App* run =
        app.add_subcommand("run", "Check, time and profile variants side by side, and store the comparison");
    addGraphFlags(*run, workload);
    addRunFlags(*run, options);
    CLI::App* list = app.add_subcommand("list", "List what there is");
    list->add_option("WHAT", options.subject, "optimizations, models, backends, datasets or runs")->required();
    CLI::App* report = app.add_subcommand("report", "Write a stored comparison as one HTML file");
    report->add_option("COMPARISON", options.comparison, "Its number (the newest)");
    report->add_option("-o,--output", options.reportFile, "The .html file")->required();
    const CLI::App* worker =
        app.add_subcommand("worker", "Serve the window, in JSON lines on standard input and output");
    for (CLI::App* command : {&app, inspect, run, list, report}) {
        command->add_option("--workspace", options.workspace,
                            "The file that holds comparisons (default.gnnscope in your data folder)");
        command->add_flag("--json", options.json, "Print one JSON object");
    }

    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : exitBadInput;
    }
    for (std::string* name : {&workload.graph.name, &workload.graph.featureFile, &workload.graph.labelFile,
                              &workload.graph.edgeFeatureFile}) {
        *name = absoluteIfFile(*name);
    }
    if (std::ranges::count(builtInModels(), workload.model, &ModelFile::name) == 0) {
        workload.model = absoluteIfFile(workload.model);
    }
    if (app.get_subcommands().empty()) {
        requireOpenable(options.subject, app);
        return windowCommand(options);
    }
    if (worker->parsed()) {
        return workerCommand();
    }
    const std::map<const CLI::App*, int (*)(const Options&)> commands{
        {inspect, inspectCommand}, {run, runCommand}, {list, listCommand}, {report, reportCommand}};
    return commands.at(app.get_subcommands().front())(options);
}

} // namespace
} // namespace gnnscope

int main(int argc, char** argv)
{
    // libarchive converts the names inside an archive to this encoding.
    std::setlocale(LC_CTYPE, "C.UTF-8");
    const auto fail = [](const char* cause, int status) {
        std::cerr << "gnnscope: " << gnnscope::printable(cause) << '\n';
        return status;
    };
    try {
        return gnnscope::parseAndRun(argc, argv);
    } catch (const gnnscope::InputError& error) {
        return fail(error.what(), gnnscope::exitBadInput);
    } catch (const std::bad_alloc&) {
        return fail("out of memory", gnnscope::exitFailedRun);
    } catch (const std::exception& error) {
        return fail(error.what(), gnnscope::exitFailedRun);
    }
}
