#include "storage/traces.h"
#include "support/text.h"
#include "tests/support/testing.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

std::string span(std::string_view category, std::string_view name, std::string_view start, std::string_view length,
                 int thread = 7)
{
    return std::format(
        R"({{"ph": "X", "cat": "{}", "name": "{}", "pid": 0, "tid": {}, "ts": {}, "dur": {}, "args": {{"name": "x", "ts": [1]}}}})",
        category, name, thread, start, length);
}

Run runOf(const std::vector<std::string>& events)
{
    return importTrace(R"({"deviceProperties": [{"name": "A GPU"}], "traceEvents": [)" + joined(events, ",") + "]}",
                       "dir/t.json");
}

double microseconds(const Readings& readings, const Metric& metric)
{
    return 1e3 * readings.value(metric).value_or(-1);
}

double operatorsTotal(const Run& run)
{
    double total = 0;
    for (const OperatorRecord& op : run.operators) {
        total += 1e3 * op.metrics.value(metric::operatorTime).value_or(0);
    }
    return total;
}

} // namespace

class TracesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aKernelCountsOnceHoweverManyOperatorsWrapIt()
    {
        const Run run = runOf({span("cpu_op", "matmul", "0", "60", 1), span("cpu_op", "mm", "5", "50", 1),
                               span("kernel", "sgemm", "20", "40")});
        QCOMPARE(microseconds(run.metrics, metric::kernelTime), 40);
        QCOMPARE(operatorsTotal(run), 40);
        QCOMPARE(run.variant + " on " + run.instructionSet, "t.json on A GPU");
    }

    void annotationsAndWaitsAreNoKernelTime()
    {
        const Run run = runOf({span("gpu_user_annotation", "step", "0", "100"), span("kernel", "a", "10", "20"),
                               span("Kernel", "b", "50", "30"), span("cuda_sync", "wait", "0", "90"),
                               span("gpu_memcpy", "copy", "85", "5")});
        QCOMPARE(microseconds(run.metrics, metric::kernelTime), 50);
        QCOMPARE(microseconds(run.metrics, metric::busyTime), 50);
    }

    void timestampsKeepTheirNanoseconds()
    {
        const Run run = runOf(
            {span("kernel", "a", "1700000000000000.001", "0.1"), span("kernel", "a", "1700000000000000.111", "0.1")});
        QCOMPARE(run.spans.at(1).startNs - (run.spans.at(0).startNs + run.spans.at(0).durationNs), 10);
        QCOMPARE(microseconds(run.metrics, metric::busyTime), 0.2);
    }

    void kernelsThatOverlapAreBothShown()
    {
        const Run run = runOf({span("kernel", "A", "0", "10"), span("kernel", "B", "6", "10")});
        QCOMPARE(run.spans.size(), 2);
        QCOMPARE_NE(run.spans[0].row, run.spans[1].row);
        QCOMPARE(microseconds(run.metrics, metric::kernelTime), 20);
        QCOMPARE(microseconds(run.metrics, metric::busyTime), 16);
    }

    void theTimeRunsUntilTheGpuHasFinished()
    {
        const Run run = runOf({span("cuda_runtime", "launch", "0", "20", 1), span("kernel", "k", "30", "1000")});
        QCOMPARE(microseconds(run.metrics, metric::medianTime), 1030);
    }

    void aBareArrayOfHostEventsGivesOwnTimesAndCountsTheRest()
    {
        const Run run = importTrace(R"([{"ph": "B", "name": "linear", "pid": "CPU", "tid": 1, "ts": 0},
                                        {"ph": "X", "name": "aten::mm", "pid": "CPU", "tid": 1, "ts": "2", "dur": 7e0},
                                        {"ph": "E", "pid": "CPU", "tid": 1, "ts": 10},
                                        {"ph": "s", "ts": 1}, {"ph": "X", "name": "no length", "ts": 1}, {"ph": "M"}])",
                                    "t.json");
        QCOMPARE(joined(namesOf(run.operators), " "), "aten::mm linear");
        QCOMPARE(operatorsTotal(run), 10);
        QCOMPARE(run.notes.at(0), "Not used: 1 damaged event, 1 flow event.");
        QVERIFY(!run.metrics.value(metric::kernelTime));
    }

    void anExportedTraceComesBackTheSame()
    {
        const Run run = runOf({span("kernel", R"(a\"b)", "0.001", "10.5"), span("kernel", "B", "6", "10"),
                               span("cpu_op", "mm", "0", "3", 1)});
        const Run again = importTrace(exportTrace(run), "t.json");
        QCOMPARE(namesOf(again.operators), namesOf(run.operators));
        QCOMPARE(microseconds(again.metrics, metric::busyTime), 15.999);
    }

    void whatIsNoTraceIsRefused()
    {
        const auto errorOf = [](const char* text) { return inputErrorOf([&] { importTrace(text, "t.json"); }); };
        VERIFY_CONTAINS(errorOf("{\"traceEvents\": [\n{\"ph\""), "t.json: line 2: the trace is cut short");
        VERIFY_CONTAINS(errorOf("<html>"), "not JSON");
        VERIFY_CONTAINS(errorOf("{}"), "no traceEvents");
        VERIFY_CONTAINS(errorOf("[]"), "no events");
    }

    void namesThatTheProfilerDidNotEscapeAreTakenLetterForLetter()
    {
        for (const auto& [written, read] : std::map<std::string, std::string>{
                 {"torch\\utils\\nn.py(20): scatter", "torch\\utils\\nn.py(20): scatter"},
                 {"C:\\work\\", "C:\\work\\"},
                 {"say \"hello\" twice", "say \"hello\" twice"},
                 {"config.py(0): \xff", "config.py(0): \uFFFD"}}) {
            const std::string escaped = "a\\\"b\\\\"; // NOLINT(modernize-raw-string-literal): moc misreads that
            const Run run = runOf({span("user_annotation", "ProfilerStep#1", "1000", "1000"),
                                   span("cpu_op", written, "1050", "600"), span("cpu_op", escaped, "1100", "400")});
            QCOMPARE(microseconds(run.metrics, metric::medianTime), 1000);
            QCOMPARE(run.operators.at(0).name, "a\"b\\");
            QCOMPARE(run.operators.at(1).name, read);
            VERIFY_CONTAINS(joined(run.notes, " "), "not valid JSON");
        }
    }

    void anEventAtTimeZeroOrDaysAwayDoesNotStretchTheTrace()
    {
        for (const char* stray : {"0", "9900000000000"}) {
            const Run run = runOf({span("cpu_op", "a", "7600000000000", "300"), span("cpu_op", "stray", stray, "5"),
                                   span("cpu_op", "b", "7600000000350", "200")});
            QCOMPARE(microseconds(run.metrics, metric::medianTime), 550);
            VERIFY_CONTAINS(joined(run.notes, " "), "1 wrongly timed event");
        }
        const Run fromZero = runOf({span("cpu_op", "a", "0", "300"), span("cpu_op", "b", "350", "200")});
        QCOMPARE(microseconds(fromZero.metrics, metric::medianTime), 550);
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::TracesTest)
#include "traces_test.moc"
