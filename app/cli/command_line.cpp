#include "app/cli/command_line.h"

#include "app/cli/flags.h"
#include "app/cli/interruption.h"
#include "app/cli/terminal.h"
#include "engine/formats/recognise.h"
#include "engine/graph/catalogue.h"
#include "engine/graph/generators.h"
#include "engine/language/model_file.h"
#include "support/errors.h"
#include "support/text.h"

#include <iostream>

namespace gnnscope {
namespace {

/// A word that is neither a file nor a generator is most likely a misspelt command.
void requireOpenable(const std::string& name, const CLI::App& app)
{
    std::vector<std::string> known = namesOf(generators());
    const bool isGenerator = std::ranges::count(known, lowercase(split(name, ':').front())) > 0;
    if (std::error_code ignored; name.empty() || isGenerator || moduleNamed(name) ||
                                 findPublishedDataset(name) != nullptr || std::filesystem::exists(name, ignored)) {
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
    workload.model.clear();
    CLI::App app("A performance explorer for graph neural networks. Without a command, it opens the window.",
                 "gnnscope");
    app.set_version_flag("--version", "gnnscope " GNNSCOPE_VERSION);
    app.add_option("FILE", options.subject, "A graph, a workspace, a lesson or an experiment to open in the window");
    app.require_subcommand(0, 1);

    const Commands commands = declareCommands(app, options);
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : exitBadInput;
    }
    for (std::string* name : {&workload.graph.name, &workload.weightsFile}) {
        *name = absoluteIfFile(*name);
    }
    for (std::string* name : workload.graph.sideFiles()) {
        *name = absoluteIfFile(*name);
    }
    if (workload.epochs > 0 && app.get_subcommands().front()->count("--task") == 0) {
        workload.task = "train";
    }
    workload.model = absoluteModel(workload.model);
    options.request.renameVariantModels(absoluteModel);
    // To name a module on the command line is to allow it.
    if (std::ranges::any_of(options.request.models(),
                            [](const std::string& model) { return moduleNamed(model).has_value(); })) {
        options.request.allowsPython = true;
    }
    interruption::watch(app.got_subcommand("worker"));
    if (app.get_subcommands().empty()) {
        requireOpenable(options.subject, app);
        return windowCommand(options);
    }
    const CLI::App* command = app.get_subcommands().front();
    for (const CLI::Option* option : command->parse_order()) {
        options.request.givenFlags.insert(option->get_name());
    }
    return commands.at(app.get_subcommands().front())(options);
}

} // namespace

int runCommandLine(int argc, char** argv)
{
    const auto fail = [](const char* cause, int status) {
        std::cerr << "gnnscope: " << printable(cause) << '\n';
        return status;
    };
    try {
        const int status = parseAndRun(argc, argv);
        if (!std::cout.flush()) {
            return fail("standard output could not be written, so what it holds is incomplete", exitFailedRun);
        }
        return status;
    } catch (const InputError& error) {
        return fail(error.what(), exitBadInput);
    } catch (const Cancelled&) {
        return fail("interrupted", exitFailedRun);
    } catch (const std::bad_alloc&) {
        return fail("out of memory", exitFailedRun);
    } catch (const std::exception& error) {
        return fail(error.what(), exitFailedRun);
    }
}

} // namespace gnnscope
