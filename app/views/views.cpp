#include "app/views/views.h"

#include "support/text.h"

#include <algorithm>
#include <array>

namespace gnnscope {

std::span<const Placement> allPlacements()
{
    static constexpr auto all = std::to_array<Placement>({
        {"Compare", 0, view::timeByOperator, 3},
        {"Compare", 0, view::speedups, 2},
        {"Compare", 1, view::operatorTable},
        {"Timeline", 0, view::timeline},
        {"Cache", 0, view::hitRates},
        {"Cache", 0, view::missCurve},
        {"Cache", 1, view::cacheTable},
        {"Graph", 0, view::adjacency},
        {"Graph", 1, view::degrees, 3},
        {"Graph", 1, view::graphFacts, 2},
        {"Metrics", 0, view::metrics},
    });
    return all;
}

const OperatorRecord* findOperator(const Run& run, std::string_view name)
{
    const auto found = std::ranges::find(run.operators, name, &OperatorRecord::name);
    return found != run.operators.end() ? &*found : nullptr;
}

std::vector<std::string> operatorNames(const Comparison& comparison)
{
    // All runs that got as far as having operators have the same ones.
    return namesOf(
        std::ranges::max_element(comparison.runs, {}, [](const Run& run) { return run.operators.size(); })->operators);
}

} // namespace gnnscope
