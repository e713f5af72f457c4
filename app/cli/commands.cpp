#include "app/cli/commands.h"

#include "app/cli/json_output.h"
#include "app/cli/terminal.h"
#include "app/cli/ui_program.h"
#include "app/compare/study.h"
#include "app/remote/worker_link.h"
#include "app/report/compose.h"
#include "app/report/text_formats.h"
#include "app/views/labels.h"
#include "app/views/views.h"
#include "engine/formats/arrays/npy.h"
#include "engine/formats/save_npz.h"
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
    if (options.host.name.empty()) {
        return study(workbench, options.request,
                     {.onProgress = [&](const Progress& progress) { line.show(progress); }});
    }
    const auto onNews = [&](const Reply& news) {
        if (news.kind == Reply::Kind::Progress) {
            line.show(news.progress);
        }
    };
    return WorkerLink(options.host).run(options.request, onNews, workbench.cancellation());
}

/// Those of the last variant.
void saveResults(const Options& options, Workbench& workbench, const Comparison& comparison)
{
    const Problem& problem = workbench.problem();
    Contestant& last = workbench.contestant(comparison.runs.size() - 1);
    if (!options.outputFile.empty()) {
        writeFileWhole(options.outputFile, npyBytes(last.output(), outputWidthOf(problem)));
    }
    if (!options.gradientsOutput.empty()) {
        writeFileWhole(options.gradientsOutput, safetensorsBytes(problem.model, last.gradients()));
    }
    if (!options.weightsOutput.empty() && comparison.runs.back().succeeded()) {
        const Weights& weights = comparison.workload.epochs > 0 ? workbench.trainedWeights : problem.weights;
        writeFileWhole(options.weightsOutput, safetensorsBytes(problem.model, weights));
    }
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
        completeDataset(dataset, options.request.workload.graph, options.request.workload.seed);
        saveNpz(options.outputFile, dataset, dataset.graphLabels.empty() ? dataset.nodeLabels : dataset.graphLabels);
    }
    const GraphSummary& summary = workbench.summary();
    if (options.json) {
        nlohmann::json json = inspectJson(summary);
        json["columns"] = workbench.sample().roles;
        printJson(json);
        return 0;
    }
    std::cout << tableText(graphFactsTable(summary)) << '\n';
    if (!workbench.sample().roles.empty()) {
        std::cout << std::format("Columns: {}\n", joined(workbench.sample().roles, ","));
    }
    for (const auto& [heading, lines] :
         {std::pair("Warning", &summary.warnings), std::pair("Assumed", &summary.assumptions)}) {
        for (const std::string& line : *lines) {
            std::cout << printable(std::format("{}: {}\n", heading, line));
        }
    }
    return 0;
}

int runCommand(const Options& options)
{
    requireSavable(options);
    // A workspace that cannot be used is refused before the run, but a bad request leaves no new one behind.
    const fs::path path = options.workspacePath();
    requireWritable(path);
    if (fs::exists(path)) {
        const Workspace usable(path, Workspace::IfMissing::Create);
    }

    const Cancellation never;
    Workbench workbench(never);
    Comparison comparison = compareWithProgress(workbench, options);
    if (!options.json) {
        std::cout << comparisonText(comparison) << std::flush;
    }
    Workspace(path, Workspace::IfMissing::Create).store(comparison);
    if (options.json) {
        printJson(comparisonJson(comparison));
    } else {
        std::cout << printable(std::format("\nStored as comparison {} in {}.\n", comparison.id, path.string()));
    }

    if (comparison.runs.back().failure.empty() && options.host.name.empty()) {
        saveResults(options, workbench, comparison);
    }
    int status = options.reportFile.empty() ? 0 : writeReport(options, {.comparisons = {comparison.id}});
    for (const Run& run : comparison.runs) {
        if (!run.succeeded()) {
            std::cerr << printable(std::format("gnnscope: {} failed. {}\n", run.variant, checkCell(run).tip));
            status = exitFailedRun;
        }
    }
    return status;
}

int reportCommand(const Options& options)
{
    formatOf(options.reportFile, options.report);
    requireWritable(options.reportFile);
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
    if (!file.empty()) {
        options.request = {.workload = {.graph = {.name = absoluteIfFile(file)}, .model = ""}};
    }
    return runCommand(options);
}

} // namespace gnnscope
