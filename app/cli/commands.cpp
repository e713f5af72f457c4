#include "app/cli/commands.h"

#include "app/cli/json_output.h"
#include "app/cli/terminal.h"
#include "app/cli/ui_program.h"
#include "app/compare/compare.h"
#include "app/views/labels.h"
#include "app/views/views.h"
#include "engine/formats/arrays/npy.h"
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

/// The extension also keeps a slip of the hand from overwriting the graph or the workspace.
void requireOutput(const std::string& file, std::string_view extension)
{
    if (lowercase(fs::path(file).extension().string()) != extension) {
        throw InputError(std::format("{}: the name must end in {}, the one format that this writes", file, extension));
    }
    requireWritable(file);
}

Comparison compareWithProgress(Workbench& workbench, const Request& request)
{
    const ProgressLine line;
    return compare(workbench, request, {.onProgress = [&](const Progress& progress) { line.show(progress); }});
}

int writeReport(const Options& options, std::int64_t comparison)
{
    const int status =
        runUiProgram({"--workspace", options.workspacePath().string(), "--comparison", std::to_string(comparison),
                      "--report", fs::absolute(options.reportFile).string()});
    if (status == 0 && !options.json) {
        std::cout << printable(std::format("Wrote {}.\n", options.reportFile));
    }
    return status;
}

} // namespace

fs::path Options::workspacePath() const
{
    return workspace.empty() ? defaultWorkspacePath() : fs::absolute(workspace);
}

int inspectCommand(const Options& options)
{
    const Cancellation never;
    Workbench workbench(never);
    {
        const ProgressLine line;
        workbench.read(options.request.workload, [&](const Progress& progress) { line.show(progress); });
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
    for (const auto& [file, extension] :
         {std::pair(options.outputFile, ".npy"), std::pair(options.reportFile, ".html")}) {
        if (!file.empty()) {
            requireOutput(file, extension);
        }
    }
    // A workspace that cannot be used is refused before the run, but a bad request leaves no new one behind.
    const fs::path path = options.workspacePath();
    requireWritable(path);
    if (fs::exists(path)) {
        const Workspace usable(path, Workspace::IfMissing::Create);
    }

    const Cancellation never;
    Workbench workbench(never);
    Comparison comparison = compareWithProgress(workbench, options.request);
    if (!options.json) {
        std::cout << comparisonText(comparison) << std::flush;
    }
    Workspace(path, Workspace::IfMissing::Create).store(comparison);
    if (options.json) {
        printJson(comparisonJson(comparison));
    } else {
        std::cout << printable(std::format("\nStored as comparison {} in {}.\n", comparison.id, path.string()));
    }

    if (!options.outputFile.empty() && comparison.runs.back().failure.empty()) {
        writeFileWhole(options.outputFile, npyBytes(workbench.contestant(comparison.runs.size() - 1).output(),
                                                    workbench.problem().model.operators.back().width));
    }
    int status = options.reportFile.empty() ? 0 : writeReport(options, comparison.id);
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
    requireOutput(options.reportFile, ".html");
    const std::int64_t id = Workspace(options.workspacePath(), Workspace::IfMissing::Fail).load(options.comparison).id;
    const int status = writeReport(options, id);
    if (status == 0 && options.json) {
        printJson({{"comparison", id}, {"file", options.reportFile}});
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
        options.request.workload.graph = {.name = absoluteIfFile(file)};
    }
    return runCommand(options);
}

} // namespace gnnscope
