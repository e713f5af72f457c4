// The real window with a real worker, driven by clicks and keys.
#include "app/ui/chart_canvas.h"
#include "app/ui/chart_card.h"
#include "app/ui/main_window.h"
#include "app/ui/table_view.h"
#include "app/ui/widgets.h"
#include "app/views/labels.h"
#include "support/text.h"
#include "tests/support/process.h"
#include "tests/support/testing.h"

#include <QApplication>
#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QDialog>
#include <QLineEdit>
#include <QMenu>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QTabBar>

#include <csignal>
#include <format>

namespace gnnscope {
namespace {

constexpr int patienceMs = 60'000;

void await(const std::function<bool()>& condition, const char* what)
{
    if (!QTest::qWaitFor(condition, patienceMs)) {
        throw std::runtime_error(std::format("waited in vain for {}", what));
    }
}

/// The visible one of that name.
template <class Widget>
Widget& find(const QWidget& parent, std::string_view name, int index = 0)
{
    QList<Widget*> found = name.empty() ? parent.findChildren<Widget*>() : parent.findChildren<Widget*>(toQt(name));
    found.removeIf([](const Widget* widget) { return !widget->isVisible(); });
    if (index >= found.size()) {
        throw std::runtime_error(std::format("nothing named '{}' is visible", name));
    }
    return *found[index];
}

class User {
public:
    User()
    {
        window.show();
        activate();
        start(6);
        waitForEnd();
    }

    void activate()
    {
        window.activateWindow();
        await([this] { return window.isActiveWindow(); }, "the window");
    }

    void start(int rounds)
    {
        explorer.setRequest({.workload = {.graph = {.name = "karate"}, .threads = 2},
                             .variants = {{"torch-sparse", 0}, {"cpu", 1}},
                             .rounds = rounds});
    }

    void startEndlessRun()
    {
        start(mostRounds);
        await([this] { return explorer.progress().stage.starts_with("Timing"); }, "the rounds");
    }

    void waitForEnd()
    {
        await([this] { return !explorer.running(); }, "the comparison");
        QCoreApplication::processEvents();
    }

    void click(std::string_view name, int index = 0) const
    {
        auto& button = find<QAbstractButton>(window, name, index);
        QTest::mouseClick(&button, Qt::LeftButton, {}, {10, button.height() / 2});
    }

    void choose(std::string_view button, std::string_view entry) const
    {
        click(button);
        auto& menu = find<QMenu>(window, "");
        for (QAction* action : menu.actions()) {
            if (action->text() == toQt(entry)) {
                QTest::mouseClick(&menu, Qt::LeftButton, {}, menu.actionGeometry(action).center());
            }
        }
    }

    void type(std::string_view field, const std::string& text)
    {
        auto& edit = find<QLineEdit>(window, field);
        edit.activateWindow();
        await([&] { return edit.isActiveWindow(); }, "the dialog");
        QTest::mouseClick(&edit, Qt::LeftButton);
        QTest::keyClick(&edit, Qt::Key_A, Qt::ControlModifier);
        QTest::keyClicks(&edit, toQt(text));
        QTest::keyClick(&edit, Qt::Key_Return);
        activate();
    }

    /// In the import dialog.
    void waitForPreview() const
    {
        await([this] { return !find<QLabel>(find<QDialog>(window, ""), "note").text().startsWith(toQt("Reading")); },
              "the preview");
    }

    void drop(const std::string& file)
    {
        QMimeData data;
        data.setUrls({QUrl::fromLocalFile(toQt(file))});
        QDragEnterEvent enter({500, 400}, Qt::CopyAction, &data, Qt::LeftButton, {});
        QDropEvent dropped({500, 400}, Qt::CopyAction, &data, Qt::LeftButton, {});
        QCoreApplication::sendEvent(&window, &enter);
        QCoreApplication::sendEvent(&window, &dropped);
        waitForPreview();
    }

    void openTab(int index) const
    {
        auto& tabs = find<QTabBar>(window, "");
        QTest::mouseClick(&tabs, Qt::LeftButton, {}, tabs.tabRect(index).center());
        QCoreApplication::processEvents();
    }

    ChartCard& card(Describe view) const
    {
        for (int index = 0;; ++index) {
            if (auto& found = find<ChartCard>(window, "", index); found.view() == view) {
                return found;
            }
        }
    }

    /// As the cards show them.
    std::string variants() const
    {
        std::vector<std::string> titles;
        for (const QAbstractButton* button : window.findChildren<QAbstractButton*>(toQt("variantCard"))) {
            titles.push_back(button->accessibleName().section(toQt(", "), 0, 0).toStdString());
        }
        return joined(titles, " | ");
    }

    std::string label(std::string_view name) const { return find<QLabel>(window, name).text().toStdString(); }
    std::size_t storedCount() const { return explorer.workspace()->list().size(); }
    void signalWorker(int signal) const
    {
        await([this] { return explorer.worker().processId() > 0; }, "the worker");
        kill(static_cast<pid_t>(explorer.worker().processId()), signal);
    }

    Sandbox sandbox;
    Explorer explorer{toQt(builtProgram("gnnscope")), sandbox.path("test.gnnscope")};
    MainWindow window{explorer};
};

} // namespace

class WindowTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() { applyLook(); }

    void opensAGraphFromTheKeyboard()
    {
        User user;
        QTest::keyClick(&user.window, Qt::Key_O, Qt::ControlModifier);
        user.type("fileNameEdit", user.sandbox.write("ring.csv", "0,1\n1,2\n2,0\n"));
        user.waitForPreview();
        QTest::keyClick(&find<QPushButton>(user.window, "load"), Qt::Key_Space);
        user.waitForEnd();
        VERIFY_CONTAINS(find<QPushButton>(user.window, "graph").text().toStdString(), "ring.csv · 3 nodes, 3 edges");
        VERIFY_CONTAINS(user.label("status"), "stored as comparison 2");
        user.choose("graph", "Undirected");
        user.waitForEnd();
        QCOMPARE(user.explorer.comparison().graph.edges, 6);
    }

    void aDroppedBadFileSaysWhyAndLosesNothing()
    {
        User user;
        user.drop(user.sandbox.write("bad.txt", "0 1\n1 2\n<b>\n"));
        VERIFY_CONTAINS(user.label("problem"), "bad.txt: line 3");
        QVERIFY(!find<QPushButton>(user.window, "load").isEnabled());
        QTest::keyClick(&find<QDialog>(user.window, ""), Qt::Key_Escape);
        user.explorer.open(user.sandbox.path("bad.txt"));
        user.waitForEnd();
        VERIFY_CONTAINS(user.label("error"), "bad.txt: line 3");
        QCOMPARE(user.explorer.comparison().graph.title, "karate");
        QVERIFY(find<QPushButton>(user.window, "export").isEnabled());
    }

    void anImportIsCorrectedBeforeItLoadsAndStoredWithTheWorkload()
    {
        User user;
        user.drop(user.sandbox.write("calls.csv", "from,to,date\nann,bo,03/04/2024\nbo,cy,05/04/2024\n"));
        VERIFY_CONTAINS(user.label("problem"), "ambiguous");
        auto& role = find<QComboBox>(user.window, "role", 2);
        QCOMPARE(role.currentText(), toQt("time"));
        QTest::keyClick(&role, Qt::Key_Down);
        QCoreApplication::processEvents();
        user.click("undirected");
        user.waitForPreview();
        VERIFY_CONTAINS(find<TableView>(find<QDialog>(user.window, ""), "").text().toStdString(),
                        "First time\t1712102400");
        QCOMPARE(user.storedCount(), 1);

        user.click("load");
        user.waitForEnd();
        const Comparison stored = user.explorer.workspace()->load(std::nullopt);
        QCOMPARE(stored.graph.edges, 4);
        VERIFY_CONTAINS(repeatCommand(stored), "--undirected --columns source,target,time-dmy");
    }

    void aToggleChangesTheCharts()
    {
        User user;
        const auto reluCell = [&] {
            return find<TableView>(user.card(view::operatorTable), "").item(3, 2)->text().toStdString();
        };
        QCOMPARE(reluCell(), "fused");
        user.click("fuse");
        user.waitForEnd();
        QCOMPARE(user.variants(), "A · torch-sparse | B · cpu,fuse=off");
        QVERIFY(reluCell().ends_with("s"));

        QTest::keyClick(&find<QComboBox>(user.window, "reorder"), Qt::Key_Down);
        user.waitForEnd();
        user.openTab(3);
        const auto& pictures = std::get<Pictures>(user.card(view::adjacency).chart().drawing).pictures;
        QCOMPARE(pictures.at(1).caption, "B · cpu,fuse=off,reorder=degree");
        QVERIFY(pictures[0].cells.shades != pictures[1].cells.shades);
    }

    void variantsKeepTheirLettersAndControlsSayWhyNot()
    {
        User user;
        user.click("balance");
        user.click("clone");
        user.click("makeBaseline");
        user.click("addVariant");
        user.waitForEnd();
        QCOMPARE(user.variants(), "C · cpu,balance=off | A · torch-sparse | B · cpu,balance=off | D · cpu");
        QCOMPARE(user.card(view::speedups).chart().title, "Speed-up over C");

        user.click("variantCard", 1);
        QVERIFY(!find<QCheckBox>(user.window, "fuse").isEnabled());
        VERIFY_CONTAINS(user.label("reason"), "libtorch");
        user.click("remove");
        user.waitForEnd();
        QCOMPARE(user.variants(), "C · cpu,balance=off | B · cpu,balance=off | D · cpu");
        QVERIFY(user.explorer.complete());
    }

    void modelAndTaskAreChosenFromMenus()
    {
        User user;
        user.choose("model", "sage");
        user.choose("task", "Training");
        user.choose("model", "Settings…");
        user.type("hidden", "12");
        user.waitForEnd();
        QCOMPARE(workloadText(user.explorer.comparison()), "sage (hidden 12, layers 2), training step");
    }

    void aModelIsCheckedAsItIsTypedAndThenRun()
    {
        User user;
        user.openTab(5);
        auto& editor = find<QPlainTextEdit>(user.window, "modelText");
        QTest::keyClick(&editor, Qt::Key_A, Qt::ControlModifier);
        QTest::keyClicks(&editor, toQt("model mine():"));
        QTest::keyClick(&editor, Qt::Key_Return);
        QTest::keyClicks(&editor, toQt("  return gat_con"));
        await([&] { return user.label("verdict").starts_with("line 2, column 10: unknown name"); }, "the fault");
        QCOMPARE(editor.extraSelections().at(0).cursor.selectedText(), toQt("gat_con"));
        QTest::keyClicks(&editor, toQt("v(x, classes)"));
        await([&] { return user.label("verdict").ends_with("nodes × 2."); }, "the verdict");
        VERIFY_CONTAINS(find<QPlainTextEdit>(user.window, "generatedCode").toPlainText().toStdString(),
                        "gnn.GATConv(34, 2");
        user.click("runModel");
        user.waitForEnd();
        QCOMPARE(user.explorer.comparison().modelName, "mine");
        QCOMPARE(std::get<Diagram>(user.card(view::operatorGraph).chart().drawing).boxes.at(8).fusedInto,
                 "layer 1 · aggregate");
    }

    void trainingToTheEndDrawsItsCurves()
    {
        User user;
        QVERIFY(!find<QTabBar>(user.window, "").isTabVisible(6));
        user.choose("task", "Train to the end…");
        user.type("Epochs", "12");
        user.waitForEnd();
        user.openTab(6);
        QCOMPARE(std::get<Lines>(user.card(view::scoreByTime).chart().drawing).lines.at(1).points.size(), 12);
    }

    void aTraceIsImportedAndARunFollowsIt()
    {
        User user;
        QTest::keyClick(&user.window, Qt::Key_I, Qt::ControlModifier);
        user.type("fileNameEdit",
                  user.sandbox.write("t.json", R"([{"ph": "X", "name": "aten::mm", "ts": 0, "dur": 5}])"));
        await([&] { return user.explorer.comparison().imported(); }, "the trace");
        QCOMPARE(user.variants(), "A · t.json");
        QVERIFY(!find<QPushButton>(user.window, "clone").isEnabled());
        user.click("run");
        user.waitForEnd();
        QCOMPARE(user.variants(), "A · torch-sparse | B · cpu");
    }

    void cancelStopsAndRunStartsAgain()
    {
        User user;
        const qint64 worker = user.explorer.worker().processId();
        user.startEndlessRun();
        user.click("cancel");
        VERIFY_CONTAINS(user.label("status"), "not stored");
        QVERIFY(!find<QPushButton>(user.window, "export").isEnabled());
        user.click("run");
        QVERIFY(user.explorer.running());
        QTest::keyClick(&user.window, Qt::Key_Escape);
        QVERIFY(!user.explorer.running());

        user.start(6);
        user.waitForEnd();
        QCOMPARE(user.storedCount(), 2);
        QCOMPARE(user.explorer.worker().processId(), worker);
    }

    void survivesTheWorkersDeath()
    {
        User user;
        user.startEndlessRun();
        user.signalWorker(SIGKILL);
        user.waitForEnd();
        VERIFY_CONTAINS(user.label("error"), "The worker stopped");
        QTest::keyClick(&user.window, Qt::Key_F5);
        await([&] { return user.explorer.progress().stage.starts_with("Timing"); }, "a new worker");
        QCOMPARE(user.explorer.error(), "");
    }

    void aWorkerThatStopsAnsweringIsReplaced()
    {
        User user;
        const qint64 worker = user.explorer.worker().processId();
        user.signalWorker(SIGSTOP);
        user.click("run");
        user.waitForEnd();
        QVERIFY(user.explorer.complete());
        QCOMPARE_NE(user.explorer.worker().processId(), worker);
    }

    void historyReopensWithoutRunning()
    {
        User user;
        const std::vector<double> samples = user.explorer.comparison().runs[1].samplesMs;
        user.click("prefetch");
        user.waitForEnd();
        user.click("history");
        auto& table = find<TableView>(find<QDialog>(user.window, ""), "");
        QCOMPARE(table.rowCount(), 2);
        QTest::keyClick(&table, Qt::Key_Down);
        QTest::keyClick(&table, Qt::Key_Return);
        QVERIFY(!user.explorer.running());
        QCOMPARE(user.variants(), "A · torch-sparse | B · cpu");
        QCOMPARE(user.explorer.comparison().runs[1].samplesMs, samples);
        QVERIFY(find<QCheckBox>(user.window, "prefetch").isChecked());
        QCOMPARE(user.storedCount(), 2);
    }

    void exportsAReport()
    {
        User user;
        user.click("export");
        user.type("fileNameEdit", user.sandbox.path("report"));
        VERIFY_CONTAINS(contentOf(user.sandbox.path("report.html")), "<h1>gcn on karate</h1>");
        QCOMPARE(user.label("stage"), "Wrote report.html");
    }

    void anOperatorIsSelectedInEveryView()
    {
        User user;
        auto& canvas = find<ChartCanvas>(user.card(view::timeByOperator), "");
        const Hotspot widest =
            std::ranges::max(canvas.hotspots(), {}, [](const Hotspot& spot) { return spot.area.width(); });
        QTest::mouseClick(&canvas, Qt::LeftButton, {}, widest.area.center().toPoint());
        auto& table = find<TableView>(user.card(view::operatorTable), "");
        QCOMPARE(table.selectedItems().value(0, table.item(3, 1))->text().toStdString(), widest.operatorName);

        QTest::mouseClick(table.viewport(), Qt::LeftButton, {}, table.visualItemRect(table.item(3, 0)).center());
        user.openTab(1);
        QCOMPARE(find<ChartCanvas>(user.window, "").options().selectedOperator, "layer 1 · relu");
        user.openTab(2);
        QCOMPARE(user.card(view::hitRates).chart().title, "Hit rates of layer 1 · relu");
    }

    void theTimelineZoomsAndPans()
    {
        User user;
        user.openTab(1);
        auto& canvas = find<ChartCanvas>(user.window, "");
        const double whole = wholeTime(std::get<Timeline>(user.card(view::timeline).chart().drawing)).high;
        const auto window = [&] { return canvas.options().timeWindow.value_or(Interval{0, whole}); };
        user.click("zoomIn");
        QCOMPARE(window().high, whole / 2);
        QTest::keyClick(&canvas, Qt::Key_Right);
        QCOMPARE(window().low, whole / 10);
        QTest::keyClick(&canvas, Qt::Key_0);
        QCOMPARE(window().high, whole);
    }

    void everyChartHasATableAndAnImage()
    {
        User user;
        int charts = 0;
        for (int tab = 0; tab < find<QTabBar>(user.window, "").count(); ++tab) {
            if (!find<QTabBar>(user.window, "").isTabVisible(tab)) {
                continue;
            }
            user.openTab(tab);
            for (const ChartCard* card : user.window.findChildren<ChartCard*>()) {
                if (!card->isVisible() || !card->chart().whyEmpty.empty() ||
                    std::holds_alternative<std::monostate>(card->chart().drawing)) {
                    continue;
                }
                ++charts;
                QGuiApplication::clipboard()->clear();
                QTest::mouseClick(&find<QPushButton>(*card, "copy"), Qt::LeftButton);
                QVERIFY(!QGuiApplication::clipboard()->image().allGray());
                QTest::mouseClick(&find<QPushButton>(*card, "showTable"), Qt::LeftButton);
                QCOMPARE_GT(find<TableView>(*card, "").rowCount(), 0);
                QTest::mouseClick(&find<QPushButton>(*card, "copy"), Qt::LeftButton);
                VERIFY_CONTAINS(QGuiApplication::clipboard()->text().toStdString(),
                                card->chart().table.columns[1].title);
            }
        }
        QCOMPARE_GE(charts, 9);
    }
};

} // namespace gnnscope

QTEST_MAIN(gnnscope::WindowTest)
#include "window_test.moc"
