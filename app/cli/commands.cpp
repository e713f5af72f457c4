#include "app/cli/commands.h"

#include "app/cli/interruption.h"
#include "app/cli/json_output.h"
#include "app/cli/terminal.h"
#include "app/cli/ui_program.h"
#include "app/compare/study.h"
#include "app/remote/worker_link.h"
#include "app/report/compose.h"
#include "app/report/text_formats.h"
#include "app/views/cells.h"
#include "app/views/views.h"
#include "engine/formats/arrays/npy.h"
#include "engine/formats/parts/parts_folder.h"
#include "engine/formats/save_npz.h"
#include "engine/frameworks/user_module.h"
#include "engine/graph/completion.h"
#include "engine/weights/weights_file.h"
#include "storage/workspace.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <format>
#include <iostream>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

Comparison compareWithProgress(Workbench& workbench, const Options& options)
{
    const ProgressLine line;
    const auto onProgress = [&](const Progress& progress) {
        interruption::defer(!progress.readingGraph);
        line.show(progress);
    };
    if (options.host.name.empty()) {
        return study(workbench, options.request, {.onProgress = onProgress});
    }
    const auto onNews = [&](const Reply& news) {
        if (news.kind == Reply::Kind::Progress) {
            onProgress(news.progress);
        }
    };
    return WorkerLink(options.host).run(options.request, onNews, workbench.cancellation());
}

/// Those of the last variant.
void saveResults(const Options& options, Workbench& workbench, const Comparison& comparison)
{
    const Run& run = comparison.runs.back();
    const Problem& problem = workbench.modelOf(Variant(run.variant)).problem();
    if (!options.weightsOutput.empty() && run.succeeded()) {
        requireTranslation(problem);
        const bool trained = comparison.workload.epochs > 0;
        if (trained && run.epochs.empty()) {
            ProgressLine::note(std::format("gnnscope: {} finished no epoch, so no weights are saved", run.variant));
        } else if (trained && workbench.trainedWeights.size() != problem.weights.size()) {
            ProgressLine::note("gnnscope: the module computes some of the translation's weights, so only a variant "
                               "that runs the translation can save them");
        } else {
            writeFileWhole(options.weightsOutput,
                           safetensorsBytes(problem.model, trained ? workbench.trainedWeights : problem.weights));
        }
    }
    Contestant& last = workbench.contestant(comparison.runs.size() - 1);
    if (!options.outputFile.empty()) {
        std::vector<float> rows = last.output();
        const std::int64_t width = outputWidthOf(problem);
        if (problem.predictedType != none && problem.model.operators.back().domain == Domain::Nodes) {
            const NodeType& type = problem.dataset->types.ofNodes[problem.predictedType];
            rows = {rows.begin() + (type.first * width), rows.begin() + ((type.first + type.count) * width)};
        }
        writeFileWhole(options.outputFile, npyBytes(rows, outputWidthOf(problem)));
    }
    if (!options.gradientsOutput.empty()) {
        writeFileWhole(options.gradientsOutput, safetensorsBytes(problem.model, last.gradients()));
    }
}

/// A file that is no workspace, or a folder that is not there, is refused before the run. One that is only busy or
/// cannot be written is not, since the results can be rescued. A bad request leaves no new workspace behind.
void requirePlausibleWorkspace(const Options& options)
try {
    const fs::path path = options.workspacePath();
    if (fs::exists(path)) {
        const Workspace usable(path, Workspace::IfMissing::Create, workspaceMigrations(), {});
    } else if (!options.workspace.empty() && !fs::is_directory(path.parent_path())) {
        requireWritable(path);
    }
} catch (const WorkspaceUnavailable&) { // NOLINT(bugprone-empty-catch): it may be free once the run has ended
}

/// Names each run that went wrong on standard error, and returns whether there was any.
bool complainOfRuns(const Comparison& comparison)
{
    bool anyFailed = false;
    for (const Run& run : comparison.runs) {
        const bool wasReached = run.check || !run.failure.empty();
        if (wasReached && !run.isSound()) {
            std::cerr << printable(std::format("gnnscope: {} failed. {}\n", run.variant,
                                               run.succeeded() ? run.divergence : checkCell(run).tip));
            anyFailed = true;
        }
    }
    return anyFailed;
}

int writeReport(const Options& options, const ReportChoice& choice)
{
    const ReportFormat format = formatOf(options.reportFile, choice);
    int status = 0;
    const Document document =
        compose(contentsOf(Workspace(options.workspacePath(), Workspace::IfMissing::Fail), choice), choice);
    if (isPlainText(format)) {
        writeFileWhole(options.reportFile, plainText(document, format));
    } else {
        status = runUiProgram({"--workspace", options.workspacePath().string(), "--choice", encode(choice), "--report",
                               fs::absolute(options.reportFile).string()});
    }
    if (status == 0 && !options.dataOutput.empty()) {
        writeFileWhole(options.dataOutput, dataCsvOf(document.loneChart()->table));
    }
    if (status == 0 && !options.json) {
        announce(options.reportFile);
    }
    return status;
}

void requireSavable(const Options& options)
{
    for (const auto& [file, extension] :
         {std::pair(options.outputFile, ".npy"), std::pair(options.weightsOutput, ".safetensors"),
          std::pair(options.gradientsOutput, ".safetensors")}) {
        if (!file.empty()) {
            requireOutput(file, extension);
        }
        if (!file.empty() && !options.host.name.empty()) {
            throw InputError("outputs, weights and gradients cannot be saved from another host");
        }
    }
    if (!options.reportFile.empty()) {
        formatOf(options.reportFile, options.report);
        requireWritable(options.reportFile);
    }
    if (!options.gradientsOutput.empty() && options.request.workload.task != "train") {
        throw InputError("--save-gradients needs --task train");
    }
    if (const std::vector<VariantChoice>& variants = options.request.variants;
        !options.weightsOutput.empty() && !variants.empty() &&
        Variant(variants.back().text).tuning().sampler == SamplerKind::Sign) {
        throw InputError("--save-weights: SIGN trains an MLP of its own, whose weights do not fit the model");
    }
}

} // namespace

void requireOutput(const std::string& file, std::string_view extension)
{
    if (lowercase(fs::path(file).extension().string()) != extension) {
        throw InputError(std::format("{}: the name must end in {}, the one format that this writes", file, extension));
    }
    requireWritable(file);
}

void announce(const std::string& writtenFile)
{
    std::cout << printable(std::format("Wrote {}.\n", writtenFile));
}

fs::path Options::workspacePath() const
{
    return workspace.empty() ? defaultWorkspacePath() : fs::absolute(workspace);
}

int inspectCommand(const Options& options)
{
    if (!options.outputFile.empty()) {
        requireOutput(options.outputFile, ".npz");
    }
    const Cancellation never;
    Workbench workbench(never);
    {
        const ProgressLine line;
        workbench.read(options.request.workload, [&](const Progress& progress) { line.show(progress); });
    }
    if (!options.outputFile.empty()) {
        Dataset dataset = workbench.dataset();
        if (dataset.featuresOnDisk) {
            loadFeatures(dataset);
        }
        completeDataset(dataset, options.request.workload.graph, options.request.workload.seed);
        saveNpz(options.outputFile, dataset, dataset.graphLabels.empty() ? dataset.nodeLabels : dataset.graphLabels,
                NpzContent::Everything);
    }
    const GraphSummary& summary = workbench.summary();
    const auto rolesOf = [&](TableOf table) {
        return workbench.samples().contains(table) ? workbench.samples().at(table).roles : std::vector<std::string>();
    };
    if (options.json) {
        nlohmann::json json = inspectJson(summary);
        json["columns"] = rolesOf(TableOf::Edges);
        json["node_columns"] = rolesOf(TableOf::Nodes);
        json["graph_columns"] = rolesOf(TableOf::Graphs);
        printJson(json);
        return 0;
    }
    std::cout << tableText(graphFactsTable(summary)) << '\n';
    for (const std::string& line : schemaLines(summary)) {
        std::cout << printable(line) << '\n';
    }
    for (const auto& [table, heading] :
         {std::pair(TableOf::Edges, "Columns"), std::pair(TableOf::Nodes, "Node columns"),
          std::pair(TableOf::Graphs, "Graph columns")}) {
        if (!rolesOf(table).empty()) {
            std::cout << std::format("{}: {}\n", heading, joined(rolesOf(table), ","));
        }
    }
    for (const auto& [heading, lines] :
         {std::pair("Warning", &summary.warnings), std::pair("Assumed", &summary.assumptions)}) {
        for (const std::string& line : *lines) {
            std::cout << printable(std::format("{}: {}\n", heading, line));
        }
    }
    return 0;
}

Stored storeOrRescue(Comparison& comparison, const fs::path& workspace)
{
    try {
        Workspace(workspace, Workspace::IfMissing::Create).store(comparison);
        return {workspace};
    } catch (const std::runtime_error& error) {
        ProgressLine::note(std::format("gnnscope: the comparison is not in the workspace. {}", error.what()));
    }
    try {
        const fs::path file = rescue(comparison, workspace);
        ProgressLine::note(std::format("gnnscope: it is in a rescue file. Add it later with: gnnscope import {} "
                                       "--workspace {}",
                                       shellWord(file.string()), shellWord(workspace.string())));
        return {file, true};
    } catch (const std::runtime_error& error) {
        ProgressLine::note(std::format("gnnscope: {}", error.what()));
        return {.rescued = true};
    }
}

int runCommand(const Options& options)
{
    requireSavable(options);
    requirePlausibleWorkspace(options);

    Workbench workbench(interruption::cancellation());
    Comparison comparison = compareWithProgress(workbench, options);
    // What is left to do only saves results.
    interruption::cancellation().clear();
    if (!options.json) {
        std::cout << comparisonText(comparison) << std::flush;
    }
    const Stored stored = storeOrRescue(comparison, options.workspacePath());
    if (options.json) {
        nlohmann::json json = comparisonJson(comparison);
        if (stored.rescued) {
            json["rescue_file"] = stored.file.empty() ? nlohmann::json() : nlohmann::json(stored.file.string());
        }
        printJson(json);
    } else if (!stored.rescued) {
        std::cout << printable(std::format("\nStored as comparison {} in {}.\n", comparison.id, stored.file.string()));
    }
    std::cout.flush();

    if (comparison.runs.back().check && options.host.name.empty()) {
        saveResults(options, workbench, comparison);
    }
    int status = 0;
    if (!options.reportFile.empty() && !stored.file.empty()) {
        Options fromStored = options;
        fromStored.workspace = stored.file.string();
        status = writeReport(fromStored, {.comparisons = {comparison.id}});
    }
    return complainOfRuns(comparison) || stored.rescued ? exitFailedRun : status;
}

int reportCommand(const Options& options)
{
    formatOf(options.reportFile, options.report);
    requireWritable(options.reportFile);
    if (!options.dataOutput.empty()) {
        requireOutput(options.dataOutput, ".csv");
    }
    ReportChoice choice = options.report;
    if (choice.comparisons.empty() && choice.sweeps.empty() && !choice.lessons && !choice.machines) {
        choice.comparisons = {Workspace(options.workspacePath(), Workspace::IfMissing::Fail).load().id};
    }
    const int status = writeReport(options, choice);
    if (status == 0 && options.json) {
        printJson(
            {{"comparison", choice.comparisons.empty() ? nlohmann::json() : nlohmann::json(choice.comparisons.front())},
             {"file", options.reportFile}});
    }
    return status;
}

int windowCommand(Options options)
{
    const std::string& file = options.subject;
    if (hasDisplay()) {
        std::vector<std::string> arguments{"--workspace", options.workspacePath().string()};
        if (!file.empty()) {
            arguments.insert(arguments.end(), {"--", file});
        }
        becomeUiProgram(arguments);
    }
    std::cerr << "gnnscope: there is no display, so this runs in the terminal and writes a report\n";
    options.reportFile = "gnnscope-report.html";
    if (looksLikeWorkspace(file)) {
        options.workspace = file;
        return reportCommand(options);
    }
    options.request = exampleRequest();
    if (const std::optional<ModuleName> module = moduleNamed(file)) {
        options.request = {.workload = {.graph = options.request.workload.graph, .model = absoluteModuleName(*module)},
                           .allowsPython = true};
    } else if (!file.empty()) {
        options.request = {.workload = {.graph = {.name = absoluteIfFile(file)}, .model = ""}};
    }
    return runCommand(options);
}

} // namespace gnnscope
