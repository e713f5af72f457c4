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

/// In microseconds, on the loop's thread unless another is named.
std::string traceEvent(std::string_view category, std::string_view name, int start, int end,
                       std::string_view arguments = "", int thread = 1)
{
    return std::format(
        R"({{"ph": "X", "cat": "{}", "name": "{}", "pid": 0, "tid": {}, "ts": {}, "dur": {}, "args": {{{}}}}})",
        category, name, thread, start, end - start, arguments);
}

std::string numbered(std::string_view key, int number)
{
    return std::format(R"("{}": {})", key, number);
}

std::string backwardNode(std::string_view name, int start, int end, int sequence = -1, int thread = 1)
{
    return traceEvent("cpu_op", std::format("autograd::engine::evaluate_function: {}", name), start, end,
                      numbered("Sequence number", sequence), thread);
}

/// A line for each step, with the microseconds of the loader, both passes, the optimizer and the rest.
std::string phasesOf(const Run& run, double TracedTime::* side = &TracedTime::hostMs)
{
    std::string text;
    for (const TracedStep& step : run.trace.value_or(TraceFigures()).steps) {
        text += step.name + ":";
        for (const TracedTime& time : step.phases) {
            text += std::format(" {:.0f}", 1e3 * time.*side);
        }
        text += "\n";
    }
    return text;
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

    void eachStepIsCutIntoPhasesThatAddUp()
    {
        const Run run = runOf(
            {traceEvent("user_annotation", "ProfilerStep#7", 0, 1000),
             traceEvent("user_annotation", "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", 10, 110),
             traceEvent("cpu_op", "aten::index_select", 20, 100), traceEvent("cpu_op", "aten::to", 115, 130),
             traceEvent("cpu_op", "aten::linear", 140, 240), traceEvent("cpu_op", "aten::relu", 260, 340),
             traceEvent("user_annotation", "Optimizer.zero_grad#Adam.zero_grad", 350, 360),
             backwardNode("ReluBackward0", 400, 500), backwardNode("MmBackward0", 510, 700),
             traceEvent("cpu_op", "aten::norm", 710, 740),
             traceEvent("user_annotation", "Optimizer.step#Adam.step", 750, 900),
             traceEvent("cpu_op", "aten::add_", 760, 890), traceEvent("cpu_op", "aten::item", 910, 920),
             traceEvent("user_annotation", "ProfilerStep#8", 1000, 1100),
             traceEvent("cpu_op", "aten::linear", 1010, 1090),
             traceEvent("user_annotation", "ProfilerStep#9", 1100, 1105)});
        QCOMPARE(phasesOf(run), "step 7: 120 200 300 160 220\nstep 8: 0 80 0 0 20\n");
        QCOMPARE(run.trace.value_or(TraceFigures()).steps.at(0).milliseconds, 1);
    }

    void withoutMarksAStepEndsWithItsLastUpdate()
    {
        std::vector<std::string> events;
        for (const int start : {0, 100}) {
            events.insert(events.end(), {traceEvent("cpu_op", "aten::mm", start, start + 30),
                                         backwardNode("MmBackward0", start + 30, start + 70),
                                         traceEvent("cpu_op", "Optimizer.step#SparseAdam.step", start + 70, start + 90),
                                         traceEvent("cpu_op", "Optimizer.step#Adam.step", start + 90, start + 100)});
        }
        QCOMPARE(phasesOf(runOf(events)), "step 1: 0 30 40 30 0\nstep 2: 0 30 40 30 0\n");
    }

    void passesInsideAClosureAreNotTheOptimizers()
    {
        const Run run = runOf({traceEvent("user_annotation", "Optimizer.step#Adam.step", 0, 100),
                               traceEvent("cpu_op", "my label", 0, 75), traceEvent("cpu_op", "aten::mm", 0, 30),
                               backwardNode("MmBackward0", 30, 70), traceEvent("cpu_op", "aten::add_", 80, 100)});
        QCOMPARE(phasesOf(run), "step 1: 0 30 40 30 0\n");
        QCOMPARE(joined(namesOf(run.trace.value_or(TraceFigures()).calls), " "), "aten::mm MmBackward0 aten::add_");
    }

    void aBackwardNodeAndAKernelCountWhereTheirCauseDoes()
    {
        const auto sequence = [](int number) { return numbered("Sequence number", number); };
        const auto launch = [](int number) { return numbered("correlation", number); };
        const Run run = runOf(
            {traceEvent("user_annotation", "ProfilerStep#1", 0, 200),
             traceEvent("python_function", "nn.Module: Net_0", 0, 100),
             traceEvent("cpu_op", "aten::size", 1, 2, sequence(5)),
             traceEvent("python_function", "nn.Module: Dropout_0", 10, 50),
             traceEvent("cpu_op", "aten::dropout", 10, 40, sequence(5) + R"(, "Input Dims": [[27, 14], [], [3]])"),
             traceEvent("cpu_op", "aten::mul", 20, 30, sequence(5)),
             traceEvent("cuda_runtime", "cudaLaunchKernel", 22, 24, launch(1)),
             backwardNode("MulBackward0", 100, 160, 5, 2),
             traceEvent("cuda_runtime", "cudaLaunchKernel", 110, 112, launch(2), 2),
             traceEvent("kernel", "forward kernel", 120, 190, launch(1), 7),
             traceEvent("kernel", "late kernel", 210, 300, launch(2), 7)});
        QCOMPARE(phasesOf(run), "step 1: 0 100 60 0 40\n");
        QCOMPARE(phasesOf(run, &TracedTime::gpuMs), "step 1: 0 70 90 0 0\n");
        const TraceFigures figures = run.trace.value_or(TraceFigures());
        std::string modules;
        for (const ModuleTime& time : figures.steps.at(0).modules) {
            const TracedModule& module = figures.modules.at(time.module);
            modules += std::format("{} in {}: {:.0f} {:.0f} {:.0f} {:.0f}\n", module.name, module.parent,
                                   1e3 * time.forward.hostMs, 1e3 * time.backward.hostMs, 1e3 * time.forward.gpuMs,
                                   1e3 * time.backward.gpuMs);
        }
        QCOMPARE(modules, "Net_0 in -1: 100 60 70 90\nDropout_0 in 0: 40 60 70 90\n");
        QCOMPARE(joined(namesOf(figures.calls), " "), "aten::size aten::dropout aten::dropout");
        QCOMPARE(figures.calls.at(2).phase, StepPhase::Backward);
        QVERIFY((figures.calls.at(1).shapes == std::vector<std::vector<std::int64_t>>{{27, 14}, {}}));
    }

    void kernelsAloneHaveNoPhases()
    {
        QCOMPARE(phasesOf(runOf({traceEvent("user_annotation", "ProfilerStep#1", 0, 50),
                                 traceEvent("cuda_runtime", "cudaLaunchKernel", 0, 5),
                                 traceEvent("kernel", "k", 5, 40, "", 7)})),
                 "");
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
