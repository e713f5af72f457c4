#include "app/findings/rules.h"

namespace gnnscope {

std::optional<Advice> rule::threadImbalance(const Subject& subject)
{
    const std::string balanced = subject.with("balance");
    if (balanced.empty() || !subject.onOwnCpuKernels()) {
        return std::nullopt;
    }
    // By operator: the time of the busiest thread, less the mean.
    const int threads = subject.comparison.workload.threads;
    std::map<int, std::map<int, double>> busy;
    double spanned = 0;
    for (const Span& span : subject.run.spans) {
        if (span.row == Span::operatorRow) {
            spanned += static_cast<double>(span.durationNs);
        } else if (subject.run.operators[span.operatorIndex].group == OperatorGroup::Aggregate) {
            busy[span.operatorIndex][span.row] += static_cast<double>(span.durationNs);
        }
    }
    double waiting = 0;
    for (const auto& [index, byThread] : busy) {
        double most = 0;
        double all = 0;
        for (const auto& [thread, time] : byThread) {
            most = std::max(most, time);
            all += time;
        }
        // What ran on one thread was too small to share.
        waiting += byThread.size() > 1 ? most - (all / threads) : 0;
    }
    const double share = spanned > 0 ? waiting / spanned : 0;
    return Advice{.sentence = "Threads get equal numbers of nodes, and so unequal numbers of edges.",
                  .evidence = std::format("For {} of the pass, the others wait for the busiest.", formatShare(share)),
                  .tab = "Timeline",
                  .operatorName = subject.slowest(OperatorGroup::Aggregate),
                  .remedy = "Split the work by edges",
                  .variant = balanced,
                  .gain = amdahl(share, partRemoved)};
}

} // namespace gnnscope
