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

using Texts = std::vector<std::string>;

void addModelFlags(CLI::App& command, Workload& workload)
{
    command
        .add_option_function<Texts>(
            "--set", [&](const Texts& texts) { readSettings(texts, workload); },
            "A setting of the model, such as hidden=128")
        ->allow_extra_args(false);
    command.add_option("--predict", workload.predict, "nodes, graphs or links (what the labels are of)")
        ->check(CLI::IsMember({"nodes", "graphs", "links"}));
    command.add_option("--readout", workload.readout,
                       "sum, mean or max, to predict graphs with a model that returns nodes (sum)");
}

void addTrainingFlags(CLI::App& command, Options& options)
{
    Workload& workload = options.request.workload;
    command.add_option("--weights", workload.weightsFile, "A state_dict, a checkpoint or safetensors (seeded weights)");
    command.add_option("--epochs", workload.epochs, "Train this long after the rounds, and report the accuracy")
        ->check(CLI::Range(1, mostEpochs));
    command.add_option("--seeds", workload.seeds, "Train with this many seeds (1)")->check(CLI::Range(1, mostSeeds));
    command.add_option("--learning-rate,--lr", workload.learningRate, "Of Adam (0.01)")->check(CLI::Range(1e-12, 1e6));
    command.add_option("--weight-decay", workload.weightDecay, "Of Adam (0.0005)")->check(CLI::Range(0.0, 1e6));
    command
        .add_option("--target-accuracy", workload.targetAccuracy,
                    "For the time to accuracy (98% of the baseline's best)")
        ->check(CLI::Range(0.0, 1.0));
    command.add_option("--save-weights", options.weightsOutput,
                       "Write the last variant's weights to this .safetensors file");
    command.add_option("--save-gradients", options.gradientsOutput, "Likewise the gradients of its first step");
    command
        .add_option_function<Texts>(
            "--python",
            [&](const Texts& texts) {
                for (const std::string& text : texts) {
                    const bool named = text.starts_with("pyg=") || text.starts_with("dgl=");
                    options.request.pythons[named ? text.substr(0, 3) : ""] =
                        absoluteIfFile(named ? text.substr(4) : text);
                }
            },
            "The Python for PyG and DGL, or for one as pyg=PATH or dgl=PATH")
        ->allow_extra_args(false);
}

void addRunFlags(CLI::App& command, Options& options)
{
    Request& request = options.request;
    command.add_option("--model", request.workload.model, "A .gnn file or a built-in model (gcn)");
    addModelFlags(command, request.workload);
    addTrainingFlags(command, options);
    command.add_option("--task", request.workload.task,
                       "infer, train or minibatch (train with --epochs, and otherwise infer)");
    command.add_option("--batch-size", request.workload.batchSize, "Seeds in a mini-batch (1024)")
        ->check(CLI::Range(1, INT32_MAX));
    command
        .add_option("--fanouts", request.workload.fanouts, "Neighbours to sample in each hop, or -1 for all (15,10)")
        ->delimiter(',')
        ->allow_extra_args(false);
    command.add_option("--caches", request.whatIf.caches,
                       "Simulate a preset, or levels such as 32K/8,1M/16,line=64 (this machine's)");
    command
        .add_option("--gpu-model", request.whatIf.gpu,
                    "The GPU that tiles are dealt to, which need not be at hand (h100)")
        ->transform([](const std::string& name) { return lowercase(name); });
    command.add_option("--parts", request.whatIf.parts, "What if the graph were spread over this many machines?")
        ->check(CLI::Range(1, mostParts));
    command.add_option("--partition", request.whatIf.partition, "metis, hash or range (metis)")
        ->transform(CLI::IsMember({"metis", "hash", "range"}, CLI::ignore_case));
    command.add_option("--link-speed", request.whatIf.linkGigabits, "Gbit/s into each of those machines (25)")
        ->check(CLI::Range(1e-6, 1e9));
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
    inspect->add_option("--save", options.outputFile, "Write the graph as a run would see it to this .npz file");
    CLI::App* run =
        app.add_subcommand("run", "Check, time and profile variants side by side, and store the comparison");
    addGraphFlags(*run, workload);
    addRunFlags(*run, options);
    CLI::App* list = app.add_subcommand("list", "List what there is");
    list->add_option("WHAT", options.subject, "optimizations, models, backends, datasets, caches or runs")->required();
    CLI::App* report = app.add_subcommand("report", "Write a stored comparison as one HTML file");
    report->add_option("COMPARISON", options.comparison, "Its number (the newest)");
    report->add_option("-o,--output", options.reportFile, "The .html file")->required();
    CLI::App* codegen = app.add_subcommand("codegen", "Write a model as a stand-alone PyG or DGL script");
    codegen->add_option("MODEL", workload.model, "A .gnn file or a built-in model")->required();
    codegen->add_option("--to", options.subject, "pyg or dgl")
        ->required()
        ->transform(CLI::IsMember({"pyg", "dgl"}, CLI::ignore_case));
    codegen->add_option("-o,--output", options.outputFile, "The .py file (standard output)");
    codegen->add_option("--graph", workload.graph.name, "Fix the widths for this graph (any graph)");
    addModelFlags(*codegen, workload);
    CLI::App* importing =
        app.add_subcommand("import", "Store PyTorch profiler traces side by side, or another workspace's comparisons");
    importing->add_option("FILE", options.files, "Plain or compressed")->required()->expected(1, mostVariants);
    CLI::App* exporting = app.add_subcommand("export", "Write a run's recorded pass as a trace that Perfetto opens");
    exporting->add_option("RUN", options.run, "Its number")->required();
    exporting->add_option("-o,--output", options.outputFile, "The .json file")->required();
    const CLI::App* worker =
        app.add_subcommand("worker", "Serve the window, in JSON lines on standard input and output");
    for (CLI::App* command : {&app, inspect, run, list, report, codegen, importing, exporting}) {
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
                              &workload.graph.edgeFeatureFile, &workload.weightsFile}) {
        *name = absoluteIfFile(*name);
    }
    if (workload.epochs > 0 && run->count("--task") == 0) {
        workload.task = "train";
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
        {inspect, inspectCommand}, {run, runCommand},          {list, listCommand},       {report, reportCommand},
        {codegen, codegenCommand}, {importing, importCommand}, {exporting, exportCommand}};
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
