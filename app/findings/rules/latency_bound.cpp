#include "app/findings/rules.h"

namespace gnnscope {

std::optional<Advice> rule::latencyBound(const Subject& subject)
{
    // Scalar loops are slow enough to hide the waiting.
    if (!subject.onOwnCpuKernels() || !subject.onWholeGraph() || subject.setting("prefetch") != switchedOff ||
        subject.setting("simd") == switchedOff || subject.run.metrics.value(metric::l2HitRate).value_or(1) > 0.8) {
        return std::nullopt;
    }
    const double taken = subject.sum(OperatorGroup::Aggregate);
    const double needed =
        subject.sum(OperatorGroup::Aggregate, [&](const OperatorRecord& op) { return engineMs(subject, op); });
    return Advice{.sentence =
                      "Aggregation waits for one feature vector at a time, so it does not use the memory's bandwidth.",
                  .evidence = std::format("It takes {}, where the bandwidth allows an estimated {}.",
                                          formatMilliseconds(taken), formatMilliseconds(needed)),
                  .tab = "Roofline",
                  .operatorName = subject.slowest(OperatorGroup::Aggregate),
                  .remedy = "Prefetch feature vectors before they are needed",
                  .variant = subject.with("prefetch"),
                  .gain = subject.gainFrom(taken, needed)};
}

} // namespace gnnscope
