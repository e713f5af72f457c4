#include "app/findings/rules.h"

namespace gnnscope {

std::optional<Advice> rule::unpaidPreparation(const Subject& subject)
{
    const std::string unordered = subject.with("reorder", "off");
    const Comparison& comparison = subject.comparison;
    if (unordered.empty() || !subject.onWholeGraph() || comparison.machine.caches.empty()) {
        return std::nullopt;
    }
    // No order helps rows that fit in cache anyway, or edges that join nodes at random.
    const auto nodes = static_cast<double>(comparison.graph.nodes);
    const bool fits = subject.sum(OperatorGroup::Aggregate, [&](const OperatorRecord& op) {
        return nodes * gatheredRowBytes(subject, op) > static_cast<double>(comparison.machine.caches.back().bytes) / 8
                   ? 1
                   : 0;
    }) == 0;
    const bool scattered = subject.value(metric::edgeSpan) > nodes / 6;
    const double preparing = subject.value(metric::prepareTime);
    const double passes = usualReuses * subject.value(metric::medianTime);
    if (!fits && !scattered) {
        return std::nullopt;
    }
    return Advice{.sentence = std::format("Reordering cannot pay here, since {}.",
                                          fits ? "the feature vectors fit in cache in any order"
                                               : "it leaves the edges scattered"),
                  .evidence = std::format("Preparing takes {}, and {} take {}.", formatMilliseconds(preparing),
                                          formatCount(usualReuses, "run"), formatMilliseconds(passes)),
                  .tab = "Graph",
                  .remedy = std::format("Keep the file's order. The gain is over {} with their preparation",
                                        formatCount(usualReuses, "run")),
                  .variant = unordered,
                  .gain = amdahl(preparing / (preparing + passes), partRemoved),
                  .withPreparation = true};
}

} // namespace gnnscope
