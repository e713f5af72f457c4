#include "engine/plan/objective.h"

#include "engine/ir/model.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/random.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>

namespace gnnscope {
namespace {

void seedSplit(Labels& labels, std::uint64_t seed)
{
    const auto count = static_cast<int>(labels.classes > 0 ? std::ssize(labels.values) : labels.targets.rowCount());
    std::vector<int> labelled = Random(seed, "split").permutation(count);
    std::erase_if(labelled, [&](int item) { return labels.classes > 0 && labels.values[item] == noLabel; });
    labels.split.assign(count, Part::None);
    std::ranges::for_each(labelled, [&](int item) { labels.split[item] = Part::Test; });
    drawSplit(labelled, 0.6, 0.2, labels.split);
}

} // namespace

void drawSplit(std::vector<int> items, double training, double validation, std::vector<Part>& split)
{
    for (const auto& [part, upTo] : {std::pair(Part::Test, 1.0), std::pair(Part::Validation, training + validation),
                                     std::pair(Part::Training, training)}) {
        items.resize(std::lround(upTo * static_cast<double>(split.size() - std::ranges::count(split, Part::None))));
        std::ranges::for_each(items, [&](int item) { split[item] = part; });
    }
}

std::vector<NodeId> Objective::trainingRows() const
{
    const auto isKnown = [](float target) { return !std::isnan(target); };
    const std::int64_t count = kind == Kind::Classes ? std::ssize(trainingClasses) : trainingTargets.rowCount();
    std::vector<NodeId> rows;
    for (NodeId row = 0; row < count; ++row) {
        if (kind == Kind::Classes ? trainingClasses[row] != noLabel
                                  : std::ranges::any_of(trainingTargets.row(row), isKnown)) {
            rows.push_back(row);
        }
    }
    return rows;
}

Objective Objective::ofRows(std::span<const NodeId> rows, NodeId count) const
{
    Objective part{
        .kind = kind, .ofGraphs = ofGraphs, .width = width, .trainingTargets = {.width = trainingTargets.width}};
    for (const NodeId row : rows) {
        if (kind == Kind::Classes) {
            part.trainingClasses.push_back(trainingClasses[row]);
        }
        std::ranges::copy(trainingTargets.row(row), std::back_inserter(part.trainingTargets.values));
    }
    part.trainingClasses.resize(kind == Kind::Classes ? count : 0, noLabel);
    part.trainingTargets.values.resize(static_cast<std::size_t>(count) * trainingTargets.width, NAN);
    return part;
}

std::int64_t Objective::trainingCount() const
{
    return std::ssize(trainingPairs.linked) +
           std::ranges::count_if(trainingClasses, [](int label) { return label != noLabel; }) +
           std::ranges::count_if(trainingTargets.values, [](float target) { return !std::isnan(target); });
}

Level levelFor(const Dataset& dataset, std::string_view name)
{
    if (!name.empty() && !isOneOf(name, "nodes graphs links")) {
        throw InputError("--predict: " + unknownName("choice", name, {"nodes", "graphs", "links"}));
    }
    if (name == "graphs" && dataset.graphLabels.empty()) {
        throw InputError(std::format("{} has no labels for whole graphs", dataset.title));
    }
    if (name == "links") {
        return Level::Links;
    }
    return name == "nodes" || dataset.graphLabels.empty() ? Level::Nodes : Level::Graphs;
}

int outputWidthFor(const Dataset& dataset, Level level)
{
    const Labels& labels = level == Level::Graphs ? dataset.graphLabels : dataset.nodeLabels;
    return level == Level::Links ? embeddingWidth : labels.classes + labels.targets.width;
}

Objective labelObjective(const Dataset& dataset, Level level, std::uint64_t seed)
{
    Objective objective{.ofGraphs = level == Level::Graphs,
                        .width = outputWidthFor(dataset, level),
                        .labels = level == Level::Graphs ? dataset.graphLabels : dataset.nodeLabels};
    Labels& labels = objective.labels;
    if (labels.split.empty()) {
        seedSplit(labels, seed);
        objective.assumptions.push_back(std::format(
            "The {} have no split, so a seeded one gives 60% to training, 20% to validation and 20% to the test.",
            objective.ofGraphs ? "graphs" : "nodes"));
    }
    for (std::size_t item = 0; item < labels.values.size(); ++item) {
        objective.trainingClasses.push_back(labels.split[item] == Part::Training ? labels.values[item] : noLabel);
    }
    if (labels.classes == 0) {
        const auto isFlag = [](float target) { return target == 0 || target == 1 || std::isnan(target); };
        objective.kind =
            std::ranges::all_of(labels.targets.values, isFlag) ? Objective::Kind::Flags : Objective::Kind::Numbers;
        objective.trainingTargets = labels.targets;
        for (std::size_t index = 0; index < labels.targets.values.size(); ++index) {
            if (labels.split[index / labels.targets.width] != Part::Training) {
                objective.trainingTargets.values[index] = NAN;
            }
        }
    }
    return objective;
}

} // namespace gnnscope
