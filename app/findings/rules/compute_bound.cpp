#include "app/findings/rules.h"

namespace gnnscope {

std::optional<Advice> rule::computeBound(const Subject& subject)
{
    const double taken = subject.sum(OperatorGroup::Transform);
    const double flops = subject.sum(
        OperatorGroup::Transform, [](const OperatorRecord& op) { return op.metrics.value(metric::flops).value_or(0); });
    const std::optional<Roofs>& roofs = subject.comparison.roofs;
    const bool narrow = subject.onOwnCpuKernels() && isOneOf(subject.setting("simd"), "off sse2 avx2");
    if (!roofs || flops == 0 || taken < subject.totalMs / 4 || !(narrow || subject.onCpuLibrary()) ||
        flops / taken / 1e6 > 0.55 * roofs->gigaflops) {
        return std::nullopt;
    }
    // Wider vectors leave unfused operators, page faults and the waits for memory as they are.
    const double waiting = subject.setting("prefetch") == switchedOff ? 1.5 : 1;
    const double saved = subject.sum([&](const OperatorRecord& op) {
        const double faults = op.metrics.value(metric::pageFaults).value_or(0) * roofs->faultMicroseconds / 1e3;
        const double needed = (engineMs(subject, op) * (op.group == OperatorGroup::Aggregate ? waiting : 1)) + faults;
        return op.group == OperatorGroup::Other ? 0 : std::max(0.0, Subject::timeOf(op) - needed);
    });
    const double ofKernels = subject.totalMs - subject.sum(OperatorGroup::Other);
    return Advice{.sentence = std::format(
                      "Matrix multiplications take {} of the time, and run far below the processor's peak FLOP rate.",
                      formatShare(taken / subject.totalMs)),
                  .evidence = std::format("They reach {} GFLOP/s, under a roof of {}.",
                                          formatSignificant(flops / taken / 1e6), formatSignificant(roofs->gigaflops)),
                  .tab = "Roofline",
                  .operatorName = subject.slowest(OperatorGroup::Transform),
                  .remedy = narrow ? "Use the widest vector instructions" : "Run the engine's kernels",
                  .variant = narrow ? subject.with("simd") : "cpu",
                  .gain = narrow ? subject.gainFrom(ofKernels, ofKernels - saved) : gainOnEngine(subject)};
}

} // namespace gnnscope
