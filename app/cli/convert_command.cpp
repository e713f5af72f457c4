#include "app/cli/commands.h"
#include "app/cli/interruption.h"
#include "app/cli/json_output.h"
#include "app/cli/terminal.h"
#include "app/compare/workbench.h"
#include "engine/frameworks/user_module.h"
#include "engine/weights/weights_file.h"
#include "support/errors.h"
#include "support/files.h"

#include <nlohmann/json.hpp>

#include <iostream>

namespace gnnscope {

int convertCommand(const Options& options)
{
    Request request = options.request;
    if (!moduleNamed(request.workload.model)) {
        throw InputError(request.workload.model + ": expected a PyTorch module, as FILE.py:NAME");
    }
    if (!options.outputFile.empty()) {
        requireOutput(options.outputFile, ".gnn");
    }
    if (!options.weightsOutput.empty()) {
        requireOutput(options.weightsOutput, ".safetensors");
    }
    // Only then does the translation have the module's dropout.
    request.workload.task = request.givenFlags.contains("--task") ? request.workload.task : "train";
    Workbench workbench(interruption::cancellation());
    workbench.load(request, [](const Progress&) {});
    const Problem& problem = workbench.problem();
    requireTranslation(problem);

    const std::string& text = workbench.model().file().text;
    if (!options.outputFile.empty()) {
        writeFileWhole(options.outputFile, text);
    }
    if (!options.weightsOutput.empty()) {
        writeFileWhole(options.weightsOutput, safetensorsBytes(problem.model, problem.weights));
    }
    if (options.json) {
        printJson({{"file", options.outputFile}, {"model", text}, {"notes", workbench.model().notes()}});
        return 0;
    }
    for (const std::string& note : workbench.model().notes()) {
        std::cerr << printable(note) << '\n';
    }
    options.outputFile.empty() ? static_cast<void>(std::cout << text) : announce(options.outputFile);
    return 0;
}

} // namespace gnnscope
