#include "engine/graph/damage.h"

#include "support/random.h"

#include <cmath>

namespace gnnscope {

Graph withEdgesDropped(const Graph& graph, double share, std::uint64_t seed)
{
    const std::uint64_t salt = Random(seed, "dropped edges").next();
    const auto keyOf = [salt](NodeId one, NodeId other) {
        const auto [low, high] = std::minmax(one, other);
        return Random(salt + (static_cast<std::uint64_t>(low) << 32) + high, "").next();
    };
    std::vector<std::uint64_t> keys;
    keys.reserve(graph.sources.size());
    for (NodeId target = 0; target < graph.nodeCount(); ++target) {
        std::ranges::transform(graph.sourcesOf(target), std::back_inserter(keys),
                               [&](NodeId source) { return keyOf(source, target); });
    }
    const std::int64_t dropped = std::llround(share * static_cast<double>(keys.size()));
    if (dropped == 0) {
        return graph;
    }
    std::ranges::nth_element(keys, keys.begin() + dropped - 1);
    const std::uint64_t lastDropped = keys[dropped - 1];

    Graph left;
    for (NodeId target = 0; target < graph.nodeCount(); ++target) {
        for (EdgeIndex edge = graph.offsets[target]; edge < graph.offsets[target + 1]; ++edge) {
            if (keyOf(graph.sources[edge], target) > lastDropped) {
                left.sources.push_back(graph.sources[edge]);
                left.weights.resize(graph.weights.empty() ? 0 : left.sources.size(), graph.weight(edge));
                left.rows.resize(graph.rows.empty() ? 0 : left.sources.size(), graph.row(edge));
            }
        }
        left.offsets.push_back(std::ssize(left.sources));
    }
    return left;
}

FloatTable withNoise(FloatTable features, std::span<const int> columns, double share, std::uint64_t seed)
{
    const auto rows = static_cast<double>(features.rowCount());
    std::vector<double> means(features.width);
    std::vector<double> deviations(features.width);
    const auto forEachValue = [&](const auto& visit) {
        for (std::int64_t row = 0; row < features.rowCount(); ++row) {
            for (const int column : columns) {
                visit(features.values[(row * features.width) + column], column);
            }
        }
    };
    forEachValue([&](float value, int column) { means[column] += value / rows; });
    forEachValue([&](float value, int column) {
        deviations[column] += (value - means[column]) * (value - means[column]) / rows;
    });
    std::ranges::for_each(deviations, [](double& variance) { variance = std::sqrt(variance); });
    Random random(seed, "noisy features");
    forEachValue(
        [&](float& value, int column) { value += static_cast<float>(share * deviations[column] * random.normal()); });
    return features;
}

} // namespace gnnscope
