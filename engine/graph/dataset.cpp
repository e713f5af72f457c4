#include "engine/graph/dataset.h"

#include "profiling/machine.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/random.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace gnnscope {
namespace {

void seedFeatures(Dataset& dataset, int requested, std::uint64_t seed)
{
    constexpr int usualWidth = 64;
    if (dataset.featureWidth > 0) {
        if (requested > 0 && requested != dataset.featureWidth) {
            dataset.warnings.push_back(std::format("The graph has {} of its own, so the request for {} is ignored.",
                                                   formatCount(dataset.featureWidth, "feature"), requested));
        }
        return;
    }
    dataset.featureWidth = requested > 0 ? requested : usualWidth;
    const std::size_t count = static_cast<std::size_t>(dataset.graph.nodeCount()) * dataset.featureWidth;
    requireMemory(std::format("{}: {} for each node", dataset.title, formatCount(dataset.featureWidth, "feature")),
                  static_cast<double>(count * sizeof(float)));
    Random random(seed, "features");
    dataset.features.resize(count);
    std::ranges::generate(dataset.features, [&] { return random.within(1); });
    dataset.assumptions.push_back(
        std::format("The graph has no features, so each node gets {} seeded random ones.", dataset.featureWidth));
}

void seedLabels(Dataset& dataset, int requested, std::uint64_t seed)
{
    constexpr int usualClasses = 16;
    if (dataset.classes > 0) {
        if (requested > 0 && requested != dataset.classes) {
            dataset.warnings.push_back(std::format("The graph has {} of its own, so the request for {} is ignored.",
                                                   formatCount(dataset.classes, "class"), requested));
        }
        return;
    }
    dataset.classes = requested > 0 ? requested : usualClasses;
    Random random(seed, "labels");
    dataset.labels.resize(dataset.graph.nodeCount());
    std::ranges::generate(dataset.labels, [&] { return random.below(dataset.classes); });
    dataset.assumptions.push_back(
        std::format("The graph has no labels, so each node gets one of {} seeded random classes.", dataset.classes));
}

void seedSplit(Dataset& dataset, std::uint64_t seed)
{
    constexpr double trainingShare = 0.6;
    if (!dataset.trainingTargets.empty()) {
        return;
    }
    std::vector<NodeId> labelled = Random(seed, "split").permutation(dataset.graph.nodeCount());
    std::erase_if(labelled, [&](NodeId node) { return dataset.labels[node] == noLabel; });
    labelled.resize(static_cast<std::size_t>(std::round(trainingShare * static_cast<double>(labelled.size()))));
    dataset.trainingTargets.assign(dataset.labels.size(), noLabel);
    for (const NodeId node : labelled) {
        dataset.trainingTargets[node] = dataset.labels[node];
    }
    dataset.assumptions.emplace_back("The graph has no split, so training uses a seeded 60% of the labelled nodes.");
}

} // namespace

void completeDataset(Dataset& dataset, const GraphChoice& choice, std::uint64_t seed)
{
    if (std::min(choice.features, choice.classes) < 0 || std::max(choice.features, choice.classes) > widestRow) {
        throw InputError(std::format("features and classes must be between 1 and {}", formatCount(widestRow)));
    }
    seedFeatures(dataset, choice.features, seed);
    seedLabels(dataset, choice.classes, seed);
    seedSplit(dataset, seed);
}

void requireMemory(std::string_view what, double bytes)
{
    const auto available = static_cast<double>(availableMemoryBytes());
    if (bytes > available) {
        throw InputError(std::format("{} would need about {} of memory, and {} is free", what, formatBytes(bytes),
                                     formatBytes(available)));
    }
}

} // namespace gnnscope
