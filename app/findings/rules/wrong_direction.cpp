#include "app/findings/rules.h"

#include "profiling/search_metrics.h"

namespace gnnscope {

std::optional<Advice> rule::wrongDirection(const Subject& subject)
{
    const std::optional<SearchFigures>& figures = subject.run.search;
    if (!figures || figures->levels.empty()) {
        return std::nullopt;
    }
    const auto lossAt = [](const LevelRecord& level) {
        return level.milliseconds[level.chosen].value_or(0) - level.milliseconds[level.best].value_or(0);
    };
    const auto worst = std::ranges::max_element(figures->levels, {}, lossAt);
    const auto number = static_cast<int>(worst - figures->levels.begin());
    const std::string& better = figures->candidates[worst->best];
    std::string variant =
        subject.with("force", "off").empty() ? subject.with("bfs", "learned") : subject.with("force", "off");
    // The levels' best times are measured, but a learned choice misses some of them.
    const double lost = subject.value(metric::timeLost);
    Gain gain = amdahl(lost / (1 + lost), partRemoved);
    // Only from one source does a level's number mean the same frontier each time.
    if (variant.empty() && subject.value(metric::sources) == 1) {
        variant = subject.with("force", optimization::forcedText({{number, better}}));
        gain = amdahl(lossAt(*worst) / ((1 + lost) * subject.value(metric::bestPathTime)), partRemoved);
    }
    if (variant.empty() || worst->chosen == worst->best) {
        return std::nullopt;
    }
    return Advice{
        .sentence =
            std::format("Level {} runs {}, where {} is faster.", number, figures->candidates[worst->chosen], better),
        .evidence = std::format("That level loses {}, and the search takes {} longer than on the best path.",
                                formatMilliseconds(lossAt(*worst)), subject.run.metrics.text(metric::timeLost)),
        .tab = "Traversal",
        .operatorName = std::format("level {}", number),
        .remedy = "Choose other kernels",
        .variant = variant,
        .gain = gain};
}

} // namespace gnnscope
