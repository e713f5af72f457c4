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

using Link = std::pair<NodeId, NodeId>;

/// Gives the first share of the items to training, the next to validation and the rest to the test.
void drawSplit(std::vector<int> items, double training, double validation, std::vector<Part>& split)
{
    for (const auto& [part, upTo] : {std::pair(Part::Test, 1.0), std::pair(Part::Validation, training + validation),
                                     std::pair(Part::Training, training)}) {
        items.resize(std::lround(upTo * static_cast<double>(split.size() - std::ranges::count(split, Part::None))));
        std::ranges::for_each(items, [&](int item) { split[item] = part; });
    }
}

void seedSplit(Labels& labels, std::uint64_t seed)
{
    const auto count = static_cast<int>(labels.classes > 0 ? std::ssize(labels.values) : labels.targets.rowCount());
    std::vector<int> labelled = Random(seed, "split").permutation(count);
    std::erase_if(labelled, [&](int item) { return labels.classes > 0 && labels.values[item] == noLabel; });
    labels.split.assign(count, Part::None);
    std::ranges::for_each(labelled, [&](int item) { labels.split[item] = Part::Test; });
    drawSplit(labelled, 0.6, 0.2, labels.split);
}

bool hasEdge(const Graph& graph, NodeId first, NodeId second)
{
    return std::ranges::binary_search(graph.sourcesOf(first), second) ||
           std::ranges::binary_search(graph.sourcesOf(second), first);
}

/// Each pair of different nodes that an edge joins, once, with the earliest part that the data gives it.
std::vector<std::pair<Link, Part>> linksOf(const Dataset& dataset)
{
    const EdgeList edges = edgesOf(dataset.graph);
    std::vector<std::pair<Link, Part>> links;
    for (EdgeIndex edge = 0; edge < edges.count(); ++edge) {
        const Part part =
            dataset.edgeLabels.split.empty() ? Part::Training : dataset.edgeLabels.split[edges.rows[edge]];
        if (edges.sources[edge] != edges.targets[edge] && part != Part::None) {
            links.emplace_back(std::minmax(edges.sources[edge], edges.targets[edge]), part);
        }
    }
    for (const Part part : {Part::Validation, Part::Test}) {
        const EdgeList& apart = dataset.heldOutLinks.at(part == Part::Test ? 1 : 0);
        for (EdgeIndex edge = 0; edge < apart.count(); ++edge) {
            links.emplace_back(std::minmax(apart.sources[edge], apart.targets[edge]), part);
        }
    }
    std::ranges::sort(links);
    links.erase(std::ranges::unique(links, {}, &std::pair<Link, Part>::first).begin(), links.end());
    return links;
}

Graph without(const Graph& graph, const std::vector<Link>& heldOut)
{
    const EdgeList edges = edgesOf(graph);
    EdgeList kept{.nodes = edges.nodes};
    for (EdgeIndex edge = 0; edge < edges.count(); ++edge) {
        if (!std::ranges::binary_search(heldOut, Link(std::minmax(edges.sources[edge], edges.targets[edge])))) {
            kept.add(edges.sources[edge], edges.targets[edge]);
            kept.weights.resize(edges.weights.empty() ? 0 : kept.count(), graph.weight(edge));
            kept.rows.resize(edges.rows.empty() ? 0 : kept.count(), graph.row(edge));
        }
    }
    return buildGraph(kept);
}

} // namespace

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

Objective linkObjective(Dataset& dataset, std::uint64_t seed)
{
    Objective objective{.kind = Objective::Kind::Links, .width = outputWidthFor(dataset, Level::Links)};
    const std::vector<std::pair<Link, Part>> links = linksOf(dataset);
    std::vector<Part> split;
    std::ranges::transform(links, std::back_inserter(split), &std::pair<Link, Part>::second);
    if (dataset.edgeLabels.split.empty() && dataset.heldOutLinks.back().count() == 0) {
        drawSplit(Random(seed, "link split").permutation(static_cast<int>(links.size())), 0.85, 0.05, split);
        objective.assumptions.emplace_back(
            "The links have no split, so a seeded one gives 5% to validation and 10% to the test.");
    }
    std::vector<Link> heldOut;
    const std::array parts{&objective.trainingPairs, &objective.validationPairs, &objective.testPairs};
    for (std::size_t index = 0; index < links.size(); ++index) {
        Pairs& pairs = *parts.at(static_cast<std::size_t>(split[index]) - 1);
        pairs.firsts.push_back(links[index].first.first);
        pairs.seconds.push_back(links[index].first.second);
        pairs.linked.push_back(1);
        if (split[index] != Part::Training) {
            heldOut.push_back(links[index].first);
        }
    }
    redrawUnlinked(objective.validationPairs, dataset.graph, Random(seed, "validation pairs").next());
    redrawUnlinked(objective.testPairs, dataset.graph, Random(seed, "test pairs").next());
    dataset.graph = without(dataset.graph, heldOut);
    // Training must not learn of the held-out links, not even by avoiding them.
    redrawUnlinked(objective.trainingPairs, dataset.graph, seed);
    objective.assumptions.push_back(
        std::format("The model sees the graph without its {} for validation and the test, which leaves {}.",
                    formatCount(std::ssize(heldOut), "link"), formatCount(dataset.graph.edgeCount(), "edge")));
    return objective;
}

void redrawUnlinked(Pairs& pairs, const Graph& graph, std::uint64_t seed)
{
    constexpr int mostTries = 1000;
    const auto linked = static_cast<std::size_t>(std::ranges::count(pairs.linked, 1.0F));
    pairs.firsts.resize(2 * linked);
    pairs.seconds.resize(2 * linked);
    pairs.linked.resize(2 * linked, 0);
    Random random(seed, "unlinked pairs");
    for (std::size_t index = linked; index < 2 * linked; ++index) {
        NodeId& first = pairs.firsts[index] = 0;
        NodeId& second = pairs.seconds[index] = 0;
        for (int tries = 0; first == second || hasEdge(graph, first, second); ++tries) {
            if (tries == mostTries) {
                throw InputError("nearly every pair of nodes is linked, so there are no links to predict");
            }
            first = random.below(graph.nodeCount());
            second = random.below(graph.nodeCount());
        }
    }
}

} // namespace gnnscope
