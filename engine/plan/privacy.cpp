#include "engine/plan/privacy.h"

#include "support/random.h"

#include <cmath>

namespace gnnscope {
namespace {

double sensitivityOf(const PrivacyAccount& account)
{
    return std::sqrt(account.hops * (account.undirected ? 2 : 1));
}

double tailOf(const PrivacyAccount& account)
{
    return std::sqrt(2 * std::log(1 / account.delta));
}

void storeAtUnitLength(std::span<const double> row, float* stored)
{
    const double length = std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0));
    std::ranges::transform(row, stored,
                           [&](double value) { return static_cast<float>(length > 0 ? value / length : 0); });
}

} // namespace

double PrivacyAccount::epsilonOf(double noise) const
{
    const double ratio = sensitivityOf(*this) / noise;
    return (ratio * ratio / 2) + (ratio * tailOf(*this));
}

double PrivacyAccount::noiseFor(double epsilon) const
{
    const double tail = tailOf(*this);
    return sensitivityOf(*this) * (std::sqrt((tail * tail) + (2 * epsilon)) + tail) / (2 * epsilon);
}

FloatTable noisyPropagation(const Graph& graph, const FloatTable& features, int hops, double noise, std::uint64_t seed)
{
    const Graph distinct = withoutRepeats(graph);
    const std::int64_t width = features.width;
    FloatTable all{.width = features.width * (hops + 1)};
    all.values.resize(static_cast<std::size_t>(all.width) * graph.nodeCount());
    const auto rowAt = [&](std::int64_t node, std::int64_t hop) {
        return &all.values[(node * all.width) + (hop * width)];
    };
    std::vector<double> row(width);
    for (NodeId node = 0; node < graph.nodeCount(); ++node) {
        std::ranges::copy(features.row(node), row.begin());
        storeAtUnitLength(row, rowAt(node, 0));
    }
    Random random(seed, "privacy");
    for (int hop = 1; hop <= hops; ++hop) {
        for (NodeId node = 0; node < graph.nodeCount(); ++node) {
            std::ranges::generate(row, [&] { return noise * random.normal(); });
            for (const NodeId source : distinct.sourcesOf(node)) {
                std::ranges::transform(row, std::span(rowAt(source, hop - 1), width), row.begin(), std::plus());
            }
            storeAtUnitLength(row, rowAt(node, hop));
        }
    }
    return all;
}

} // namespace gnnscope
