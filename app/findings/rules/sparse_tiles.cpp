#include "app/findings/rules.h"

namespace gnnscope {

std::optional<Advice> rule::sparseTiles(const Subject& subject)
{
    // At this fill, tiles=auto takes the two kernels to be equally fast.
    constexpr double evenFill = 0.2;
    const double fill = subject.value(metric::tileFill);
    if (subject.setting("tiles") != "on" || fill <= 0 || fill >= evenFill) {
        return std::nullopt;
    }
    const double saved = subject.sum(OperatorGroup::Aggregate, [&](const OperatorRecord& op) {
        return Subject::timeOf(op) -
               (subject.onOwnCpuKernels() ? engineMs(subject, op) : Subject::timeOf(op) * fill / evenFill);
    });
    const double taken = subject.sum(OperatorGroup::Aggregate);
    return Advice{.sentence = "The tiles are nearly empty, so most of their arithmetic multiplies zeros.",
                  .evidence = std::format("{} of their cells are not zero.", formatShare(fill)),
                  .tab = "GPU tiles",
                  .operatorName = subject.slowest(OperatorGroup::Aggregate),
                  .remedy = "Sum edge by edge",
                  .variant = subject.with("tiles", "off"),
                  .gain = subject.gainFrom(taken, taken - saved)};
}

} // namespace gnnscope
