#include "engine/graph/completion.h"

#include "support/errors.h"
#include "support/quantities.h"
#include "support/random.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace gnnscope {
namespace {

constexpr int usualWidth = 64;
constexpr int usualClasses = 16;

void seedSplit(Labels& labels, std::uint64_t seed)
{
    if (labels.empty() || !labels.split.empty()) {
        return;
    }
    const auto count = static_cast<int>(labels.classes > 0 ? std::ssize(labels.values) : labels.targets.rowCount());
    std::vector<int> labelled = Random(seed, "split").permutation(count);
    std::erase_if(labelled, [&](int item) { return labels.classes > 0 && labels.values[item] == noLabel; });
    labels.split.assign(count, Part::None);
    for (const auto& [part, upTo] :
         {std::pair(Part::Test, 1.0), std::pair(Part::Validation, 0.8), std::pair(Part::Training, 0.6)}) {
        for (const int item : std::span(labelled).first(std::lround(upTo * static_cast<double>(labelled.size())))) {
            labels.split[item] = part;
        }
    }
}

} // namespace

Completion completionOf(const Dataset& dataset, const GraphChoice& choice)
{
    if (std::min(choice.features, choice.classes) < 0 || std::max(choice.features, choice.classes) > widestRow) {
        throw InputError(std::format("features and classes must be between 1 and {}", formatCount(widestRow)));
    }
    Completion completion;
    const auto seededCount = [&](int own, int requested, int usual, std::string_view of) {
        if (own > 0 && requested > 0 && requested != own) {
            completion.warnings.push_back(std::format("The graph has {} of its own, so the request for {} is ignored.",
                                                      formatCount(own, of), requested));
        }
        return own > 0 ? 0 : (requested > 0 ? requested : usual);
    };
    completion.features = seededCount(dataset.features.width, choice.features, usualWidth, "feature");
    if (completion.features > 0) {
        completion.assumptions.push_back(
            std::format("The nodes have no features, so each gets {} seeded random ones.", completion.features));
    }
    const Labels& ofGraphs = dataset.graphLabels;
    completion.classes = seededCount(dataset.nodeLabels.classes, choice.classes,
                                     ofGraphs.classes > 0 ? ofGraphs.classes : usualClasses, "class");
    if (completion.classes > 0) {
        completion.assumptions.push_back(
            std::format("The nodes have no classes, so each gets one of {} seeded random ones.", completion.classes));
    }
    if ((ofGraphs.empty() ? dataset.nodeLabels : ofGraphs).split.empty()) {
        completion.assumptions.push_back(std::format(
            "The {} have no split, so a seeded one gives 60% to training, 20% to validation and 20% to the test.",
            ofGraphs.empty() ? "nodes" : "graphs"));
    }
    return completion;
}

void completeDataset(Dataset& dataset, const GraphChoice& choice, std::uint64_t seed)
{
    const Completion completion = completionOf(dataset, choice);
    const std::size_t nodes = dataset.graph.nodeCount();
    if (completion.features > 0) {
        requireMemory(std::format("{}: {} for each node", dataset.title, formatCount(completion.features, "feature")),
                      static_cast<double>(nodes * completion.features * sizeof(float)),
                      "Ask for fewer with --features");
        Random random(seed, "features");
        dataset.features = {.width = completion.features, .values = std::vector<float>(nodes * completion.features)};
        std::ranges::generate(dataset.features.values, [&] { return random.within(1); });
    }
    if (completion.classes > 0) {
        Random random(seed, "labels");
        Labels& labels = dataset.nodeLabels;
        labels.classes = completion.classes;
        labels.seeded = true;
        labels.values.resize(nodes);
        std::ranges::generate(labels.values, [&] { return random.below(labels.classes); });
    }
    seedSplit(dataset.nodeLabels, seed);
    seedSplit(dataset.graphLabels, seed);
}

} // namespace gnnscope
