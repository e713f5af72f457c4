#include "app/findings/rules.h"
#include <cmath>

namespace gnnscope {

std::optional<Advice> rule::overhead(const Subject& subject)
{
    // A library spends a few microseconds on a call, whatever its size.
    constexpr double shortCallMs = 0.05;
    const auto callsOf = [](const OperatorRecord& op) { return op.metrics.value(metric::calls).value_or(1); };
    const auto isShort = [&](const OperatorRecord& op) { return Subject::timeOf(op) < shortCallMs * callsOf(op); };
    const double taken = subject.sum([&](const OperatorRecord& op) { return isShort(op) ? Subject::timeOf(op) : 0; });
    const bool onHost = subject.run.imported ? subject.value(metric::kernelCount) == 0
                                             : subject.onCpuLibrary() && subject.onWholeGraph();
    if (!onHost || taken < subject.totalMs / 2) {
        return std::nullopt;
    }
    const double calls = subject.sum([&](const OperatorRecord& op) { return isShort(op) ? callsOf(op) : 0; });
    return Advice{.sentence = "The graph is so small that starting operators takes longer than their work.",
                  .evidence =
                      std::format("{} of under 50 µs take {} of the time.", formatCount(std::llround(calls), "call"),
                                  formatShare(taken / subject.totalMs)),
                  .tab = "Timeline",
                  .remedy = subject.run.imported ? "Make half as many calls, by compiling or by batching graphs"
                                                 : "Run fewer, fused kernels",
                  .variant = subject.run.imported ? "" : "cpu",
                  .gain = subject.run.imported ? subject.gainFrom(taken, taken / 2) : gainOnEngine(subject)};
}

} // namespace gnnscope
