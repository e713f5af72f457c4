// What a pass of the compiler would save, from the counts of the plan with it and without it.

#include "app/findings/rules.h"

namespace gnnscope {
namespace {

/// The counts of the plan that ran, less those of the plan with that pass on as well.
std::optional<PlanStage> savingsOf(const Subject& subject, std::string_view pass)
{
    const std::vector<PlanStage>& plans = subject.run.plans;
    const auto with =
        std::ranges::find_if(plans, [&](const PlanStage& stage) { return !stage.taken && stage.pass == pass; });
    const auto ran = std::ranges::find(plans.rbegin(), plans.rend(), true, &PlanStage::taken);
    if (with == plans.end() || ran == plans.rend() || !subject.comparison.roofs || subject.run.onGpu ||
        subject.with(pass).empty()) {
        return std::nullopt;
    }
    return PlanStage{.flops = ran->flops - with->flops,
                     .leastBytes = ran->leastBytes - with->leastBytes,
                     .edgeBytes = ran->edgeBytes - with->edgeBytes};
}

} // namespace

std::optional<Advice> rule::workOnEdges(const Subject& subject)
{
    const std::optional<PlanStage> saved = savingsOf(subject, "hoist");
    if (!saved || saved->flops <= 0) {
        return std::nullopt;
    }
    return Advice{.sentence = "A matrix multiplication is done for each edge, where once for each node would do.",
                  .evidence =
                      std::format("That is {} of the counted FLOPs.",
                                  formatShare(saved->flops / std::max(saved->flops, subject.value(metric::flops)))),
                  .tab = "Model",
                  .operatorName = subject.slowest(OperatorGroup::Transform),
                  .remedy = "Move it before the gather, or after the sum",
                  .variant = subject.with("hoist"),
                  .gain = gainOnPlan(subject, subject.with("hoist"))};
}

std::optional<Advice> rule::nodeTemporaries(const Subject& subject)
{
    const std::optional<PlanStage> saved = savingsOf(subject, "fuse-nodes");
    if (!saved || saved->leastBytes <= 0) {
        return std::nullopt;
    }
    return Advice{.sentence = "Each operator of a chain writes its result to memory, only for the next to read it.",
                  .evidence = std::format("A pass moves {} that could stay in cache.", formatBytes(saved->leastBytes)),
                  .tab = "Model",
                  .operatorName = subject.slowest(OperatorGroup::Other),
                  .remedy = "Take a block of nodes through the whole chain",
                  .variant = subject.with("fuse-nodes"),
                  .gain = gainOnPlan(subject, subject.with("fuse-nodes"))};
}

std::optional<Advice> rule::storedActivations(const Subject& subject)
{
    const std::optional<PlanStage> saved = savingsOf(subject, "recompute");
    if (!saved || saved->edgeBytes <= 0) {
        return std::nullopt;
    }
    return Advice{.sentence = "Per-edge tensors are stored for the backward pass, though they could be recomputed.",
                  .evidence = std::format("They take {}, and memory peaks at {}.", formatBytes(saved->edgeBytes),
                                          subject.run.metrics.text(metric::peakMemory)),
                  .tab = "Memory",
                  .operatorName = subject.slowest(OperatorGroup::Aggregate),
                  .remedy = "Recompute them a block at a time",
                  .variant = subject.with("recompute"),
                  .gain = gainOnPlan(subject, subject.with("recompute"))};
}

} // namespace gnnscope
