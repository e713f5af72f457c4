#include "app/findings/rules.h"

#include <algorithm>
#include <format>
#include <optional>

namespace gnnscope {

std::optional<Advice> rule::tinyRelations(const Subject& subject)
{
    // Below this many edges, a relation's kernels take longer to start than to run.
    constexpr std::int64_t tinyEdges = 2000;
    constexpr std::int64_t many = 8;
    const std::vector<RelationFigures>& relations = subject.run.relations;
    const std::int64_t tiny =
        std::ranges::count_if(relations, [](const RelationFigures& each) { return each.edges < tinyEdges; });
    if (tiny < many || 2 * tiny < std::ssize(relations) || !subject.variant) {
        return std::nullopt;
    }
    const std::string variant = subject.onCpuLibrary() ? "cpu" : subject.with("group-relations");
    if (variant.empty()) {
        return std::nullopt;
    }
    return Advice{.sentence = "The graph has many tiny relations, and this variant starts its kernels once for each.",
                  .evidence =
                      std::format("{} of the {} have fewer than {}.", formatCount(tiny),
                                  formatCount(std::ssize(relations), "relation"), formatCount(tinyEdges, "edge")),
                  .tab = "Graph",
                  .remedy = "Run one grouped kernel for all relations",
                  .variant = variant};
}

} // namespace gnnscope
