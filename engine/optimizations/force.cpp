#include "engine/optimizations/optimization.h"
#include "support/errors.h"
#include "support/text.h"

#include <format>

namespace gnnscope {

std::map<int, std::string> optimization::forcedKernels(std::string_view value)
{
    constexpr int deepest = 1'000'000;
    constexpr std::string_view kernels = "serial push bucket pull gpu-push gpu-bucket gpu-pull";
    std::map<int, std::string> forced;
    for (const std::string_view part : value == switchedOff ? std::vector<std::string_view>() : split(value, '+')) {
        const std::vector<std::string_view> halves = split(part, ':');
        const int level = parseNumber<int>(trimmed(halves.front())).value_or(-1);
        if (halves.size() != 2 || level < 0 || level > deepest || !isOneOf(trimmed(halves[1]), kernels)) {
            throw InputError(
                std::format("force cannot be {}; give LEVEL:KERNEL, with + between several, as in 2:pull+5:push. "
                            "The kernels are {}",
                            inQuotes(value), kernels));
        }
        forced[level] = trimmed(halves[1]);
    }
    return forced;
}

std::string optimization::forcedText(const std::map<int, std::string>& forced)
{
    std::vector<std::string> parts;
    parts.reserve(forced.size());
    for (const auto& [level, kernel] : forced) {
        parts.push_back(std::format("{}:{}", level, kernel));
    }
    return parts.empty() ? std::string(switchedOff) : joined(parts, "+");
}

Optimization optimization::force()
{
    return {
        .name = "force",
        .label = "Force levels",
        .section = "Search",
        .explanation =
            "Overrules the choice on some levels, as in force=2:pull+5:push. In the window, click a level in "
            "Traversal and pick its kernel.",
        .choices = {{"1:pull", "Level 1 pulls"}},
        .onWhenTuned = false,
        .whyNotInTorch = needsSearch,
        .tasks = "bfs",
        .whyNotInOtherTasks = needsSearch,
        .tunable = false,
        .readValue = [](std::string_view value) { return forcedText(forcedKernels(value)); },
        .apply = [](Tuning& tuning, std::string_view value) { tuning.search.forced = forcedKernels(value); },
    };
}

} // namespace gnnscope
