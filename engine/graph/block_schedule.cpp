#include "engine/graph/tiles.h"

#include <algorithm>
#include <numeric>
#include <queue>

namespace gnnscope {

namespace {

struct LoadedPart {
    PanelPart part;
    std::int64_t steps = stripsInPanel;
};

std::int64_t stepsOfPanel(const std::vector<std::uint8_t>& ofGroups)
{
    return std::reduce(ofGroups.begin(), ofGroups.end(), std::int64_t{stripsInPanel});
}

/// A part of a panel above `mostSteps` ends once it has half as many, so that the parts can be dealt evenly.
std::vector<LoadedPart> cutPanels(std::span<const std::vector<std::uint8_t>> groupSteps, std::int64_t mostSteps,
                                  std::vector<SplitPanel>& split)
{
    std::vector<LoadedPart> parts;
    std::int32_t group = 0;
    std::int32_t partials = 0;
    for (std::int32_t panel = 0; panel < std::ssize(groupSteps); ++panel) {
        const bool splits = stepsOfPanel(groupSteps[panel]) > mostSteps;
        const std::int32_t firstPartial = partials;
        parts.push_back({{panel, group, group, splits ? partials++ : PanelPart::whole}});
        for (const int steps : groupSteps[panel]) {
            if (splits && parts.back().steps >= mostSteps / 2) {
                parts.push_back({{panel, group, group, partials++}});
            }
            parts.back().part.endGroup = ++group;
            parts.back().steps += steps;
        }
        if (splits) {
            split.push_back({panel, firstPartial, partials});
        }
    }
    return parts;
}

} // namespace

BlockSchedule scheduleBlocks(std::span<const std::vector<std::uint8_t>> groupSteps, int workers, bool balanced)
{
    // A shorter panel would lose more by storing and merging its partial sums than it gains.
    constexpr std::int64_t fewestToSplit = 48;
    const std::int64_t mean =
        std::transform_reduce(groupSteps.begin(), groupSteps.end(), std::int64_t{0}, std::plus(), stepsOfPanel) /
        workers;
    BlockSchedule schedule{.loads = std::vector<std::int64_t>(workers)};
    std::vector<LoadedPart> parts =
        cutPanels(groupSteps, balanced ? std::max(mean, fewestToSplit) : INT64_MAX, schedule.splitPanels);
    if (balanced) {
        std::ranges::stable_sort(parts, std::greater(), &LoadedPart::steps);
    }

    using Worker = std::pair<std::int64_t, int>;
    std::priority_queue<Worker, std::vector<Worker>, std::greater<>> leastLoaded;
    for (int worker = 0; worker < workers; ++worker) {
        leastLoaded.emplace(0, worker);
    }
    std::vector<std::vector<PanelPart>> blocks(balanced ? std::min<std::size_t>(workers, parts.size()) : parts.size());
    for (const auto& [part, steps] : parts) {
        const int worker = leastLoaded.top().second;
        leastLoaded.pop();
        leastLoaded.emplace(schedule.loads[worker] += steps, worker);
        blocks[balanced ? worker : part.panel].push_back(part);
    }
    for (const std::vector<PanelPart>& block : blocks) {
        schedule.parts.insert(schedule.parts.end(), block.begin(), block.end());
        schedule.starts.push_back(static_cast<std::int32_t>(schedule.parts.size()));
    }
    return schedule;
}

} // namespace gnnscope
