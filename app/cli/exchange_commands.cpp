// The commands that take something into gnnscope or out of it: traces, workspaces and generated code.
#include "app/cli/commands.h"
#include "app/cli/json_output.h"
#include "app/cli/terminal.h"
#include "app/compare/compare.h"
#include "app/views/labels.h"
#include "engine/codegen/script.h"
#include "engine/formats/bytes/input.h"
#include "engine/frameworks/user_module.h"
#include "storage/traces.h"
#include "storage/workspace.h"
#include "support/files.h"
#include "support/text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <format>
#include <iostream>

namespace gnnscope {
namespace {

/// The file is read from a copy, since opening it might migrate it.
std::unique_ptr<Workspace> openCopy(const std::string& file, const std::filesystem::path& folder)
{
    const std::filesystem::path copy = folder / std::filesystem::path(file).filename();
    create_directories(folder);
    copy_file(locate(file).path, copy);
    permissions(copy, std::filesystem::perms::owner_write, std::filesystem::perm_options::add);
    try {
        auto other = std::make_unique<Workspace>(copy, Workspace::IfMissing::Fail);
        std::ranges::for_each(other->list(), [&](const Comparison& summary) { other->load(summary.id); });
        other->answers();
        return other;
    } catch (const InputError& error) {
        throw InputError(replaced(error.what(), copy.string(), file));
    }
}

/// A class hands in files with one name in many folders, or with many names.
std::string originOf(const std::string& file, const std::vector<std::string>& all)
{
    const std::filesystem::path path = std::filesystem::absolute(file);
    const auto stemOf = [](const std::filesystem::path& each) { return each.stem(); };
    return (std::ranges::count(all, path.stem(), stemOf) > 1 ? path.parent_path().filename() / path.stem()
                                                             : path.stem())
        .string();
}

Run readTrace(const std::string& file)
{
    Location location = locate(file);
    if (const std::vector<Location> inside = holdsFiles(location) ? filesIn(location) : std::vector{location};
        inside.size() == 1) {
        location = inside.front();
    } else {
        throw location.error("it holds several files, or none. Name the trace inside it");
    }
    return importTrace(Input(location).readAll(), location.text());
}

void copyWhatIsNew(const Workspace& from, const std::string& origin, Workspace& to,
                   const std::function<void(Comparison&)>& store)
{
    for (const Comparison& summary : from.list()) {
        if (!to.idOf(summary.uuid)) {
            Comparison whole = from.load(summary.id);
            whole.origin = whole.origin.empty() ? origin : whole.origin;
            store(whole);
        }
    }
    for (Answer answer : from.answers()) {
        answer.origin = answer.origin.empty() ? origin : answer.origin;
        to.store(answer);
    }
}

} // namespace

int importCommand(const Options& options)
{
    // All files are read before anything is stored.
    const TemporaryFolder folder;
    std::vector<std::pair<std::string, std::unique_ptr<Workspace>>> others;
    Comparison traces = newComparison();
    for (const std::string& file : options.files) {
        if (looksLikeWorkspace(file)) {
            others.emplace_back(originOf(file, options.files),
                                openCopy(file, folder.path() / std::to_string(others.size())));
        } else if (std::ssize(traces.runs) == mostVariants) {
            throw InputError(std::format("at most {} traces stand side by side", mostVariants));
        } else {
            traces.runs.push_back(readTrace(file));
            traces.runs.back().slot = static_cast<int>(traces.runs.size()) - 1;
            traces.graph.title += (traces.runs.size() > 1 ? ", " : "") + traces.runs.back().variant;
        }
    }
    Workspace workspace(options.workspacePath(), Workspace::IfMissing::Create);
    nlohmann::json result{{"runs", nlohmann::json::array()}};
    const auto store = [&](Comparison& comparison) {
        workspace.store(comparison);
        result["comparison"] = comparison.id;
        std::ranges::transform(comparison.runs, std::back_inserter(result["runs"]),
                               [&](const Run& run) { return runJson(comparison, run); });
        if (!options.json) {
            std::cout << (comparison.imported() ? comparisonText(comparison) + "\n" : "")
                      << printable(std::format("Stored {} as comparison {}.\n", comparison.graph.title, comparison.id));
        }
    };
    for (const auto& [origin, other] : others) {
        copyWhatIsNew(*other, origin, workspace, store);
    }
    if (!traces.runs.empty()) {
        store(traces);
    }
    if (options.json) {
        printJson(result);
    } else if (result["runs"].empty()) {
        std::cout << "The workspace has all of those comparisons already.\n";
    }
    return 0;
}

int exportCommand(const Options& options)
{
    requireOutput(options.outputFile, ".json");
    const auto [comparison, index] =
        Workspace(options.workspacePath(), Workspace::IfMissing::Fail).loadWithRun(options.run);
    if (comparison.runs[index].spans.empty()) {
        throw InputError(std::format("run {} has no recorded pass", options.run));
    }
    writeFileWhole(options.outputFile, exportTrace(comparison.runs[index]));
    options.json ? printJson({{"run", options.run}, {"file", options.outputFile}}) : announce(options.outputFile);
    return 0;
}

int codegenCommand(const Options& options)
{
    if (!options.outputFile.empty()) {
        requireOutput(options.outputFile, ".py");
    }
    const Workload& workload = options.request.workload;
    const Framework framework = options.subject == "pyg" ? Framework::Pyg : Framework::Dgl;
    std::string script;
    if (workload.graph.name.empty()) {
        const std::optional readout =
            workload.predict == "graphs" ? std::optional(parseReadout(workload.readout)) : std::nullopt;
        script = generateGeneralScript(openModel(workload.model), workload.settings, readout, framework);
    } else {
        const Cancellation never;
        Workbench workbench(never);
        Request request = options.request;
        request.workload.task = "train";
        workbench.load(request, [](const Progress&) {});
        requireTranslation(workbench.problem());
        requireStandAlone(workbench.problem().model);
        script = generateScript(workbench.problem().model, framework).text;
    }
    if (options.outputFile.empty()) {
        options.json ? printJson({{"script", script}}) : static_cast<void>(std::cout << script);
        return 0;
    }
    writeFileWhole(options.outputFile, script);
    options.json ? printJson({{"file", options.outputFile}}) : announce(options.outputFile);
    return 0;
}

} // namespace gnnscope
