#include "app/compare/span_summary.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace gnnscope {
namespace {

void noteImbalance(int threads, Run& run)
{
    std::map<int, std::vector<double>> busyByOperator;
    for (const Span& span : run.spans) {
        if (span.row != Span::operatorRow) {
            busyByOperator.try_emplace(span.operatorIndex, threads).first->second[span.row] +=
                static_cast<double>(span.durationNs);
        }
    }
    double busiest = 0;
    double mean = 0;
    for (const auto& [index, busy] : busyByOperator) {
        // A kernel that is not worth waking a thread for has one task, and nobody waits for it.
        if (threads == 1 || threads - std::ranges::count(busy, 0.0) > 1) {
            busiest += std::ranges::max(busy);
            mean += std::reduce(busy.begin(), busy.end()) / threads;
        }
    }
    if (mean > 0) {
        run.metrics.set(metric::imbalance, busiest / mean);
    } else if (!busyByOperator.empty()) {
        run.metrics.setUnavailable(metric::imbalance, "Every kernel is too small to share among threads.");
    } else {
        run.metrics.setUnavailable(metric::imbalance, "Only the threads of our own CPU kernels can be followed.");
    }
}

} // namespace

std::int64_t endOfPass(const std::vector<Span>& pass)
{
    std::int64_t end = 0;
    for (const Span& span : pass) {
        end = std::max(end, span.startNs + span.durationNs);
    }
    return end;
}

void summariseSpans(const std::vector<std::vector<Span>>& passes, int threads, Run& run)
{
    std::map<int, std::vector<double>> timesByOperator;
    std::vector<const std::vector<Span>*> byLength;
    for (const std::vector<Span>& pass : passes) {
        byLength.push_back(&pass);
        // A framework may come back to an operator.
        std::map<int, double> sums;
        for (const Span& span : pass) {
            if (span.row == Span::operatorRow) {
                sums[span.operatorIndex] += static_cast<double>(span.durationNs) / 1e6;
            }
        }
        for (const auto& [index, sum] : sums) {
            timesByOperator[index].push_back(sum);
        }
    }
    for (const auto& [index, times] : timesByOperator) {
        run.operators[index].metrics.set(metric::operatorTime, median(times));
        if (times.size() > 1) {
            run.operators[index].metrics.set(metric::noise, relativeSpread(times));
        }
    }
    std::ranges::sort(byLength, {}, [](const std::vector<Span>* pass) { return endOfPass(*pass); });
    run.spans = *byLength[(byLength.size() - 1) / 2];
    noteImbalance(threads, run);
    keepFirstSpans(run.spans);
    if (run.spans.empty()) {
        run.metrics.setUnavailable(
            metric::operatorTime,
            "A framework's operators cannot be told apart when it is compiled, in batches, or on a typed model.");
    }
}

} // namespace gnnscope
