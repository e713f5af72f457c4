// What the views make of records that are worked out by hand.

#include "app/charts/coinciding.h"
#include "app/views/answers.h"
#include "app/views/descriptions.h"
#include "app/views/hot_spots.h"
#include "app/views/labels.h"
#include "app/views/sweep_views.h"
#include "support/text.h"
#include "tests/support/testing.h"

namespace gnnscope {
namespace {

/// Two layers forward and backward, whose operators take 1, 2, 3 and so on times `unitMs`.
Run trainingRun(const std::string& variant, int slot, double unitMs)
{
    Run run{.variant = variant, .slot = slot, .check = Check{.passed = true}};
    const auto add = [&](std::string name, OperatorGroup group, PassPhase phase, int forward, int line) {
        OperatorRecord& op = run.operators.emplace_back(
            OperatorRecord{.name = std::move(name), .group = group, .phase = phase, .forward = forward, .line = line});
        op.metrics.set(metric::operatorTime, unitMs * static_cast<double>(run.operators.size()));
        op.metrics.set(metric::flops, 100);
        op.metrics.set(metric::leastBytes, 1024);
    };
    add("convs.0 · aggregate", OperatorGroup::Aggregate, PassPhase::Forward, -1, 2);
    add("convs.0.nn · transform", OperatorGroup::Transform, PassPhase::Forward, -1, 3);
    add("convs.0.nn · transform (backward)", OperatorGroup::Transform, PassPhase::Backward, 1, 0);
    add("update", OperatorGroup::Other, PassPhase::Other, -1, 0);
    run.spans.emplace_back();
    return run;
}

Comparison threeVariants()
{
    return {.modelSource = "model m():\n    h = sum(x)\n    return linear(h, 2)\n",
            .runs = {trainingRun("torch-sparse", 0, 4), trainingRun("cpu,fuse=off", 1, 2), trainingRun("cpu", 2, 1)}};
}

std::string rowsOf(const Table& table)
{
    std::string text;
    for (const Table::Row& row : table.rows) {
        std::vector<std::string> cells;
        std::ranges::transform(row.cells, std::back_inserter(cells), &Cell::text);
        text += joined(cells, "|") + "\n";
    }
    return text;
}

std::string firstColumnOf(const Chart& chart)
{
    std::vector<std::string> cells;
    std::ranges::transform(chart.table.rows, std::back_inserter(cells),
                           [](const Table::Row& row) { return row.cells.front().text; });
    return joined(cells, "|");
}

} // namespace

class ViewsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void hotSpotsAddUpByPhaseAndModuleWithTheSlowestFirst()
    {
        Comparison comparison = threeVariants();
        comparison.runs.erase(comparison.runs.begin() + 1);
        QCOMPARE(rowsOf(view::hotSpots(comparison, {.run = 1}).table),
                 "Loss and optimizer|16.0 ms|4.00 ms|40.0%|−12.0 ms|100|1 KiB\n"
                 "· update|16.0 ms|4.00 ms|40.0%|−12.0 ms|100|1 KiB\n"
                 "Forward|12.0 ms|3.00 ms|30.0%|−9.00 ms|200|2 KiB\n"
                 "· convs.0|12.0 ms|3.00 ms|30.0%|−9.00 ms|200|2 KiB\n"
                 "· · nn|8.00 ms|2.00 ms|20.0%|−6.00 ms|100|1 KiB\n"
                 "· · · transform|8.00 ms|2.00 ms|20.0%|−6.00 ms|100|1 KiB\n"
                 "· · aggregate|4.00 ms|1.00 ms|10.0%|−3.00 ms|100|1 KiB\n"
                 "Backward|12.0 ms|3.00 ms|30.0%|−9.00 ms|100|1 KiB\n"
                 "· convs.0|12.0 ms|3.00 ms|30.0%|−9.00 ms|100|1 KiB\n"
                 "· · nn|12.0 ms|3.00 ms|30.0%|−9.00 ms|100|1 KiB\n"
                 "· · · transform|12.0 ms|3.00 ms|30.0%|−9.00 ms|100|1 KiB\n");
    }

    void theChartFollowsTheGroupingAndTheFilter()
    {
        const Comparison comparison = threeVariants();
        QCOMPARE(rowsOf(view::timeByOperator(comparison, {.grouping = Grouping::Kind}).table),
                 "Aggregation|4.00 ms|2.00 ms|1.00 ms\nMatrix multiplication|20.0 ms|10.0 ms|5.00 ms\nOptimizer|16.0 "
                 "ms|8.00 ms|4.00 ms\n");
        const Focus filtered{.run = 2, .grouping = Grouping::Operator, .filter = "MATRIX backward"};
        QCOMPARE(firstColumnOf(view::timeByOperator(comparison, filtered)), "convs.0.nn · transform (backward)");
        // A share stays one of the whole pass.
        QCOMPARE(view::hotSpots(comparison, filtered).table.rows.at(0).cells.at(4).text, "30.0%");
        VERIFY_CONTAINS(answerOf("Compare", comparison, filtered).text,
                        "matrix multiplication (50.0% of the time), and the slowest operator is update (40.0%)");
    }

    void aThousandOperatorsAreEightSegmentsThatAddUp()
    {
        Comparison comparison;
        Run& run = comparison.runs.emplace_back(Run{.spans = {{}}});
        for (int index = 1; index <= 1000; ++index) {
            run.operators.emplace_back(OperatorRecord{.name = std::format("layer {} · op {}", index / 10, index)})
                .metrics.set(metric::operatorTime, index);
        }
        for (const Grouping grouping : {Grouping::Layer, Grouping::Operator}) {
            const Chart chart = view::timeByOperator(comparison, {.grouping = grouping});
            double sum = 0;
            std::ranges::for_each(std::get<Bars>(chart.drawing).bars.at(0).segments,
                                  [&](const Bars::Segment& segment) { sum += segment.length; });
            QCOMPARE(chart.legend.size(), 8);
            QCOMPARE(sum, 500'500);
        }
        QCOMPARE(view::hotSpots(comparison, {}).table.rows.size(), 1101);
    }

    void differencesAreAgainstTheBaselineAndTheOriginalOrTheChosenOne()
    {
        Comparison comparison = threeVariants();
        comparison.runs.push_back(trainingRun("cpu,simd=off", 3, 1));
        using Places = std::vector<std::size_t>;
        QCOMPARE(referencesOf(comparison, {.run = 3}), (Places{0, 2}));
        comparison.runs[3].clonedFrom = 1;
        QCOMPARE(referencesOf(comparison, {.run = 3}), (Places{0, 1}));
        QCOMPARE(referencesOf(comparison, {.run = 0, .against = 2}), Places{2});
        QCOMPARE(referencesOf(comparison, {.run = 0}), Places());
        comparison.runs[3].clonedFrom = 7;
        QCOMPARE(referencesOf(comparison, {.run = 3}), Places{0});
    }

    void aFusedOperatorIsComparedWithAllThatItReplaces()
    {
        Comparison comparison{.runs = {trainingRun("cpu,fuse=off", 0, 4), trainingRun("cpu", 1, 5)}};
        comparison.runs[1].operators[0].fusedInto = "convs.0.nn · transform";
        comparison.runs[1].operators[0].metrics = {};
        // Alone it would seem to have lost 2 ms.
        const std::string rows = rowsOf(view::hotSpots(comparison, {.run = 1, .grouping = Grouping::Operator}).table);
        VERIFY_CONTAINS(rows, "convs.0.nn · transform (+1 fused)|8.00 ms|10.0 ms|22.2%|−2.00 ms|");
        VERIFY_CONTAINS(rows, "convs.0 · aggregate|4.00 ms|fused||||");
    }

    void aBackwardOperatorHasTheLineOfItsForwardOne()
    {
        const Comparison comparison = threeVariants();
        const Run& run = comparison.runs.front();
        QCOMPARE(sourceLineOf(comparison, run, run.operators[2]).text, "return linear(h, 2)");
        QCOMPARE(sourceLineOf(comparison, run, run.operators[3]).line, 0);
    }

    void aTraceShowsOneStepAndItsCallsWithinTheirThread()
    {
        TracedStep step{.milliseconds = 10};
        step.phases.at(static_cast<std::size_t>(StepPhase::Forward)).hostMs = 10;
        const Run run{.variant = "t.json",
                      .spans = {{}},
                      .imported = true,
                      .rowNames = {"CPU thread 7", "CPU thread 7 (2)", "CPU thread 8"},
                      .trace = TraceFigures{
                          {step, step}, {{"GCNConv_0"}}, {{"aten::mm", StepPhase::Forward, 0, 2, {.hostMs = 14}}}}};
        Comparison comparison{.runs = {run}};
        comparison.runs[0].operators.emplace_back();
        QCOMPARE(rowsOf(view::hotSpots(comparison, {}).table),
                 "GCNConv_0|7.00 ms|70.0%\n· aten::mm|7.00 ms|70.0%\nPython and waiting|3.00 ms|30.0%\n");
        QCOMPARE(std::get<Bars>(view::timeByOperator(comparison, {}).drawing).bars.at(0).endLabel, "10.0 ms");
        const auto tracks = std::get<Timeline>(view::timeline(comparison, {}).drawing).tracks;
        QVERIFY(!tracks.at(1).nested && tracks.at(2).nested && tracks.at(2).label.empty() && !tracks.at(3).nested);
    }

    void unavailableMetricsShareOneLine()
    {
        Comparison comparison = threeVariants();
        for (Run& run : comparison.runs) {
            run.metrics.set(metric::breakEven, 5);
            run.metrics.setUnavailable(metric::instructionsPerCycle, "Allow it.");
            run.metrics.setUnavailable(metric::energy, "Allow it.");
        }
        const Chart chart = view::metrics(comparison, {});
        QCOMPARE(firstColumnOf(chart), "Break-even against A");
        QCOMPARE(chart.note, "Unavailable: IPC, Energy. Allow it.");
    }

    void theRooflineNamesItsDots()
    {
        Comparison comparison = threeVariants();
        comparison.roofs = Roofs{.gigaflops = 100, .memoryGigabytes = 10};
        const auto marks = std::get<Lines>(view::rooflineOfLeastBytes(comparison, {.run = 2}).drawing).marks;
        QCOMPARE(marks.front().label, "update");
        QCOMPARE(std::ranges::count_if(
                     marks, [](const Lines::Mark& mark) { return !mark.label.empty() && mark.colour == colourOf(2); }),
                 4);
    }

    void linesThatCoincideAreToldFromThoseThatCross()
    {
        const auto line = [](Colour colour, double from, double to) {
            return Lines::Line{colour, {{0, from}, {1, to}}};
        };
        QCOMPARE(linesOnTopOf({.lines = {line(1, 0, 1), line(2, 1, 0), line(3, 0, 1), line(4, 0.005, 1)}}),
                 (std::vector{2, 0, 1, 0}));
    }

    void aSweepJoinsNumbersAndNoCategories()
    {
        const auto isJoined = [](const char* first, const char* second) {
            std::vector<Comparison> sweep;
            for (const char* value : {first, second}) {
                sweep.push_back(threeVariants());
                sweep.back().point = SweepPoint{.coordinates = {{"axis", value}}};
            }
            return std::get<Lines>(view::sweepTimes(sweep, {}).drawing).lines.at(0).joined;
        };
        QVERIFY(isJoined("16", "64"));
        QVERIFY(!isJoined("gcn", "sage"));
    }

    void everyTabIsInOneGroup()
    {
        std::vector<std::string> grouped;
        for (const TabGroup& group : allTabGroups()) {
            grouped.insert(grouped.end(), group.tabs.begin(), group.tabs.end());
        }
        std::vector<std::string> all = tabNames();
        all.emplace_back("Sweep");
        QVERIFY(std::ranges::is_permutation(grouped, all));
    }
};

} // namespace gnnscope

QTEST_GUILESS_MAIN(gnnscope::ViewsTest)
#include "views_test.moc"
