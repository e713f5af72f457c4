// The commands that measure the machine itself.
#include "app/cli/commands.h"
#include "app/cli/json_output.h"
#include "app/cli/terminal.h"
#include "app/compare/calibrate.h"
#include "support/files.h"
#include "support/json.h"
#include "support/quantities.h"

#include <nlohmann/json.hpp>

#include <format>
#include <iostream>

namespace gnnscope {

int calibrateCommand(const Options& options)
{
    if (!options.outputFile.empty()) {
        requireOutput(options.outputFile, ".json");
    }
    const int threads = options.request.workload.threads > 0 ? options.request.workload.threads : thisMachine().cores;
    const std::vector<DecisionTree> trees = [&] {
        const ProgressLine line;
        return calibrateAndStore(threads, options.seconds.value_or(usualCalibrationSeconds), Cancellation(),
                                 [&](const Progress& progress) { line.show(progress); });
    }();
    if (!options.outputFile.empty()) {
        writeFileWhole(options.outputFile, trees.front().text());
    }
    nlohmann::json json;
    for (const DecisionTree& tree : trees) {
        const std::string file = treeFileFor(tree.processors, threads).string();
        json["trees"].push_back(parseJson(tree.text()));
        json["trees"].back()["file"] = file;
        if (!options.json) {
            std::cout << printable(std::format("Stored a tree of {} in {}.\n{}\n",
                                               formatCount(std::ssize(tree.nodes), "node"), file, tree.origin));
        }
    }
    if (options.json) {
        printJson(json);
    }
    return 0;
}

} // namespace gnnscope
