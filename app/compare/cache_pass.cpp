#include "app/compare/cache_pass.h"

#include "engine/graph/summary.h"
#include "profiling/access_patterns.h"

#include <algorithm>

namespace gnnscope {
namespace {

/// Doubles the sampling until a pass has about as many accesses as take a few tenths of a second to simulate.
int chooseSampling(const std::vector<CacheLevel>& levels, const Run& run)
{
    constexpr double affordableAccesses = 1e6;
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

/// Of an epoch or a long stream, only the first batches are simulated.
void noteCounts(const CacheCounts& counts, const CacheSimulator& simulator, int oneIn, bool wholePass,
                Readings& readings)
{
    noteHitRates(counts, simulator.levelCount(), readings);
    for (std::size_t level = 0; level < simulator.levelCount(); ++level) {
        readings.set(*missMetrics()[level], static_cast<double>(counts.reached.at(level + 1) * oneIn));
    }
    if (wholePass) {
        readings.set(metric::memoryTraffic,
                     static_cast<double>(counts.reached[simulator.levelCount()] * simulator.lineBytes() * oneIn));
    } else {
        readings.setUnavailable(metric::memoryTraffic, "Only the first batches are simulated.");
    }
}

} // namespace

void runCachePass(Program& program, const Graph& graph, const std::vector<CacheLevel>& levels, int cores,
                  const Cancellation& cancellation, Run& run)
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
    std::vector<std::uint8_t> bandOfRow;
    std::ranges::transform(program.nodeOrder(), std::back_inserter(bandOfRow),
                           [&](NodeId node) { return bandOf(graph.inDegree(node)); });
    AccessPatterns patterns(simulator.lineBytes(), simulator.levelCount(), oneIn);
    const auto beginOperator = [&](int index) {
        const OperatorRecord& op = run.operators[index];
        patterns.beginOperator(op.rows == RowSet::Nodes ? bandOfRow : std::span<const std::uint8_t>());
        simulator.countInto(byOperator[index], op.group == OperatorGroup::Aggregate ? &patterns : nullptr);
    };
    const PassResult pass =
        program.runPass({.cancellation = &cancellation, .onOperator = beginOperator, .simulator = &simulator});
    const bool whole = run.sampler.empty() &&
                       static_cast<double>(pass.batchMs.size()) >= run.metrics.value(metric::batches).value_or(0);

    CacheCounts total;
    for (std::size_t index = 0; index < byOperator.size(); ++index) {
        if (byOperator[index].reached.front() > 0) {
            noteCounts(byOperator[index], simulator, oneIn, whole, run.operators[index].metrics);
            total += byOperator[index];
        }
    }
    noteCounts(total, simulator, oneIn, whole, run.metrics);
    run.metrics.set(metric::sampledSets, 1.0 / oneIn);
    patterns.writeTo(run);
}

void markCachesUnavailable(Run& run, const std::string& reason)
{
    for (const Metric* hitRate : hitRateMetrics()) {
        run.metrics.setUnavailable(*hitRate, reason);
    }
    run.metrics.setUnavailable(metric::memoryTraffic, reason);
}

} // namespace gnnscope
