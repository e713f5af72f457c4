// What becomes of CUPTI's records and NVML's readings, on made-up ones.
#include "profiling/gpu_monitor.h"
#include "profiling/gpu_summary.h"
#include "tests/support/testing.h"

#include <cmath>

namespace gnnscope {
namespace {

using Kind = GpuRecord::Kind;

constexpr std::int64_t epochNs = 1'700'000'000'000'000'001;

/// Times are microseconds since the first operator began. The second begins at 100.
Run summaryOf(std::vector<GpuRecord> records, std::int64_t end, std::int64_t dropped = 0)
{
    for (GpuRecord& record : records) {
        record.startNs = record.endNs == 0 ? 0 : epochNs + (1000 * record.startNs);
        record.endNs = record.endNs == 0 ? 0 : epochNs + (1000 * record.endNs);
    }
    Run run{.operators = std::vector<OperatorRecord>(2)};
    // Twice, since a variant that is kept enters many comparisons.
    for (int time = 0; time < 2; ++time) {
        summariseGpuTrace({records, {{epochNs, 0}, {epochNs + 100'000, 1}}, epochNs + (1000 * end), dropped}, run);
    }
    return run;
}

std::int64_t microseconds(const Readings& readings, const Metric& metric)
{
    return std::llround(1000 * readings.value(metric).value_or(-1));
}

} // namespace

class GpuTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aKernelBelongsToTheOperatorThatLaunchedItHoweverLateItRuns()
    {
        const Run run = summaryOf({{Kind::Kernel, 130, 1130, 7}, {Kind::Call, 0, 20, 7}, {Kind::Call, 5, 15, 7}}, 1130);
        QCOMPARE(microseconds(run.operators[0].metrics, metric::kernelTime), 1000);
        QVERIFY(!run.operators[1].metrics.value(metric::kernelTime));
        QCOMPARE(microseconds(run.metrics, metric::idleTime), 130);
        QCOMPARE(run.spans.size(), 4);
        QCOMPARE(run.rowNames.at(run.spans.back().row), "GPU kernels");
        QCOMPARE(run.spans.back().startNs, 130'000);
    }

    void overlapsCountOnceAndCopiesStandApart()
    {
        const Run run = summaryOf({{Kind::Call, 0, 1, 1},
                                   {Kind::Call, 1, 2, 2},
                                   {Kind::Call, 100, 150, 3},
                                   {Kind::Call, 150, 160, 4},
                                   {Kind::Kernel, 10, 20, 1},
                                   {Kind::Kernel, 16, 26, 2},
                                   {Kind::Copy, 110, 140, 3, 512}},
                                  160);
        QCOMPARE(microseconds(run.metrics, metric::kernelTime), 20);
        QCOMPARE(microseconds(run.metrics, metric::busyTime), 16);
        QCOMPARE(microseconds(run.metrics, metric::copyTime), 30);
        QCOMPARE(microseconds(run.metrics, metric::idleTime), 114);
        QCOMPARE(microseconds(run.metrics, metric::longestGap), 84);
        QCOMPARE(run.operators[1].metrics.value(metric::copiedBytes), 512);
    }

    void theWarmUpIsLeftOutAndWhatWasLostIsCounted()
    {
        const Run run = summaryOf({{Kind::Call, -50, -49, 1},
                                   {Kind::Kernel, -40, -10, 1},
                                   {Kind::Call, 1, 2, 2},
                                   {Kind::Kernel, 0, 0, 2},
                                   {Kind::Kernel, 30, 40, 3}},
                                  160, 5);
        QCOMPARE(run.metrics.value(metric::kernelCount), 0);
        QCOMPARE(run.metrics.value(metric::droppedRecords), 7);
        VERIFY_CONTAINS(summaryOf({}, 160).metrics.find(metric::kernelTime)->reason, "no kernel");
    }

    void aCounterWithoutAValueIsUnavailable()
    {
        Readings readings;
        noteGpuCounters({.l2HitRate = 0.5, .imbalance = NAN}, readings);
        QCOMPARE(readings.value(metric::gpuL2HitRate), 0.5);
        QCOMPARE(readings.text(metric::gpuImbalance), "unavailable");
    }

    void nvmlIsReadWhilePassesRunOrElseIsUnavailable()
    {
        Run run;
        int passes = 0;
        monitorGpu("7", [&] { ++passes; }, run, 1, MADE_UP_NVML);
        QCOMPARE(run.metrics.value(metric::gpuEnergy), 3.0 / passes);
        QCOMPARE(run.metrics.value(metric::gpuUtilization), 0.75);
        QCOMPARE(run.gpuSamples.at(0).usedBytes, 300);
        for (const auto& [bus, library] : {std::pair("8", MADE_UP_NVML), std::pair("7", "libnone.so")}) {
            monitorGpu(bus, [] { QFAIL("there is nothing to read"); }, run, 1, library);
            QCOMPARE(run.metrics.text(metric::gpuEnergy), "unavailable");
            QVERIFY(run.gpuSamples.empty());
        }
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::GpuTest)
#include "gpu_test.moc"
