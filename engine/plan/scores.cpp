#include "engine/plan/scores.h"

#include "engine/graph/summary.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace gnnscope {
namespace {

/// A score and its target.
using Cases = std::vector<std::pair<float, float>>;

/// One list for each column of the targets. A class's case is the best-scored class, and the true one.
std::vector<Cases> casesOf(const Objective& objective, const FloatTable& output, Part part, bool marginOfTwo)
{
    const Labels& labels = objective.labels;
    std::vector<Cases> columns(std::max(1, labels.targets.width));
    for (std::int64_t item = 0; item < output.rowCount() && !labels.seeded; ++item) {
        const std::span<const float> row = output.row(item);
        if (labels.split[item] != part) {
            continue;
        }
        if (labels.classes > 0 && labels.values[item] != noLabel) {
            columns[0].emplace_back(marginOfTwo ? row[1] - row[0]
                                                : static_cast<float>(std::ranges::max_element(row) - row.begin()),
                                    labels.values[item]);
        }
        for (int column = 0; column < labels.targets.width; ++column) {
            if (const float target = labels.targets.row(item)[column]; !std::isnan(target)) {
                columns[column].emplace_back(row[column], target);
            }
        }
    }
    return columns;
}

std::optional<double> areaOf(Cases cases)
{
    if (std::ranges::any_of(cases, [](const auto& each) { return std::isnan(each.first); })) {
        return std::nullopt;
    }
    std::ranges::sort(cases);
    double wins = 0;
    double falseBelow = 0;
    for (auto tied = cases.begin(); tied != cases.end();) {
        const auto end = std::find_if(tied, cases.end(), [&](const auto& each) { return each.first != tied->first; });
        const auto falseHere =
            static_cast<double>(std::count_if(tied, end, [](const auto& each) { return each.second == 0; }));
        wins += (static_cast<double>(end - std::exchange(tied, end)) - falseHere) * (falseBelow + (falseHere / 2));
        falseBelow += falseHere;
    }
    const double contests = falseBelow * (static_cast<double>(cases.size()) - falseBelow);
    return contests > 0 ? std::optional(wins / contests) : std::nullopt;
}

} // namespace

std::optional<double> scoreOf(const Objective& objective, const FloatTable& output, Part part)
{
    double sum = 0;
    double count = 0;
    for (const Cases& cases : casesOf(objective, output, part, false)) {
        for (const auto& [score, target] : cases) {
            const bool right =
                objective.kind == Objective::Kind::Classes ? score == target : (score > 0) == (target > 0);
            sum += objective.kind == Objective::Kind::Numbers ? std::abs(score - target) : static_cast<float>(right);
            ++count;
        }
    }
    return count > 0 && std::isfinite(sum) ? std::optional(sum / count) : std::nullopt;
}

std::vector<std::optional<double>> accuracyByBand(const Objective& objective, const FloatTable& output,
                                                  const Graph& graph)
{
    const Labels& labels = objective.labels;
    if (objective.kind != Objective::Kind::Classes || objective.ofGraphs || labels.seeded) {
        return {};
    }
    std::vector<std::pair<double, double>> rightAndAll;
    for (NodeId node = 0; node < graph.nodeCount(); ++node) {
        if (labels.split[node] == Part::Test && labels.values[node] != noLabel) {
            const std::size_t band = bandOf(graph.inDegree(node));
            const std::span<const float> row = output.row(node);
            rightAndAll.resize(std::max(rightAndAll.size(), band + 1));
            rightAndAll[band].first += std::ranges::max_element(row) - row.begin() == labels.values[node] ? 1 : 0;
            ++rightAndAll[band].second;
        }
    }
    std::vector<std::optional<double>> accuracies;
    accuracies.reserve(rightAndAll.size());
    for (const auto& [right, all] : rightAndAll) {
        accuracies.push_back(all > 0 ? std::optional(right / all) : std::nullopt);
    }
    return accuracies;
}

std::optional<double> areaUnderCurve(const Objective& objective, const FloatTable& output, Part part)
{
    if (objective.kind == Objective::Kind::Numbers ||
        (objective.kind == Objective::Kind::Classes && objective.width != 2)) {
        return std::nullopt;
    }
    double sum = 0;
    double count = 0;
    for (const Cases& cases : casesOf(objective, output, part, true)) {
        const std::optional<double> area = areaOf(cases);
        sum += area.value_or(0);
        count += area ? 1 : 0;
    }
    return count > 0 ? std::optional(sum / count) : std::nullopt;
}

LinkScores scoreLinks(const Stream& stream, const std::vector<float>& scores, Part part)
{
    const auto [first, end] = stream.rangeOf(part);
    Cases cases;
    double right = 0;
    for (std::int64_t link = 2 * std::int64_t{first}; link < 2 * std::int64_t{end}; ++link) {
        cases.emplace_back(scores[link], link % 2 == 0 ? 1 : 0);
        right += (scores[link] > 0) == (link % 2 == 0) ? 1 : 0;
    }
    const std::optional<double> auc = areaOf(cases);
    if (!auc) {
        return {};
    }
    // Equal scores share the precision at the end of their tie, as in scikit-learn.
    std::ranges::sort(cases, std::greater());
    double found = 0;
    double tied = 0;
    double sum = 0;
    for (std::size_t place = 0; place < cases.size(); ++place) {
        found += cases[place].second;
        tied += cases[place].second;
        if (place + 1 == cases.size() || cases[place + 1].first != cases[place].first) {
            sum += std::exchange(tied, 0) * found / static_cast<double>(place + 1);
        }
    }
    return {sum / found, auc, right / static_cast<double>(cases.size())};
}

std::optional<double> accuracyOfSigns(std::span<const float> scores, std::span<const float> linked)
{
    double right = 0;
    for (std::size_t pair = 0; pair < scores.size(); ++pair) {
        right += (scores[pair] > 0) == (linked[pair] > 0) ? 1 : 0;
    }
    return scores.empty() ? std::nullopt : std::optional(right / static_cast<double>(scores.size()));
}

std::optional<double> areaUnderCurve(std::span<const float> scores, std::span<const float> linked)
{
    Cases cases;
    for (std::size_t pair = 0; pair < scores.size(); ++pair) {
        cases.emplace_back(scores[pair], linked[pair]);
    }
    return areaOf(std::move(cases));
}

} // namespace gnnscope
