#include "app/findings/rules.h"

namespace gnnscope {
namespace {

Advice fewerMisses(const Subject& subject)
{
    const double taken = subject.sum(OperatorGroup::Aggregate);
    const auto leftMs = [&](Locality locality) {
        return subject.sum(OperatorGroup::Aggregate, [&](const OperatorRecord& op) {
            return Subject::timeOf(op) * engineMs(subject, op, locality) / engineMs(subject, op);
        });
    };
    const bool grouped = leftMs(Locality::Grouped) <= leftMs(Locality::HubsFirst);
    return {.sentence = std::format("Aggregation waits for feature vectors from memory, and takes {} of the time.",
                                    formatShare(taken / subject.totalMs)),
            .evidence =
                std::format("The simulated L2 hit rate is {}, and the ids of an edge's nodes lie {} apart on average.",
                            subject.run.metrics.text(metric::l2HitRate), subject.run.metrics.text(metric::edgeSpan)),
            .tab = "Cache",
            .operatorName = subject.slowest(OperatorGroup::Aggregate),
            .remedy = grouped ? "Give neighbours nearby ids" : "Put the hubs together",
            .variant = subject.setting("reorder") == switchedOff || subject.setting("reorder") == "shuffle"
                           ? subject.with("reorder", grouped ? "community" : "degree")
                           : "",
            .gain = subject.gainFrom(taken, leftMs(grouped ? Locality::Grouped : Locality::HubsFirst))};
}

Advice fewerPasses(const Subject& subject)
{
    const double apart = subject.sum(OperatorGroup::Other, [&](const OperatorRecord& op) {
        return isOneOf(op.kind, "bias relu add") ? Subject::timeOf(op) : 0;
    });
    return {.sentence = "Biases and activations each make a pass of their own through memory.",
            .evidence = std::format("They take {}, for one operation on each number.", formatMilliseconds(apart)),
            .tab = "Roofline",
            .operatorName = subject.slowest(OperatorGroup::Other),
            .remedy = "Fuse them into the operator before",
            .variant = subject.with("fuse"),
            .gain = gainOnPlan(subject, subject.with("fuse")).value_or(subject.gainFrom(apart, 0))};
}

} // namespace

std::optional<Advice> rule::bandwidthBound(const Subject& subject)
{
    if (!subject.onOwnCpuKernels() || !subject.onWholeGraph()) {
        return std::nullopt;
    }
    const Advice best = std::ranges::max({fewerMisses(subject), fewerPasses(subject)}, {}, [](const Advice& advice) {
        return advice.variant.empty() ? 0 : advice.gain.value_or(Gain()).likely;
    });
    return best.variant.empty() ? std::nullopt : std::optional(best);
}

} // namespace gnnscope
