#include "engine/graph/tiles.h"

#include <algorithm>
#include <numeric>
#include <queue>

namespace gnnscope {

BlockSchedule scheduleBlocks(std::span<const std::int64_t> panelSteps, int width, int workers, bool balanced)
{
    // Each part reads its panel's masks and weights again, and 16 columns are one cache line of a row.
    constexpr int narrowestPart = 16;
    const auto eights = [](int columns) { return (columns + groupColumns - 1) / groupColumns; };
    const auto stepsOf = [&](const PanelPart& part) { return panelSteps[part.panel] * eights(part.columns); };
    const std::int64_t mean = std::reduce(panelSteps.begin(), panelSteps.end()) * eights(width) / workers;

    std::vector<PanelPart> parts;
    for (std::int32_t panel = 0; panel < std::ssize(panelSteps); ++panel) {
        int columns = width;
        while (balanced && columns > narrowestPart && stepsOf({panel, 0, columns}) > mean) {
            columns = (columns + (2 * narrowestPart) - 1) / (2 * narrowestPart) * narrowestPart;
        }
        for (int first = 0; first < width; first += columns) {
            parts.push_back({panel, first, std::min(columns, width - first)});
        }
    }
    if (balanced) {
        std::ranges::stable_sort(parts, std::greater(), stepsOf);
    }

    BlockSchedule schedule{.loads = std::vector<std::int64_t>(workers)};
    using Worker = std::pair<std::int64_t, int>;
    std::priority_queue<Worker, std::vector<Worker>, std::greater<>> leastLoaded;
    for (int worker = 0; worker < workers; ++worker) {
        leastLoaded.emplace(0, worker);
    }
    std::vector<std::vector<PanelPart>> blocks(balanced ? std::min<std::size_t>(workers, parts.size()) : parts.size());
    for (const PanelPart& part : parts) {
        const int worker = leastLoaded.top().second;
        leastLoaded.pop();
        leastLoaded.emplace(schedule.loads[worker] += stepsOf(part), worker);
        blocks[balanced ? worker : part.panel].push_back(part);
    }
    for (const std::vector<PanelPart>& block : blocks) {
        schedule.parts.insert(schedule.parts.end(), block.begin(), block.end());
        schedule.starts.push_back(static_cast<std::int32_t>(schedule.parts.size()));
    }
    return schedule;
}

} // namespace gnnscope
