#include "engine/graph/generators.h"

#include "engine/graph/karate.h"
#include "engine/graph/typed_graph.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/random.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <utility>

namespace gnnscope {
namespace {

using Values = Generator::Values;
using NodePair = std::pair<NodeId, NodeId>;

void requireSize(double nodes, double edges)
{
    constexpr double bytesWhileBuilding = 32;
    if (nodes > mostNodes || edges > mostEdges) {
        throw InputError(std::format("a graph may have at most {} nodes and {} edges", formatCount(mostNodes),
                                     formatCount(mostEdges)));
    }
    requireMemory("the graph", bytesWhileBuilding * (nodes + edges), "Ask for fewer nodes or a lower degree");
}

/// Draws `degree` edges for each node and mirrors them. Ids are shuffled, so that they give away no locality.
template <class Draw>
Dataset drawGraph(double nodes, double degree, std::uint64_t seed, const Draw& draw)
{
    requireSize(nodes, 2 * nodes * degree);
    EdgeList edges{.nodes = static_cast<NodeId>(nodes)};
    const std::vector<NodeId> ids = Random(seed, "ids").permutation(edges.nodes);
    Random random(seed, "edges");
    for (EdgeIndex left = std::llround(nodes * degree); left > 0; --left) {
        if (const auto [from, to] = draw(random); from != to) {
            edges.add(ids[from], ids[to]);
            edges.add(ids[to], ids[from]);
        }
    }
    return {.graph = withoutRepeats(buildGraph(edges))};
}

Dataset makeRmat(const Values& values, std::uint64_t seed)
{
    const auto scale = static_cast<int>(values.at("scale"));
    return drawGraph(std::exp2(scale), values.at("degree"), seed, [scale](Random& random) {
        // Graph500's shares of the four quadrants: 57%, 19%, 19% and 5%.
        NodePair edge;
        for (int bit = 0; bit < scale; ++bit) {
            const double drawn = random.unit();
            const int quadrant = (drawn >= 0.57 ? 1 : 0) + (drawn >= 0.76 ? 1 : 0) + (drawn >= 0.95 ? 1 : 0);
            edge = {(edge.first * 2) + (quadrant / 2), (edge.second * 2) + (quadrant % 2)};
        }
        return edge;
    });
}

Dataset makeCommunities(const Values& values, std::uint64_t seed)
{
    const auto nodes = static_cast<NodeId>(values.at("nodes"));
    const auto size = static_cast<NodeId>(values.at("size"));
    const double inside = values.at("inside");
    return drawGraph(nodes, values.at("degree"), seed, [=](Random& random) {
        const NodeId from = random.below(nodes);
        const NodeId first = from - (from % size);
        return NodePair(from, random.unit() < inside ? first + random.below(std::min(size, nodes - first))
                                                     : random.below(nodes));
    });
}

/// A contextual stochastic block model with skewed degrees. Before ids are shuffled, node i has the class i % classes.
Dataset makePlanted(const Values& values, std::uint64_t seed)
{
    const auto nodes = static_cast<NodeId>(values.at("nodes"));
    const int classes = std::min(static_cast<int>(values.at("classes")), nodes);
    const auto width = static_cast<int>(values.at("features"));
    const double inside = values.at("inside");
    Dataset dataset = drawGraph(nodes, values.at("degree"), seed, [=](Random& random) {
        const auto likelyEarly = [&](NodeId count) {
            return static_cast<NodeId>(count * std::pow(random.unit(), 2.5));
        };
        const NodeId from = likelyEarly(nodes);
        return NodePair(from, random.unit() < inside ? (likelyEarly(nodes / classes) * classes) + (from % classes)
                                                     : likelyEarly(nodes));
    });
    requireMemory("the features", 4.0 * nodes * width, "Ask for fewer nodes or features");
    Random random(seed, "planted features");
    std::vector<double> centres(static_cast<std::size_t>(classes) * width);
    std::ranges::generate(centres, [&] { return values.at("signal") * random.normal() / std::sqrt(width); });
    dataset.nodeLabels.classes = classes;
    dataset.features.width = width;
    for (const NodeId unshuffled : inverted(Random(seed, "ids").permutation(nodes))) {
        dataset.nodeLabels.values.push_back(unshuffled % classes);
        for (const double centre :
             std::span(centres).subspan(static_cast<std::size_t>(unshuffled % classes) * width, width)) {
            dataset.features.values.push_back(static_cast<float>(centre + random.normal()));
        }
    }
    return dataset;
}

Dataset makeUniform(const Values& values, std::uint64_t seed)
{
    const auto nodes = static_cast<NodeId>(values.at("nodes"));
    return drawGraph(nodes, values.at("degree"), seed, [nodes](Random& random) {
        const NodeId from = random.below(nodes);
        return NodePair(from, random.below(nodes));
    });
}

Dataset makeGrid(const Values& values, std::uint64_t /*seed*/)
{
    const double nodes = values.at("rows") * values.at("columns");
    requireSize(nodes, 4 * nodes);
    const auto columns = static_cast<NodeId>(values.at("columns"));
    EdgeList edges{.nodes = static_cast<NodeId>(nodes)};
    for (NodeId node = 0; node < edges.nodes; ++node) {
        if (node % columns > 0) {
            edges.add(node - 1, node);
        }
        if (node >= columns) {
            edges.add(node - columns, node);
        }
    }
    return {.graph = symmetrised(buildGraph(edges))};
}

/// A lattice that has lost some of its edges, with a few that cut a corner: low degrees and long, winding paths.
Dataset makeRoad(const Values& values, std::uint64_t seed)
{
    const double nodes = values.at("rows") * values.at("columns");
    requireSize(nodes, 4 * nodes);
    const auto columns = static_cast<NodeId>(values.at("columns"));
    EdgeList edges{.nodes = static_cast<NodeId>(nodes)};
    Random random(seed, "roads");
    for (NodeId node = 0; node < edges.nodes; ++node) {
        for (const auto& [back, share] : {std::pair(1, 0.6), std::pair(columns, 0.6), std::pair(columns + 1, 0.05)}) {
            if (random.unit() < share && node >= back && (back == columns || node % columns > 0)) {
                edges.add(node - back, node);
            }
        }
    }
    return {.graph = symmetrised(buildGraph(edges))};
}

/// Messages between people: a few write most, many messages answer a recent one, and they come in bursts.
Dataset makeStream(const Values& values, std::uint64_t seed)
{
    constexpr int recentEvents = 200;
    requireSize(values.at("nodes"), 2 * values.at("events"));
    EdgeList edges{.nodes = static_cast<NodeId>(values.at("nodes"))};
    Random random(seed, "events");
    const auto anyone = [&] { return static_cast<NodeId>(edges.nodes * std::pow(random.unit(), 2)); };
    std::vector<Time> times;
    for (int event = 0; event < values.at("events"); ++event) {
        const bool answers = event > 0 && random.unit() < values.at("answers");
        const int earlier = answers ? event - 1 - random.below(std::min(event, recentEvents)) : 0;
        const NodeId from = answers ? edges.targets[earlier] : anyone();
        const NodeId to = answers ? edges.sources[earlier] : anyone();
        edges.add(from, to != from ? to : (from + 1) % edges.nodes);
        times.push_back({event == 0 ? 0 : times.back().whole + std::llround(std::pow(1000, random.unit()))});
    }
    edges.numberRows();
    return {.graph = buildGraph(edges), .events = {edges.sources, edges.targets, times}};
}

Dataset makeTyped(const Values& values, std::uint64_t seed)
{
    const double edges = values.at("nodes") * values.at("degree");
    requireSize(values.at("nodes"), edges);
    return generateTypedGraph({.nodes = static_cast<NodeId>(values.at("nodes")),
                               .nodeTypes = static_cast<int>(values.at("types")),
                               .relations = static_cast<int>(values.at("relations")),
                               .edges = std::llround(edges),
                               .skew = values.at("skew"),
                               .features = static_cast<int>(values.at("features"))},
                              seed);
}

Values readValues(const Generator& generator, std::string_view text)
{
    Values values;
    for (const GeneratorParameter& parameter : generator.parameters) {
        values[parameter.name] = parameter.usual;
    }
    for (const std::string_view part : split(text, ',')) {
        if (trimmed(part).empty()) {
            continue;
        }
        const Assignment assignment = parseAssignment(part);
        const auto parameter = std::ranges::find(generator.parameters, assignment.name, &GeneratorParameter::name);
        if (parameter == generator.parameters.end()) {
            throw InputError(unknownName("parameter", assignment.name, namesOf(generator.parameters)));
        }
        const double value = parseNumber<double>(assignment.value.value_or("")).value_or(-1);
        const bool inRange = value >= parameter->least && value <= parameter->most;
        if (!inRange || (parameter->whole && value != std::floor(value))) {
            throw InputError(std::format("{} must be a {}number from {:.0f} to {:.0f}", parameter->name,
                                         parameter->whole ? "whole " : "", parameter->least, parameter->most));
        }
        values[parameter->name] = value;
    }
    return values;
}

} // namespace

std::string Generator::example() const
{
    std::string text(name);
    for (const GeneratorParameter& parameter : parameters) {
        text += std::format("{}{}={:g}", text == name ? ':' : ',', parameter.name, parameter.usual);
    }
    return text;
}

std::span<const Generator> generators()
{
    constexpr double anySize = mostNodes;
    static const std::vector<Generator> all{
        {"karate",
         "Zachary's karate club (1977): 34 members and the two clubs that they split into.",
         {},
         [](const Values&, std::uint64_t) { return karateClub(); }},
        {"rmat",
         "Skewed degrees with a few large hubs, as in social networks: 2^scale nodes.",
         {{"scale", 17, 1, 28}, {"degree", 16, 0, anySize, false}},
         makeRmat},
        {"communities",
         "Blocks of nodes, with the share `inside` of edges within a block.",
         {{"nodes", 200'000, 1, anySize},
          {"size", 500, 1, anySize},
          {"degree", 10, 0, anySize, false},
          {"inside", 0.9, 0, 1, false}},
         makeCommunities},
        {"planted",
         "Classes that a model can learn from noisy features, and from the share `inside` of edges that stay within "
         "one.",
         {{"nodes", 5000, 1, anySize},
          {"classes", 5, 2, 1000},
          {"degree", 8, 0, anySize, false},
          {"inside", 0.6, 0, 1, false},
          {"features", 32, 1, 10'000},
          {"signal", 1, 0, 100, false}},
         makePlanted},
        {"uniform",
         "Edges between random nodes, with no locality to find.",
         {{"nodes", 100'000, 1, anySize}, {"degree", 10, 0, anySize, false}},
         makeUniform},
        {"grid",
         "A lattice numbered row by row, which is already a good order.",
         {{"rows", 300, 1, anySize}, {"columns", 300, 1, anySize}},
         makeGrid},
        {"road",
         "A lattice with gaps, like a road network: a search takes many narrow levels.",
         {{"rows", 500, 1, anySize}, {"columns", 500, 1, anySize}},
         makeRoad},
        {"stream",
         "Timed messages, of which the share `answers` reply to a recent one. For temporal models.",
         {{"nodes", 500, 2, anySize}, {"events", 10'000, 1, anySize}, {"answers", 0.6, 0, 1, false}},
         makeStream,
         true},
        {"typed",
         "Several node types and relations, of which a few hold most edges: relation r gets a share of 1/r^skew.",
         {{"nodes", 50'000, 1, anySize},
          {"types", 4, 1, 1000},
          {"relations", 50, 1, mostRelations},
          {"degree", 10, 0, anySize, false},
          {"skew", 1, 0, 8, false},
          {"features", 64, 0, widestRow}},
         makeTyped},
    };
    return all;
}

std::optional<Dataset> generate(std::string_view text, std::uint64_t seed)
{
    const std::string_view name = text.substr(0, text.find(':'));
    const auto generator = std::ranges::find(generators(), lowercase(name), &Generator::name);
    if (generator == generators().end()) {
        return std::nullopt;
    }
    try {
        Dataset dataset =
            generator->make(readValues(*generator, text.substr(std::min(text.size(), name.size() + 1))), seed);
        dataset.title = generator->name;
        dataset.format = generator->parameters.empty() ? "built in" : "generated";
        return dataset;
    } catch (const InputError& error) {
        throw InputError(std::format("{}: {}", text, error.what()));
    }
}

} // namespace gnnscope
