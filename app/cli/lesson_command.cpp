#include "app/cli/commands.h"
#include "app/cli/json_output.h"
#include "app/cli/terminal.h"
#include "app/compare/compare.h"
#include "app/scripts/lesson.h"

#include <nlohmann/json.hpp>

#include <format>
#include <iostream>

namespace gnnscope {

int lessonCommand(const Options& options)
{
    const Lesson lesson = Lesson::open(options.subject);
    const Cancellation never;
    Workbench workbench(never);
    nlohmann::json json{{"title", lesson.title}};
    int status = 0;
    for (const Lesson::Step& step : lesson.steps) {
        const Lesson::Option outcome = [&] {
            const ProgressLine line;
            return step.outcome(compare(workbench, step.request,
                                        {.onProgress = [&](const Progress& progress) { line.show(progress); }}));
        }();
        status = outcome.label == undecided ? exitFailedRun : status;
        json["steps"].push_back(
            {{"question", step.question}, {"outcome", outcome.label}, {"explanation", outcome.explanation}});
        if (!options.json) {
            std::cout << printable(std::format("{}. {}\n   {}. {}\n\n", json["steps"].size(), step.question,
                                               outcome.label, outcome.explanation))
                      << std::flush;
        }
    }
    if (options.json) {
        printJson(json);
    }
    return status;
}

} // namespace gnnscope
