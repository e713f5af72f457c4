#include "app/findings/rules.h"

// What slows a run on ranks.

namespace gnnscope {
namespace {

/// Of the pass. Less is not worth a remedy.
constexpr double leastShareOfPass = 0.05;

double communicationMs(const Subject& subject)
{
    return subject.value(metric::networkWait) + subject.value(metric::rankPacking);
}

} // namespace

std::optional<Advice> rule::poorCut(const Subject& subject)
{
    const std::optional<Partitioning>& cut = subject.run.partitioning;
    const double share = communicationMs(subject) / subject.value(metric::medianTime);
    if (!cut || cut->parts < 2 || share < leastShareOfPass) {
        return std::nullopt;
    }
    // A random cut leaves one edge in each `parts` whole.
    const double ofRandomCut = subject.value(metric::cutShare) / (1 - (1.0 / cut->parts));
    if (ofRandomCut < 0.5) {
        return std::nullopt;
    }
    Advice advice{.evidence = std::format("{} of the edges are cut, and packing and waiting take {} of the pass.",
                                          formatShare(subject.value(metric::cutShare)), formatShare(share)),
                  .tab = "Distributed"};
    if (cut->method != "metis") {
        advice.sentence =
            std::format("The partition by {} cuts many edges, so the ranks exchange many rows.", cut->method);
        advice.remedy = "Partition with METIS, which keeps neighbours together";
        advice.variant = subject.with("partition", "metis");
        return advice;
    }
    const bool inBatches = subject.comparison.kind() == "minibatch";
    advice.sentence = "The graph has no good cut: even METIS cuts more than half as many edges as chance would.";
    advice.remedy = inBatches ? "Cache the remote features" : "Send halos as bfloat16, which changes results";
    if (subject.setting(inBatches ? "remote-cache" : "halo-precision") == switchedOff) {
        advice.variant = subject.with(inBatches ? "remote-cache" : "halo-precision");
    }
    return advice.variant.empty() ? std::nullopt : std::optional(advice);
}

std::optional<Advice> rule::straggler(const Subject& subject)
{
    constexpr double leastImbalance = 1.2;
    const std::vector<RankFigures>& ranks = subject.run.ranks;
    const double imbalance = subject.value(metric::rankImbalance);
    // Ranks that take turns on a core all look slow in turn.
    const bool shareCores =
        std::ssize(ranks) > subject.comparison.machine.cores &&
        std::ranges::count(ranks, ranks.front().host, &RankFigures::host) > subject.comparison.machine.cores;
    if (imbalance < leastImbalance || shareCores) {
        return std::nullopt;
    }
    const auto slowest = std::ranges::max_element(
        ranks, {}, [](const RankFigures& rank) { return rank.millisecondsIn(RankPhase::Compute); });
    const double edgesOverMean = static_cast<double>(slowest->edges * std::ssize(ranks)) /
                                 static_cast<double>(std::max<std::int64_t>(1, subject.comparison.graph.edges));
    const std::string evenCut =
        edgesOverMean >= leastImbalance && subject.onWholeGraph() ? subject.with("partition", "hash") : "";
    const double excessMs = subject.value(metric::rankCompute) * (1 - (1 / imbalance));
    return Advice{.sentence = std::format("Rank {} is a straggler: the others wait for it to finish computing.",
                                          slowest - ranks.begin()),
                  .evidence = std::format("It computes {} as long as the mean, and has {} the mean number of edges.",
                                          formatRatio(imbalance), formatRatio(edgesOverMean)),
                  .tab = "Distributed",
                  .remedy = evenCut.empty() ? "See whether its machine is slower, or busy with other work"
                                            : "Deal the nodes at random, which evens out the edges but cuts more",
                  .variant = evenCut,
                  .gain = amdahl(std::min(0.9, excessMs / subject.value(metric::medianTime)), partRemoved)};
}

std::optional<Advice> rule::exposedWait(const Subject& subject)
{
    const double passMs = subject.value(metric::medianTime);
    const double waitMs = subject.value(metric::networkWait);
    if (waitMs < leastShareOfPass * passMs) {
        return std::nullopt;
    }
    Advice advice{.sentence = "The ranks wait for each other's rows while they could compute.",
                  .evidence = std::format("A rank waits for {} of the pass.", formatShare(waitMs / passMs)),
                  .tab = "Distributed"};
    const auto own = std::ranges::find(subject.run.scaling, std::ssize(subject.run.ranks), &ScalingPoint::ranks);
    if (own == subject.run.scaling.end()) {
        advice.sentence = "The ranks wait for feature vectors that they fetch again and again.";
        advice.remedy = "Cache the most sampled remote features";
        advice.variant = subject.setting("remote-cache") == switchedOff ? subject.with("remote-cache") : "";
    } else if (const double hiddenMs = std::min(waitMs, own->withoutOverlapMs - own->withOverlapMs);
               subject.setting("overlap") == switchedOff && hiddenMs > 0) {
        advice.remedy = "Sum the edges within each part during the exchange";
        advice.variant = subject.with("overlap");
        advice.gain = amdahl(std::min(0.9, hiddenMs / passMs), partRemoved);
    } else if (waitMs > 4 * leastShareOfPass * passMs) {
        advice.remedy = "Compute with the halos of the step before, which changes results";
        advice.variant = subject.with("stale-halos");
    }
    return advice.variant.empty() ? std::nullopt : std::optional(advice);
}

} // namespace gnnscope
