#include "engine/plan/links.h"

#include "engine/plan/typed_data.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <format>

namespace gnnscope {
namespace {

struct PlainLink {
    std::pair<NodeId, NodeId> ends; ///< the smaller first
    Part part = Part::Training;
    Time time;

    auto operator<=>(const PlainLink&) const = default;
};

/// Each pair of different nodes that an edge joins, once, with the earliest part and time that the data gives it.
std::vector<PlainLink> plainLinksOf(const Dataset& dataset)
{
    const EdgeList edges = edgesOf(dataset.graph);
    const std::vector<Time>& times = dataset.edgeTimes();
    std::vector<PlainLink> links;
    for (EdgeIndex edge = 0; edge < edges.count(); ++edge) {
        const Part part =
            dataset.edgeLabels.split.empty() ? Part::Training : dataset.edgeLabels.split[edges.rows[edge]];
        if (edges.sources[edge] != edges.targets[edge] && part != Part::None) {
            links.push_back({std::minmax(edges.sources[edge], edges.targets[edge]), part,
                             times.empty() ? Time() : times[edges.rows[edge]]});
        }
    }
    for (const Part part : {Part::Validation, Part::Test}) {
        const EdgeList& apart = dataset.heldOutLinks.at(part == Part::Test ? 1 : 0);
        for (EdgeIndex edge = 0; edge < apart.count(); ++edge) {
            links.push_back({std::minmax(apart.sources[edge], apart.targets[edge]), part});
        }
    }
    std::ranges::sort(links);
    links.erase(std::ranges::unique(links, {}, &PlainLink::ends).begin(), links.end());
    return links;
}

void drawAnyUnlinked(Pairs& pairs, const Graph& graph, int forEachLink, Random& random)
{
    constexpr int mostTries = 1000;
    const std::int64_t links = pairs.linkedCount();
    pairs.keepFirst(links);
    for (std::int64_t pair = 0; pair < links * forEachLink; ++pair) {
        pairs.append(pairs, pair % links);
        pairs.linked.back() = 0;
        NodeId& first = pairs.firsts.back() = 0;
        NodeId& second = pairs.seconds.back() = 0;
        for (int tries = 0; first == second || areNeighbours(graph, first, second); ++tries) {
            if (tries == mostTries) {
                throw InputError("nearly every pair of nodes is linked, so there are no links to predict");
            }
            first = random.below(graph.nodeCount());
            second = random.below(graph.nodeCount());
        }
    }
}

} // namespace

LinkTask linkTaskFor(const Dataset& dataset, const Workload& workload)
{
    constexpr int mostNegatives = 1000;
    const std::vector<std::string> names{"dot", "distmult", "mlp"};
    const bool triples = holdsTriples(dataset) && !dataset.types.empty();
    const auto name = std::ranges::find(names, workload.decoder.empty() ? names[triples ? 1 : 0] : workload.decoder);
    if (name == names.end()) {
        throw InputError("--decoder: " + unknownName("decoder", workload.decoder, names));
    }
    if (workload.negatives < 1 || workload.negatives > mostNegatives) {
        throw InputError(std::format("--negatives must be from 1 to {}", formatCount(mostNegatives)));
    }
    const double pairs = static_cast<double>(dataset.graph.edgeCount()) * (1 + workload.negatives);
    if (workload.task == "train" && pairs > mostEdges) {
        throw InputError(
            std::format("a step would score more than {} pairs. Ask for fewer --negatives, or use --task minibatch",
                        formatCount(mostEdges)));
    }
    constexpr double bytesOfPair = 80;
    requireMemory("the links and their negatives", workload.task == "train" ? pairs * bytesOfPair : 0,
                  "Ask for fewer --negatives, or use --task minibatch");
    return {.decoder = static_cast<Decoder>(name - names.begin()),
            .negatives = {workload.negatives, triples},
            .ofTriples = triples,
            .symmetric = {true}};
}

Objective linkObjective(Dataset& dataset, std::uint64_t seed, const LinkTask& task)
{
    Objective objective{.kind = Objective::Kind::Links, .width = outputWidthFor(dataset, Level::Links), .links = task};
    const std::vector<PlainLink> links = plainLinksOf(dataset);
    std::vector<Part> split;
    std::ranges::transform(links, std::back_inserter(split), &PlainLink::part);
    if (dataset.edgeLabels.split.empty() && dataset.heldOutLinks.back().count() == 0) {
        drawSplit(Random(seed, "link split").permutation(static_cast<int>(links.size())), 0.85, 0.05, split);
        objective.assumptions.emplace_back(
            "The links have no split, so a seeded one gives 5% to validation and 10% to the test.");
    }
    std::vector<std::pair<NodeId, NodeId>> heldOut;
    const std::array parts{&objective.trainingPairs, &objective.validationPairs, &objective.testPairs};
    for (std::size_t index = 0; index < links.size(); ++index) {
        Pairs& pairs = *parts.at(static_cast<std::size_t>(split[index]) - 1);
        pairs.firsts.push_back(links[index].ends.first);
        pairs.seconds.push_back(links[index].ends.second);
        pairs.linked.push_back(1);
        pairs.times.resize(dataset.edgeTimes().empty() ? 0 : pairs.count(), links[index].time);
        if (split[index] != Part::Training) {
            heldOut.push_back(links[index].ends);
        }
    }
    redrawUnlinked(objective.validationPairs, dataset, {}, Random(seed, "validation pairs").next());
    redrawUnlinked(objective.testPairs, dataset, {}, Random(seed, "test pairs").next());

    const EdgeList edges = edgesOf(dataset.graph);
    std::vector<bool> dropped(edges.count());
    for (EdgeIndex edge = 0; edge < edges.count(); ++edge) {
        dropped[edge] = std::ranges::binary_search(
            heldOut, std::pair<NodeId, NodeId>(std::minmax(edges.sources[edge], edges.targets[edge])));
    }
    dataset.graph = withoutEdges(dataset.graph, dropped);
    objective.assumptions.push_back(
        std::format("The model sees the graph without its {} for validation and the test, which leaves {}.",
                    formatCount(std::ssize(heldOut), "link"), formatCount(dataset.graph.edgeCount(), "edge")));
    return objective;
}

void redrawUnlinked(Pairs& pairs, const Dataset& dataset, const NegativeDraws& draws, std::uint64_t seed)
{
    Random random(seed, "unlinked pairs");
    if (pairs.relations.empty()) {
        drawAnyUnlinked(pairs, dataset.graph, draws.forEachLink, random);
    } else {
        corruptLinks(pairs, dataset, draws, random);
    }
}

void addDecoder(LinkTask& task, Model& model)
{
    using Role = ParameterShape::Role;
    const int width = model.operators.back().width;
    const auto add = [&](const std::string& key, Role role, int rows, int columns) {
        model.parameters.push_back({.name = "the decoder's " + key,
                                    .rows = rows,
                                    .columns = columns,
                                    .role = role,
                                    .key = "link_decoder." + key,
                                    .savedShape = role == Role::Bias ? std::vector<std::int64_t>{columns}
                                                                     : std::vector<std::int64_t>{rows, columns}});
        ++task.parameters;
    };
    if (task.decoder == Decoder::DistMult) {
        add("relations", Role::Matrix, static_cast<int>(task.symmetric.size()), width);
    } else if (task.decoder == Decoder::Mlp) {
        add("first", Role::Matrix, width, width);
        add("second", Role::Matrix, width, width);
        add("hidden_bias", Role::Bias, 1, width);
        add("score", Role::Matrix, width, 1);
        add("score_bias", Role::Bias, 1, 1);
    }
}

Graph withoutEdges(const Graph& graph, const std::vector<bool>& dropped)
{
    Graph kept;
    for (NodeId target = 0; target < graph.nodeCount(); ++target) {
        for (EdgeIndex edge = graph.offsets[target]; edge < graph.offsets[target + 1]; ++edge) {
            if (!dropped[edge]) {
                kept.sources.push_back(graph.sources[edge]);
                kept.weights.resize(graph.weights.empty() ? 0 : kept.sources.size(), graph.weight(edge));
                kept.rows.resize(graph.rows.empty() ? 0 : kept.sources.size(), graph.row(edge));
            }
        }
        kept.offsets.push_back(std::ssize(kept.sources));
    }
    return kept;
}

} // namespace gnnscope
