#include "engine/reference/checked_rows.h"

#include "support/random.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace gnnscope {
namespace {

/// In the variant's own numbering.
std::set<std::int64_t> rowsAtCuts(std::int64_t count, int threads, const Evidence& evidence)
{
    constexpr std::size_t mostCuts = 256;
    std::vector<std::int64_t> cuts;
    if (const auto own = evidence.taskCuts.find(count); own != evidence.taskCuts.end()) {
        cuts.assign(own->second.begin(), own->second.end());
    }
    // A library gives each thread an equal share.
    for (int thread = 1; thread < threads; ++thread) {
        cuts.push_back(std::min(count, (count + threads - 1) / threads * thread));
    }
    std::set<std::int64_t> rows{0, count - 1};
    for (std::size_t index = 0; index < cuts.size(); index += 1 + (cuts.size() / mostCuts)) {
        rows.insert({std::max<std::int64_t>(cuts[index] - 1, 0), std::min(cuts[index], count - 1)});
    }
    return rows;
}

} // namespace

std::vector<std::int64_t> checkedRows(const Problem& problem, Domain domain, const Evidence& evidence)
{
    const std::int64_t count = problem.rowsIn(domain);
    if (count == 0) {
        return {};
    }
    std::set<std::int64_t> rows{0, count - 1};
    const std::set<std::int64_t> atCuts = rowsAtCuts(count, problem.threads, evidence);
    const std::vector<NodeId>& positions = evidence.positions.at(static_cast<std::size_t>(domain));
    if (positions.empty()) {
        rows.insert(atCuts.begin(), atCuts.end());
    }
    for (std::int64_t row = 0; row < std::ssize(positions); ++row) {
        if (atCuts.contains(positions[row])) {
            rows.insert(row);
        }
    }
    if (const Graph& graph = problem.dataset->graph; domain == Domain::Nodes) {
        rows.insert(std::ranges::max(std::views::iota(0, graph.nodeCount()), {},
                                     [&](NodeId node) { return graph.inDegree(node); }));
    }
    Random random(problem.seed, "checked rows");
    for (int drawn = 0; drawn < seededCheckedRows; ++drawn) {
        rows.insert(random.below(static_cast<int>(count)));
    }
    return {rows.begin(), rows.end()};
}

std::vector<std::int64_t> rowsWherePassesDiffer(const Problem& problem, const Evidence& evidence)
{
    constexpr std::size_t mostRows = 16;
    if (!evidence.timed) {
        return {};
    }
    const Operator& output = problem.model.operators.back();
    std::set<std::pair<double, std::int64_t>> farthest;
    for (std::int64_t row = 0; row < problem.rowsIn(output.domain); ++row) {
        const float* watched = evidence.rowIn(evidence.values.back(), output, row);
        const float* timed = evidence.rowIn(evidence.timed->output.data(), output, row);
        double apart = 0;
        for (int column = 0; column < output.width; ++column) {
            apart += std::abs(watched[column] - timed[column]);
        }
        if (apart != 0) {
            farthest.emplace(std::isnan(apart) ? HUGE_VAL : apart, row);
        }
        if (farthest.size() > mostRows) {
            farthest.erase(farthest.begin());
        }
    }
    const auto rows = farthest | std::views::values;
    return {rows.begin(), rows.end()};
}

} // namespace gnnscope
