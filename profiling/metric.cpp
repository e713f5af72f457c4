#include "profiling/metric.h"

#include "profiling/search_metrics.h"
#include "profiling/stream_metrics.h"
#include "profiling/trade_off_metrics.h"
#include "support/quantities.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>

namespace gnnscope {

std::span<const Metric* const> allMetrics()
{
    using namespace metric;
    static constexpr std::array all{&medianTime,
                                    &noise,
                                    &warmUpTime,
                                    &prepareTime,
                                    &breakEven,
                                    &peakMemory,
                                    &pageFaults,
                                    &operatorTime,
                                    &flops,
                                    &conventionalFlops,
                                    &leastBytes,
                                    &arithmeticRate,
                                    &imbalance,
                                    &l1Misses,
                                    &l2Misses,
                                    &l3Misses,
                                    &l1HitRate,
                                    &l2HitRate,
                                    &l3HitRate,
                                    &memoryTraffic,
                                    &lineUse,
                                    &sampledSets,
                                    &countedL1HitRate,
                                    &countedLastHitRate,
                                    &instructionsPerCycle,
                                    &energy,
                                    &resultError,
                                    &agreement,
                                    &resultAccuracy,
                                    &featureDensity,
                                    &edgeTiles,
                                    &sampleTime,
                                    &gatherTime,
                                    &transferTime,
                                    &computeTime,
                                    &batches,
                                    &batchNodes,
                                    &featureHitRate,
                                    &slowBytes,
                                    &eventRate,
                                    &medianLatency,
                                    &tailLatency,
                                    &passEvents,
                                    &repeatedPairs,
                                    &memoHitRate,
                                    &memoEntries,
                                    &tableHitRate,
                                    &linkPrecision,
                                    &linkAuc,
                                    &traversalRate,
                                    &sources,
                                    &reached,
                                    &levels,
                                    &traversedEdges,
                                    &examinedEdges,
                                    &bestPathTime,
                                    &timeLost,
                                    &decisionShare,
                                    &movedBytes,
                                    &switches,
                                    &cutShare,
                                    &haloNodes,
                                    &partImbalance,
                                    &exchangedBytes,
                                    &distributedTime,
                                    &networkBytes,
                                    &haloBytes,
                                    &networkRounds,
                                    &rankCompute,
                                    &rankPacking,
                                    &networkWait,
                                    &allReduceTime,
                                    &rankImbalance,
                                    &linkSpeed,
                                    &linkLatency,
                                    &remoteHitRate,
                                    &edgeSpan,
                                    &livePeak,
                                    &utilization,
                                    &firstLoss,
                                    &finalLoss,
                                    &testAccuracy,
                                    &testSpread,
                                    &validationAccuracy,
                                    &testPrecision,
                                    &validationPrecision,
                                    &testAuc,
                                    &testMrr,
                                    &testHitsAt1,
                                    &testHitsAt10,
                                    &testError,
                                    &errorSpread,
                                    &epochTime,
                                    &evaluationTime,
                                    &rankingTime,
                                    &timeToAccuracy,
                                    &meanTimeToAccuracy,
                                    &edgeDropAccuracy,
                                    &worstGroupAccuracy,
                                    &energyToAccuracy,
                                    &estimatedEnergyToAccuracy,
                                    &carbon,
                                    &cost,
                                    &privacyEpsilon,
                                    &privacyDelta,
                                    &privacyNoise,
                                    &pairRows,
                                    &kernelTime,
                                    &busyTime,
                                    &kernelCount,
                                    &idleTime,
                                    &longestGap,
                                    &copyTime,
                                    &copiedBytes,
                                    &droppedRecords,
                                    &uploadTime,
                                    &uploadedBytes,
                                    &gpuL1HitRate,
                                    &gpuL2HitRate,
                                    &gpuMemoryTraffic,
                                    &gpuOccupancy,
                                    &gpuTensorUse,
                                    &gpuImbalance,
                                    &gpuUtilization,
                                    &gpuMemory,
                                    &gpuEnergy,
                                    &tileCount,
                                    &tileCompression,
                                    &tileFill,
                                    &zeroWarps,
                                    &calls,
                                    &unusedEvents};
    return all;
}

std::span<const Metric* const> missMetrics()
{
    static constexpr std::array byLevel{&metric::l1Misses, &metric::l2Misses, &metric::l3Misses};
    return byLevel;
}

std::span<const Metric* const> hitRateMetrics()
{
    static constexpr std::array byLevel{&metric::l1HitRate, &metric::l2HitRate, &metric::l3HitRate};
    return byLevel;
}

const Metric* findMetric(std::string_view key)
{
    const auto found = std::ranges::find(allMetrics(), key, &Metric::key);
    return found == allMetrics().end() ? nullptr : *found;
}

std::string_view nameOf(Source source)
{
    static constexpr std::array names{"measured", "counted", "simulated", "estimated"};
    return names.at(static_cast<std::size_t>(source));
}

std::string_view nameOf(Unit unit)
{
    static constexpr std::array names{"ms",      "bytes", "share", "ratio", "count", "FLOP",
                                      "GFLOP/s", "runs",  "J",     "1/s",   "number"};
    return names.at(static_cast<std::size_t>(unit));
}

std::string formatValue(Unit unit, double value)
{
    switch (unit) {
    case Unit::Milliseconds:
        return formatMilliseconds(value);
    case Unit::Bytes:
        return formatBytes(value);
    case Unit::Share:
        return formatShare(value);
    case Unit::Ratio:
        return formatRatio(value);
    case Unit::Count:
        return formatCount(std::llround(value));
    case Unit::Flops:
        return formatLarge(value) + " FLOPs";
    case Unit::GigaflopsPerSecond:
        return formatSignificant(value) + " GFLOP/s";
    case Unit::Runs:
        return formatCount(std::llround(value), "run");
    case Unit::Joules:
        return formatSignificant(value) + " J";
    case Unit::Rate:
        return formatLarge(value);
    case Unit::Number:
        break;
    }
    const bool isTiny = value != 0 && std::abs(value) < 1e-4;
    return isTiny ? std::format("{:.3g}", value) : formatSignificant(value);
}

const Reading* Readings::find(const Metric& metric) const
{
    const auto found = byKey.find(metric.key);
    return found == byKey.end() ? nullptr : &found->second;
}

std::optional<double> Readings::value(const Metric& metric) const
{
    const Reading* reading = find(metric);
    return reading != nullptr ? reading->value : std::nullopt;
}

Source Readings::sourceOf(const Metric& metric) const
{
    const bool conventional = metric.key == metric::flops.key &&
                              value(metric::conventionalFlops).value_or(0) > value(metric::flops).value_or(0) / 2;
    return conventional ? Source::Estimated : metric.source;
}

std::string Readings::text(const Metric& metric) const
{
    const Reading* reading = find(metric);
    if (reading == nullptr) {
        return {};
    }
    return reading->value ? formatValue(metric.unit, *reading->value) : "unavailable";
}

} // namespace gnnscope
