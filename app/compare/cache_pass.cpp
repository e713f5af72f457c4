#include "app/compare/cache_pass.h"

#include "profiling/cache_simulator.h"

namespace gnnscope {
namespace {

/// Doubles the sampling until a pass has about as many accesses as take a tenth of a second to simulate.
int chooseSampling(const std::vector<CacheLevel>& levels, const Run& run)
{
    constexpr double affordableAccesses = 4e6;
    constexpr double aggregationFlopsPerLine = 32;
    constexpr double transformFlopsPerLine = 140;
    double accesses = 0;
    for (const OperatorRecord& op : run.operators) {
        const double flops = op.metrics.value(metric::flops).value_or(0);
        accesses += flops / (op.group == OperatorGroup::Transform ? transformFlopsPerLine : aggregationFlopsPerLine);
    }
    int oneIn = 1;
    while (accesses > affordableAccesses * oneIn && oneIn < CacheSimulator::sparsestSampling(levels)) {
        oneIn *= 2;
    }
    return oneIn;
}

void noteCounts(const CacheCounts& counts, const CacheSimulator& simulator, int oneIn, Readings& readings)
{
    for (std::size_t level = 0; level < hitRateMetrics().size(); ++level) {
        const Metric& hitRate = *hitRateMetrics()[level];
        if (level >= simulator.levelCount()) {
            readings.setUnavailable(hitRate, "This machine has no such cache.");
        } else if (counts.reached[level] == 0) {
            readings.setUnavailable(hitRate, "No access got this far.");
        } else {
            readings.set(hitRate, 1 - (static_cast<double>(counts.reached[level + 1]) /
                                       static_cast<double>(counts.reached[level])));
        }
    }
    readings.set(metric::memoryTraffic,
                 static_cast<double>(counts.reached[simulator.levelCount()] * simulator.lineBytes() * oneIn));
}

} // namespace

void runCachePass(Program& program, const std::vector<CacheLevel>& levels, int cores, const Cancellation& cancellation,
                  Run& run)
{
    if (levels.empty()) {
        markCachesUnavailable(run, "The system does not tell the sizes of its caches.");
        return;
    }
    const int oneIn = chooseSampling(levels, run);
    CacheSimulator simulator(levels, cores, oneIn);

    // A timed pass finds the caches as the pass before left them.
    CacheCounts ignored;
    simulator.countInto(ignored, nullptr);
    program.rewind();
    program.runPass({.cancellation = &cancellation, .simulator = &simulator});

    std::vector<CacheCounts> byOperator(run.operators.size());
    MissCurve curve(simulator.lineBytes());
    const auto beginOperator = [&](int index) {
        curve.flush();
        simulator.countInto(byOperator[index],
                            run.operators[index].group == OperatorGroup::Aggregate ? &curve : nullptr);
    };
    program.runPass({.cancellation = &cancellation, .onOperator = beginOperator, .simulator = &simulator});

    CacheCounts total;
    for (std::size_t index = 0; index < byOperator.size(); ++index) {
        if (byOperator[index].reached.front() > 0) {
            noteCounts(byOperator[index], simulator, oneIn, run.operators[index].metrics);
            total += byOperator[index];
        }
    }
    noteCounts(total, simulator, oneIn, run.metrics);
    run.metrics.set(metric::sampledSets, 1.0 / oneIn);
    run.missCurve = curve.points();
}

void markCachesUnavailable(Run& run, const std::string& reason)
{
    for (const Metric* hitRate : hitRateMetrics()) {
        run.metrics.setUnavailable(*hitRate, reason);
    }
    run.metrics.setUnavailable(metric::memoryTraffic, reason);
}

} // namespace gnnscope
