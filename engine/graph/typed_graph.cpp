#include "engine/graph/typed_graph.h"

#include "support/errors.h"
#include "support/quantities.h"
#include "support/random.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>

namespace gnnscope {
namespace {

/// Parts of `total` that fall as (index + 1) to the power `skew`, and add up to it exactly.
std::vector<std::int64_t> fallingParts(std::int64_t total, int count, double skew)
{
    std::vector<double> shares(count);
    for (int index = 0; index < count; ++index) {
        shares[index] = std::pow(index + 1, -skew);
    }
    const double whole = std::reduce(shares.begin(), shares.end());
    std::vector<std::int64_t> parts(count);
    for (int index = 1; index < count; ++index) {
        parts[index] = static_cast<std::int64_t>(static_cast<double>(total) * shares[index] / whole);
    }
    parts.front() = total - std::reduce(parts.begin(), parts.end());
    return parts;
}

NodeType seededNodeType(int index, NodeId count, int width, std::uint64_t seed)
{
    constexpr int classes = 16;
    NodeType type{.name = std::format("type{}", index), .count = count, .features = {.width = width}};
    const auto numbers = static_cast<std::size_t>(count) * width;
    requireMemory("the features", static_cast<double>(numbers * sizeof(float)), "Ask for fewer nodes or features");
    Random random(seed, type.name);
    type.features.values.resize(numbers);
    std::ranges::generate(type.features.values, [&] { return random.within(1); });
    if (index == 0) {
        type.labels = {.classes = classes, .values = std::vector<int>(count), .seeded = true};
        std::ranges::generate(type.labels.values, [&] { return random.below(classes); });
    }
    return type;
}

/// A few sources send most of the edges, as popular items do. Loops and repeats that are drawn are dropped.
EdgeList seededRelation(const NodeType& from, const NodeType& to, EdgeIndex count, Random& random)
{
    std::vector<std::pair<NodeId, NodeId>> pairs(count);
    const NodeId firstHub = random.below(from.count);
    for (auto& [source, target] : pairs) {
        source = (firstHub + static_cast<NodeId>(from.count * std::pow(random.unit(), 2))) % from.count;
        target = random.below(to.count);
    }
    std::ranges::sort(pairs);
    pairs.erase(std::ranges::unique(pairs).begin(), pairs.end());
    EdgeList edges;
    for (const auto& [source, target] : pairs) {
        if (from.first + source != to.first + target) {
            edges.add(source, target);
        }
    }
    return edges;
}

} // namespace

void TypedGraphBuilder::addNodes(NodeType type)
{
    if (!m_nodeTypeOfName.emplace(type.name, std::ssize(m_types.ofNodes)).second) {
        throw InputError(std::format("the node type {} is listed twice", inQuotes(type.name)));
    }
    if (type.count > mostNodes - m_edges.nodes) {
        throw InputError(std::format("the node types have more nodes than the limit of {}", formatCount(mostNodes)));
    }
    type.first = m_edges.nodes;
    m_edges.nodes += type.count;
    m_types.ofNodes.push_back(std::move(type));
}

std::optional<int> TypedGraphBuilder::findNodes(std::string_view name) const
{
    const auto found = m_nodeTypeOfName.find(name);
    return found != m_nodeTypeOfName.end() ? std::optional(found->second) : std::nullopt;
}

void TypedGraphBuilder::addEdges(EdgeType type, const EdgeList& edges)
{
    if (std::ssize(m_types.ofEdges) == mostRelations || edges.count() > mostEdges - m_edges.count()) {
        throw InputError(std::format("a graph may have at most {} edge types and {} edges", formatCount(mostRelations),
                                     formatCount(mostEdges)));
    }
    if (!edges.weights.empty()) {
        m_edges.weights.resize(m_edges.count(), 1);
        m_edges.weights.insert(m_edges.weights.end(), edges.weights.begin(), edges.weights.end());
    }
    const NodeId firstSource = nodeType(type.source).first;
    const NodeId firstTarget = nodeType(type.target).first;
    for (EdgeIndex edge = 0; edge < edges.count(); ++edge) {
        m_edges.rows.push_back(static_cast<EdgeRow>(m_edges.count()));
        m_edges.add(firstSource + edges.sources[edge], firstTarget + edges.targets[edge]);
    }
    if (!m_edges.weights.empty()) {
        m_edges.weights.resize(m_edges.count(), 1);
    }
    m_types.ofRows.resize(m_edges.count(), static_cast<int>(m_types.ofEdges.size()));
    m_types.ofEdges.push_back(std::move(type));
}

void TypedGraphBuilder::moveTypesTo(Dataset& dataset)
{
    if (m_types.ofNodes.size() == 1) {
        NodeType& only = m_types.ofNodes.front();
        dataset.ids = std::exchange(only.ids, {});
        dataset.features = std::exchange(only.features, {});
        dataset.nodeLabels = std::exchange(only.labels, {});
    }
    if (m_types.ofNodes.size() > 1 || m_types.ofEdges.size() > 1) {
        dataset.types = std::move(m_types);
    } else if (!m_types.ofEdges.empty()) {
        dataset.edgeFeatures = std::move(m_types.ofEdges.front().features);
        dataset.edgeLabels = std::move(m_types.ofEdges.front().labels);
    }
}

Dataset generateTypedGraph(const TypedShape& shape, std::uint64_t seed)
{
    if (shape.nodes < shape.nodeTypes) {
        throw InputError("each type needs a node, so nodes must be at least types");
    }
    TypedGraphBuilder builder;
    const std::vector<std::int64_t> further = fallingParts(shape.nodes - shape.nodeTypes, shape.nodeTypes, 1);
    int width = shape.features;
    for (int type = 0; type < shape.nodeTypes; ++type, width /= 2) {
        builder.addNodes(seededNodeType(type, static_cast<NodeId>(1 + further[type]), width, seed));
    }
    Random random(seed, "relations");
    const std::vector<std::int64_t> sizes = fallingParts(shape.edges, shape.relations, shape.skew);
    for (int relation = 0; relation < shape.relations; ++relation) {
        // The targets take turns, so that every type receives messages if there are enough relations.
        const EdgeType type{.source = random.below(shape.nodeTypes),
                            .relation = std::format("relation{}", relation),
                            .target = relation % shape.nodeTypes};
        builder.addEdges(type, seededRelation(builder.nodeType(type.source), builder.nodeType(type.target),
                                              sizes[relation], random));
    }
    Dataset dataset{.graph = buildGraph(builder.edges())};
    builder.moveTypesTo(dataset);
    return dataset;
}

} // namespace gnnscope
