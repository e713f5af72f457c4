#include "engine/frameworks/user_module.h"

#include "engine/formats/save_npz.h"
#include "engine/frameworks/child_process.h"
#include "engine/frameworks/types_json.h"
#include "engine/weights/weights_file.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/json.h"

#include <nlohmann/json.hpp>

#include <format>

namespace gnnscope {
namespace {

nlohmann::json jobOfModule(const ModuleName& name, const TaskData& data, const Workload& workload)
{
    return {{"file", name.file},
            {"name", name.name},
            {"folder", std::filesystem::current_path().string()},
            {"settings", workload.settings},
            {"weightsFile", workload.weightsFile},
            {"seed", workload.seed},
            {"outputs", outputWidthFor(*data.dataset, data.level)},
            {"types", typesJson(*data.dataset, data.nodeType)},
            {"train", parseTask(workload.task) == Task::Train},
            {"threads", workload.threads}};
}

nlohmann::json askForTranslation(const TemporaryFolder& folder, const std::string& python, int threads,
                                 const Cancellation& cancellation)
{
    ChildProcess child({python, "-B", "-m", "gnnscope.explorer"}, folder.path(), variablesFor(python, threads, false),
                       folder.path() / "log");
    nlohmann::json reply = parseJsonOrDiscard(child.ask("translate", &cancellation).value_or(""));
    if (!reply.is_object()) {
        throw std::runtime_error(whyPythonStopped("pyg", python, folder.path() / "log", true));
    }
    if (reply.contains("error")) {
        throw InputError(reply.at("error").get<std::string>());
    }
    return reply;
}

} // namespace

TranslatedModule translateModule(const ModuleName& name, std::shared_ptr<const Dataset> dataset,
                                 const Workload& workload, const Pythons& pythons, const Cancellation& cancellation)
{
    const TemporaryFolder folder;
    // The module has its own embeddings, if it wants any.
    TaskData data = taskDataFor(std::move(dataset), workload, Featureless::Seeded);
    dataset = data.dataset;
    nlohmann::json job = jobOfModule(name, data, workload);
    writeFileWhole(folder.path() / "job.json", jsonText(job));
    saveNpz(folder.path() / "graph.npz", *dataset, {}, NpzContent::Everything);
    const nlohmann::json reply = askForTranslation(folder, pythonFor("pyg", pythons), workload.threads, cancellation);

    TranslatedModule result{.file = {.name = name.text(), .text = reply.at("text")},
                            .notes = reply.at("notes"),
                            .lines = reply.at("lines")};
    Workload translated = workload;
    translated.settings.clear();
    result.problem = makeTranslatedProblem(std::move(data), result.file, translated);
    Problem& problem = result.problem;
    const int ofDecoder = problem.objective.links.parameters;
    if (problem.model.parameters.size() - ofDecoder != reply.at("parameters")) {
        throw InputError(std::format("{} returns a row for each node, but the task is to predict graphs. Add a pooling "
                                     "layer, or pass --predict nodes",
                                     name.text()));
    }
    Model own = problem.model;
    own.parameters.resize(own.parameters.size() - ofDecoder);
    std::ranges::move(fromSavedLayout(own, numbersInFile(folder.path() / "weights.bin")), problem.weights.begin());
    problem.model.settings = reply.at("settings");
    job["inputs"] = reply.at("inputs");
    problem.module = std::make_shared<const UserModule>(jsonText(job), std::move(dataset), reply.at("obstacle"));
    return result;
}

void requireTranslation(const Problem& problem)
{
    if (problem.module && !problem.module->obstacle.empty()) {
        throw InputError("the module cannot be translated. " + problem.module->obstacle);
    }
}

} // namespace gnnscope
