#include "engine/plan/regions.h"

#include <algorithm>
#include <span>

namespace gnnscope {

void addRegion(Plan& plan, const Region& region)
{
    const std::span<Step> all(plan.steps);
    const std::span<Step> own = all.subspan(region.first - 1, region.last - region.first + 1);
    std::vector<int> readLater = plan.written;
    readLater.push_back(static_cast<int>(all.size()));
    for (const Step& later : all.subspan(region.last)) {
        std::ranges::copy(later.reads(), std::back_inserter(readLater));
    }
    // It is named after an aggregation if it has one, and else after a product, since those take most of the time.
    const auto rank = [](const Step& step) {
        return step.kind == OperatorKind::Aggregate && !isEdges(step.domain)
                   ? 2
                   : (step.kind == OperatorKind::Transform ? 1 : 0);
    };
    const int named = std::ranges::max_element(own, {}, rank)->operators.front();
    for (int value = region.first; value <= region.last; ++value) {
        Step& step = all[value - 1];
        step.region = static_cast<int>(plan.regions.size());
        step.timedAs = named;
        step.inEdgeLoop = region.followsEdges;
        step.transient = std::ranges::count(readLater, value) == 0;
    }
    plan.regions.push_back(region);
}

} // namespace gnnscope
