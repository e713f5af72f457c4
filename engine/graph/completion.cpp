#include "engine/graph/completion.h"

#include "support/errors.h"
#include "support/quantities.h"
#include "support/random.h"

#include <algorithm>

#include <format>

namespace gnnscope {
namespace {

constexpr int usualWidth = 64;
constexpr int usualClasses = 16;

} // namespace

Completion completionOf(const Dataset& dataset, const GraphChoice& choice)
{
    if (std::min(choice.features, choice.classes) < 0 || std::max(choice.features, choice.classes) > widestRow) {
        throw InputError(std::format("features and classes must be between 1 and {}", formatCount(widestRow)));
    }
    Completion completion;
    if (!dataset.types.empty()) {
        return completion;
    }
    const auto seededCount = [&](int own, int requested, int usual, std::string_view of) {
        if (own > 0 && requested > 0 && requested != own) {
            completion.warnings.push_back(std::format("The graph has {} of its own, so the request for {} is ignored.",
                                                      formatCount(own, of), requested));
        }
        return own > 0 ? 0 : (requested > 0 ? requested : usual);
    };
    completion.features = seededCount(dataset.features.width, choice.features, usualWidth, "feature");
    if (completion.features > 0) {
        completion.featureNote =
            std::format("The nodes have no features, so each gets {} seeded random ones.", completion.features);
    }
    const Labels& ofGraphs = dataset.graphLabels;
    completion.classes = seededCount(dataset.nodeLabels.classes + dataset.nodeLabels.targets.width, choice.classes,
                                     ofGraphs.classes > 0 ? ofGraphs.classes : usualClasses, "class");
    if (completion.classes > 0 && ofGraphs.empty()) {
        completion.classNote =
            std::format("The nodes have no classes, so each gets one of {} seeded random ones.", completion.classes);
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
        Random random = seededFeatureDraws(seed);
        dataset.features = {.width = completion.features, .values = std::vector<float>(nodes * completion.features)};
        for (std::size_t place = 0; place < dataset.features.values.size(); ++place) {
            // Of a stream, by the node's own id, so that nodes which come later change nothing of the earlier ones.
            if (!dataset.events.times.empty() && place % completion.features == 0) {
                random =
                    Random(seed, "features of " + dataset.ids.text(static_cast<NodeId>(place / completion.features)));
            }
            dataset.features.values[place] = random.within(1);
        }
    }
    if (completion.classes > 0) {
        Random random(seed, "labels");
        Labels& labels = dataset.nodeLabels;
        labels.classes = completion.classes;
        labels.seeded = true;
        labels.values.resize(nodes);
        std::ranges::generate(labels.values, [&] { return random.below(labels.classes); });
    }
}

} // namespace gnnscope
