// The window as a student and an explorer meet it: lessons, findings, sweeps, and desktop habits.
#include "app/findings/findings.h"
#include "app/report/compose.h"
#include "app/scripts/lesson.h"
#include "app/ui/sweep_page.h"
#include "tests/support/user.h"

#include <QAccessible>
#include <QDialogButtonBox>
#include <QScrollBar>
#include <SQLiteCpp/Database.h>

namespace gnnscope {
namespace {

constexpr std::string_view shortLesson = R"(title = "Counting"
[[step]]
question = "How many levels?"
graph = "karate"
task = "bfs"
source = "0"
variants = ["cpu"]
tab = "traversal"
[[step.answer]]
label = "Many"
when = "A.bfs.levels > 9"
explain = "Long."
[[step.answer]]
label = "Few"
explain = "{A.bfs.levels} levels and {A.bfs.levels - 1} hops for {graph.nodes} nodes."
)";

void confirm(const User& user, int depth)
{
    auto& dialog = find<QDialog>(user.window, "", depth);
    QTest::mouseClick(dialog.findChild<QDialogButtonBox*>(Qt::FindDirectChildrenOnly)->button(QDialogButtonBox::Ok),
                      Qt::LeftButton);
}

QStringList clippedTitles(const QWidget& window)
{
    QStringList clipped;
    for (const QLabel* title : window.findChildren<QLabel*>("title")) {
        const QRect needed =
            title->fontMetrics().boundingRect(title->rect(), title->wordWrap() ? Qt::TextWordWrap : 0, title->text());
        // A label rounds a word's width down, and the bounding box up.
        if (title->isVisible() && (needed.width() > title->width() + 1 || needed.height() > title->height())) {
            clipped << title->text();
        }
    }
    return clipped;
}

} // namespace

class ClassroomTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() { applyLook(toQt("light")); }

    void everyLessonPlaysThrough()
    {
        User user;
        user.click("lessons");
        QCOMPARE_GE(builtInLessons().size(), 8);
        for (const std::string& name : builtInLessons()) {
            // This one needs PyG, so the tests of the Python package play it.
            if (name == "12-your-script") {
                continue;
            }
            Q_EMIT user.explorer.lessonOpened(name);
            for (const Lesson::Step& step : Lesson::open(name).steps) {
                QCoreApplication::processEvents();
                QVERIFY(!find<QPushButton>(user.window, "experiment").isEnabled());
                user.click("option");
                user.click("experiment");
                user.waitForEnd();
                QCOMPARE(user.explorer.error(), "");
                const Answer answer = user.explorer.workspace()->answers().back();
                QCOMPARE(answer.question, step.question);
                QVERIFY2(answer.outcome != undecided && answer.explanation.find("unavailable") == std::string::npos,
                         answer.explanation.c_str());
                VERIFY_CONTAINS(user.label("outcome"), answer.explanation);
                QCOMPARE(user.currentTab(), step.tab);
                if (!step.chart.empty()) {
                    const Document report = compose({.answers = {{answer, user.explorer.comparison()}}}, {});
                    QVERIFY(std::ranges::any_of(report.blocks, [&](const Document::Block& block) {
                        return std::holds_alternative<Chart>(block) && std::get<Chart>(block).title == step.chart;
                    }));
                }
                QVERIFY(user.shows("details"));
                user.click("next");
            }
        }
    }

    void aWrongPredictionAndANoteReachTheLabReport()
    {
        User user;
        user.explorer.open(user.sandbox.write("own.toml", shortLesson));
        QCoreApplication::processEvents();
        user.click("option");
        user.click("experiment");
        user.waitForEnd();
        QCOMPARE(user.label("outcome"), "Not as you predicted: Few.\n\n4 levels and 3 hops for 34 nodes.");
        find<QPlainTextEdit>(user.window, "lessonNote").setPlainText(toQt("A small world"));
        // The second prediction is right, since the first one's result has been seen.
        user.click("option", 1);
        user.click("experiment");
        user.waitForEnd();
        user.type("student", "Student 7");
        user.click("labReport");
        user.click("saveReport");
        user.type("fileNameEdit", user.sandbox.path("lab.md"));
        const std::string report = contentOf(user.sandbox.path("lab.md"));
        VERIFY_CONTAINS(report, "# Lab report of Student 7\n\n**Of 1 first prediction, the measurements bore out 0.");
        VERIFY_CONTAINS(report, "Run again. Predicted: Few.");
        VERIFY_CONTAINS(report, "- Predicted: Many\n- Found: Few");
        VERIFY_CONTAINS(report, "Note: A small world");
    }

    void aLessonsFaultsHaveTheirLine()
    {
        for (const auto& [from, to, message] : std::vector<std::array<std::string, 3>>{
                 {"tab =", "command =", "l:8: unknown key 'command'"},
                 {"A.bfs.levels >", "B.bfs.levels >", "l:11: 'B.bfs.levels' does not begin"},
                 {"> 9", "is 9", "l:11: a condition is"},
                 {"{A.bfs.levels}", "{A.bfs.level}", "l:15: unknown metric"},
                 {"traversal", "nowhere", "l:8: unknown tab"}}) {
            VERIFY_CONTAINS(inputErrorOf([&] { Lesson::parse("l", replaced(shortLesson, from, to)); }), message);
        }
    }

    void aFindingShowsItsEvidenceAndIsTried()
    {
        User user;
        user.explorer.setRequest({.workload = {.graph = {.name = "stream"},
                                               .model = "tgat",
                                               .settings = {{"hidden", 8}},
                                               .threads = 2,
                                               .events = 600},
                                  .variants = {{"torch-scatter", 0}},
                                  .rounds = 1});
        user.waitForEnd();
        // Their order follows from times.
        const std::vector<Finding> findings = findingsOf(user.explorer.comparison());
        const auto place = std::ranges::find(findings, "temporal-redundancy", &Finding::rule) - findings.begin();
        user.openTab("Findings");
        user.click("evidence", static_cast<int>(place));
        QCOMPARE(user.currentTab(), "Temporal");
        QCOMPARE(user.card(view::repeats).chart().whyEmpty, "");
        user.openTab("Findings");
        user.click("tryIt", static_cast<int>(place));
        user.waitForEnd();
        QCOMPARE(user.variants(), "A · torch-scatter | B · torch-scatter,dedup");
        user.openTab("Compare");
        VERIFY_CONTAINS(user.label("gain"), "Measured: ");
    }

    void aVariantIsTakenApart()
    {
        User user;
        user.openTab("Findings");
        user.click("ablate");
        user.waitForEnd();
        QCOMPARE(user.card(view::waterfall).chart().table.rows.at(1).cells.front().text, "+ simd");
        QCOMPARE(user.explorer.request().study, Study::None);
    }

    void aSweepIsBuiltRunAndDrawn()
    {
        User user;
        user.openTab("Sweep");
        user.type("axisValues", "4, 8");
        VERIFY_CONTAINS(user.label("sweepStatus"), "2 points");
        user.click("runSweep");
        const QList<ChartCard*> cards = find<SweepPage>(user.window, "").findChildren<ChartCard*>();
        await([&] { return cards.back()->chart().table.rows.size() == 2; }, "both points");
        QCOMPARE(std::get<Lines>(find<ChartCard>(user.window, "").chart().drawing).lines.at(1).points.size(), 2);
    }

    void editsAreUndoneAndRedone()
    {
        User user;
        user.click("fuse");
        user.click("clone");
        QTest::keySequence(&user.window, QKeySequence::Undo);
        QCOMPARE(user.variants(), "A · torch-sparse | B · cpu,fuse=off");
        QTest::keySequence(&user.window, QKeySequence::Undo);
        QCOMPARE(user.variants(), "A · torch-sparse | B · cpu");
        QVERIFY(!user.explorer.canUndo());
        QTest::keySequence(&user.window, QKeySequence::Redo);
        QCOMPARE(user.variants(), "A · torch-sparse | B · cpu,fuse=off");
    }

    void historySearchesRenamesAndDeletes()
    {
        User user;
        user.click("fuse");
        user.waitForEnd();
        user.click("history");
        const auto& table = find<TableView>(find<QDialog>(user.window, ""), "");
        find<QLineEdit>(user.window, "search").setText(toQt("KARATE fuse"));
        QCOMPARE(table.rowCount(), 1);
        user.click("rename");
        find<QLineEdit>(user.window, "Name").setText(toQt("it's 100%"));
        confirm(user, 1);
        QCOMPARE(user.explorer.workspace()->load(2).title, "it's 100%");
        user.click("delete");
        confirm(user, 1);
        QCOMPARE(table.rowCount(), 0);
        QCOMPARE(user.explorer.workspace()->load().id, 1);
    }

    void aResultThatCannotBeStoredIsSavedElsewhere()
    {
        User user;
        SQLite::Database(user.sandbox.path("test.gnnscope"), SQLite::OPEN_READWRITE)
            .exec("CREATE TRIGGER full BEFORE INSERT ON runs BEGIN SELECT raise(FAIL, 'disk full'); END");
        user.click("fuse");
        user.waitForEnd();
        VERIFY_CONTAINS(user.label("error"), "could not be stored: disk full");
        user.click("saveElsewhere");
        user.type("fileNameEdit", user.sandbox.path("other"));
        QCOMPARE(Workspace(user.sandbox.path("other.gnnscope"), Workspace::IfMissing::Fail).load().runs.at(1).variant,
                 "cpu,fuse=off");
        QCOMPARE(user.explorer.error(), "");
    }

    void twoProcessesWriteBesideTheWindow()
    {
        User user;
        std::array<QProcess, 2> writers;
        for (QProcess& writer : writers) {
            writer.start(toQt("/bin/sh"),
                         {toQt("-c"),
                          toQt(R"(for i in 1 2 3; do "$0" run karate --variant cpu --rounds 1 --workspace "$1"; done)"),
                          toQt(builtProgram("gnnscope")), toQt(user.sandbox.path("test.gnnscope"))});
        }
        std::size_t own = 1;
        for (; writers[0].state() != QProcess::NotRunning || writers[1].state() != QProcess::NotRunning; ++own) {
            user.start(1);
            user.waitForEnd();
        }
        QCOMPARE(user.storedCount(), own + 6);
    }

    void everyControlHasANameAndEveryTabFitsASmallScreen()
    {
        User user;
        user.window.resize(1280, 680);
        user.click("lessons");
        std::string nameless;
        for (const std::string& tab : user.tabs()) {
            user.openTab(tab);
            QCOMPARE(user.window.size(), QSize(1280, 680));
            QCOMPARE(clippedTitles(user.window).join(u';').toStdString(), "");
            for (QWidget* widget : user.window.findChildren<QWidget*>()) {
                if (widget->isVisible() && (widget->focusPolicy() & Qt::TabFocus) != 0 &&
                    widget->focusProxy() == nullptr && widget->accessibleName().isEmpty() &&
                    QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name).isEmpty()) {
                    nameless += std::format("{} {} in {}; ", widget->metaObject()->className(),
                                            widget->objectName().toStdString(), tab);
                }
            }
        }
        QVERIFY2(nameless.empty(), nameless.c_str());
    }

    void noChildOutlivesAKilledWindow()
    {
        const Sandbox sandbox;
        QProcess window;
        window.start(toQt(builtProgram("gnnscope-ui")), {toQt("--workspace"), toQt(sandbox.path("w.gnnscope"))});
        std::string child;
        await(
            [&] {
                return !(child = trimmed(contentOf(std::format("/proc/{0}/task/{0}/children", window.processId()))))
                            .empty();
            },
            "the worker");
        await([&] { return contentOf("/proc/" + child + "/cmdline").find("worker") != std::string::npos; },
              "its start");
        window.kill();
        window.waitForFinished();
        QTRY_COMPARE(contentOf("/proc/" + child + "/cmdline"), "");
    }
};

} // namespace gnnscope

QTEST_MAIN(gnnscope::ClassroomTest)
#include "classroom_test.moc"
