// The real window with a real worker, driven by clicks and keys.
#include "app/views/descriptions.h"
#include "app/views/repeat_command.h"
#include "support/files.h"
#include "tests/support/user.h"

#include <QTabWidget>

namespace gnnscope {

class WindowTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() { applyLook(toQt("light")); }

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

    void thePreviewOfATypedGraphDrawsItsSchema()
    {
        User user;
        user.drop(user.sandbox.write("ratings.csv", "user,movie\n1,1\n2,1\n2,8\n"));
        auto& tabs = find<QTabWidget>(find<QDialog>(user.window, ""), "");
        QCOMPARE(tabs.tabText(tabs.currentIndex()), toQt("Edges"));
        user.click("typed");
        user.waitForPreview();
        QCOMPARE(tabs.tabText(tabs.currentIndex()), toQt("Schema"));
        const std::vector<Hotspot>& boxes = qobject_cast<ChartCanvas*>(tabs.currentWidget())->hotspots();
        QCOMPARE(boxes.size(), 3);
        QCOMPARE(boxes[0].tip, "user/to/movie: 3 edges");
        QCOMPARE(boxes[2].tip, "movie: 2 nodes, no features");
    }

    void aNodeTablesRolesAreShownAndCorrected()
    {
        User user;
        user.sandbox.write("g/nodes.csv", "id,size,age,label\na,1,5,x\nb,2,6,y\nc,3,7,x\n");
        user.sandbox.write("g/edges.csv", "from,to\na,b\nb,c\n");
        user.drop(user.sandbox.path("g"));
        find<QTabWidget>(find<QDialog>(user.window, ""), "").setCurrentIndex(1);
        auto& role = find<QComboBox>(user.window, "role", 2);
        QCOMPARE(role.currentText(), toQt("feature"));
        QTest::keyClick(&role, Qt::Key_End);
        QCoreApplication::processEvents();
        user.waitForPreview();
        user.click("load");
        user.waitForEnd();
        const Comparison stored = user.explorer.workspace()->load(std::nullopt);
        QCOMPARE(stored.graph.nodeFeatures, 1);
        VERIFY_CONTAINS(repeatCommand(stored), "--node-columns id,feature,skip,label");
    }

    void aToggleChangesTheCharts()
    {
        User user;
        const auto reluCell = [&] { return user.hotSpot("layer 1 · relu").text(1).toStdString(); };
        QCOMPARE(reluCell(), "fused");
        user.click("fuse");
        user.waitForEnd();
        QCOMPARE(user.variants(), "A · torch-sparse | B · cpu,fuse=off");
        QVERIFY(reluCell().ends_with("s"));

        QTest::keyClick(&find<QComboBox>(user.window, "reorder"), Qt::Key_Down);
        user.waitForEnd();
        user.openTab("Graph");
        const auto& pictures = std::get<Pictures>(user.card(view::adjacency).chart().drawing).pictures;
        QCOMPARE(pictures.at(1).caption, "B · cpu,fuse=off,reorder=community");
        QVERIFY(pictures[0].cells.shades != pictures[1].cells.shades);
    }

    void variantsKeepTheirLettersAndShowTheirOwnSwitches()
    {
        User user;
        user.click("balance");
        user.click("clone");
        user.click("makeBaseline");
        user.click("addVariant");
        user.waitForEnd();
        QCOMPARE(user.variants(), "C · cpu,balance=off | A · torch-sparse | B · cpu,balance=off | D · cpu");
        QCOMPARE(user.card(view::speedups).chart().title, "Speed-up over C · cpu,balance=off");

        user.click("variantCard", 1);
        QVERIFY(!user.shows("fuse") && user.shows("reuse-buffers"));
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
        user.openTab("Model");
        auto& editor = find<QPlainTextEdit>(user.window, "modelText");
        QTest::keyClick(&editor, Qt::Key_A, Qt::ControlModifier);
        QTest::keyClicks(&editor, toQt("model mine():"));
        QTest::keyClick(&editor, Qt::Key_Return);
        QTest::keyClicks(&editor, toQt("return gat_con"));
        await([&] { return user.label("verdict").starts_with("line 2, column 12: unknown name"); }, "the fault");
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
        QCOMPARE(std::ranges::count(user.tabs(), "Training"), 0);
        user.choose("task", "Train to the end…");
        user.type("Epochs", "12");
        user.waitForEnd();
        user.openTab("Training");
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
        user.openTab("Steps");
        QCOMPARE(user.card(view::stepPhases).chart().table.rows.at(0).cells.at(2).text, "5.00 µs");
        QVERIFY(!user.shows("clone") && !user.shows("graph") && !user.shows("fuse"));
        QCOMPARE(user.label("traceContext"), "t.json: an imported trace of 1 step on the CPU");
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
        user.click("saveReport");
        user.type("fileNameEdit", user.sandbox.path("report.html"));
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
        QVERIFY(user.hotSpot(widest.operatorName).isSelected());

        user.clickHotSpot("layer 1 · relu");
        user.openTab("Timeline");
        QCOMPARE(find<ChartCanvas>(user.window, "").options().selectedOperator, "layer 1 · relu");
        user.openTab("Cache");
        QCOMPARE(user.card(view::hitRates).chart().title, "Hit rates of layer 1 · relu");
    }

    void otherHardwareIsTriedFromItsTab()
    {
        User user;
        user.openTab("Cache");
        user.type("cacheGeometry", "4K/2,line=32");
        user.waitForEnd();
        QCOMPARE(user.explorer.comparison().simulatedCaches.at(0).lineBytes, 32);
        user.type("cacheGeometry", "4K/0");
        VERIFY_CONTAINS(user.label("error"), "SIZE/WAYS");

        user.openTab("Distributed");
        QVERIFY(!user.shows(view::partitionings));
        QTest::keyClick(&find<QWidget>(user.window, "parts"), Qt::Key_Up);
        user.waitForEnd();
        QCOMPARE(user.card(view::partitionings).chart().table.rows.size(), 3);
    }

    void theTaskDecidesTheTabsAndTheSwitches()
    {
        User user;
        QVERIFY(!user.shows("feature-cache"));
        QTest::keyClick(&find<QComboBox>(user.window, "reorder"), Qt::Key_Down);
        user.choose("task", "Mini-batches");
        QTest::keyClick(&find<QComboBox>(user.window, "feature-cache"), Qt::Key_Down);
        user.waitForEnd();
        QCOMPARE(user.variants(), "A · torch-sparse | B · cpu,feature-cache=presample");
        QCOMPARE(std::ranges::count(user.tabs(), "Distributed"), 0);
        user.openTab("Batches");
        QCOMPARE(std::get<Lines>(user.card(view::policies).chart().drawing).lines.size(), 6);
    }

    void tilesAreExploredWithoutAGpu()
    {
        User user;
        QCOMPARE(std::ranges::count(user.tabs(), "GPU tiles"), 0);
        user.explorer.setRequest(
            {.workload = {.graph = {.name = "rmat:scale=10"}}, .variants = {{"cpu,tiles"}}, .rounds = 1});
        user.waitForEnd();
        user.openTab("GPU tiles");
        auto& canvas = find<ChartCanvas>(user.card(view::tileMaps), "");
        // Only tiles that are drawn large enough get a tip.
        canvas.setFixedWidth(480);
        const auto tilesOfTheFile = [&] {
            return std::ranges::count_if(canvas.hotspots(),
                                         [&](const Hotspot& spot) { return 2 * spot.area.left() < canvas.width(); });
        };
        QCOMPARE(tilesOfTheFile(), 0);
        QTest::mouseDClick(&canvas, Qt::LeftButton, {}, {100, 100});
        QCOMPARE_GT(tilesOfTheFile(), 30);
        QTest::mouseDClick(&canvas, Qt::LeftButton, {}, {100, 100});
        QCOMPARE_LT(tilesOfTheFile(), 15);

        QCOMPARE(user.card(view::multiprocessorLoads).chart().table.rows.size(), 132);
        QTest::keyClick(&find<QComboBox>(user.window, "gpuModel"), Qt::Key_Down);
        user.waitForEnd();
        QCOMPARE(user.card(view::multiprocessorLoads).chart().table.rows.size(), 108);
    }

    void theTimelineZoomsAndPans()
    {
        User user;
        user.openTab("Timeline");
        auto& canvas = find<ChartCanvas>(user.window, "");
        const double whole =
            TimelineIndex(std::get<Timeline>(user.card(view::timeline).chart().drawing)).wholeTime.high;
        const auto window = [&] { return canvas.options().timeWindow.value_or(Interval{0, whole}); };
        user.click("zoomIn");
        QCOMPARE(window().high, whole / 2);
        QTest::keyClick(&canvas, Qt::Key_Right);
        QCOMPARE(window().low, whole / 10);
        QTest::keyClick(&canvas, Qt::Key_0);
        QCOMPARE(window().high, whole);
    }

    void aCrowdedTimelineDrawsABlockForEachPixelAndEveryLongOne()
    {
        Timeline timeline{.tracks = {{.label = "thread"}}};
        for (int index = 0; index < 100'001; ++index) {
            timeline.tracks[0].blocks.push_back({index * 1.0, 0.5, 0, "short"});
        }
        timeline.tracks[0].blocks[50'017] = {50'017, 1000, 0, "long"};
        timeline.tracks[0].blocks.back() = {100, 0.5, 0, "out of order"};
        ChartCanvas canvas;
        canvas.resize(686, 200); // a plot of about 500 pixels
        canvas.setChart({.drawing = timeline}, "");
        const auto drawn = [&](const char* name) {
            return std::ranges::count(canvas.hotspots(), name, &Hotspot::operatorName);
        };
        QCOMPARE_GT(drawn("short"), 450);
        QCOMPARE_LE(drawn("short"), 510);
        QCOMPARE(drawn("long"), 1);
        QCOMPARE(drawn("out of order"), 1);
        canvas.zoom(1000, 0.505);
        QCOMPARE(drawn("short"), 101); // from 50449.25 to 50549.25 ms
        QCOMPARE(drawn("long"), 1);
        QCOMPARE(drawn("out of order"), 0);
    }

    void everyChartHasATableAndAnImage()
    {
        User user;
        int charts = 0;
        for (const std::string& tab : user.tabs()) {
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

    void cancelKeepsTheEpochsThatHadFinished()
    {
        User user;
        user.explorer.setRequest(
            {.workload = {.graph = {.name = "uniform:nodes=3000"}, .task = "train", .epochs = mostEpochs},
             .variants = {{"cpu", 0}},
             .rounds = 2});
        await(
            [&] {
                return user.explorer.progress().stage.starts_with("Training") && user.explorer.progress().share > 0;
            },
            "some epochs");
        const std::size_t before = user.storedCount();
        user.click("cancel");
        await([&] { return user.explorer.complete(); }, "the finished epochs");
        QCOMPARE(user.storedCount(), before + 1);
        const Comparison stored = user.explorer.workspace()->load();
        QVERIFY(stored.cutShort && stored.rounds == 2 && !stored.runs.front().epochs.empty());
        VERIFY_CONTAINS(user.label("status"), "cut short");
    }

    void aVariantGivesTheLinesForAScript()
    {
        User user;
        user.explorer.selectRun(0);
        QVERIFY(!find<QPushButton>(user.window, "useInScript").isEnabled());
        user.explorer.selectRun(1);
        user.explorer.changeVariant("cpu,reorder=rcm");
        user.click("useInScript");
        find<QDialog>(user.window, "").accept();
        QCOMPARE(QApplication::clipboard()->text().toStdString(),
                 "import gnnscope\n\nmodel = gnnscope.accelerate(model, \"cpu,reorder=rcm\")\n");
    }

    void pythonThatAWorkspaceNamesWaitsForTheUser()
    {
        User user;
        const TemporaryFolder folder;
        Comparison foreign = user.explorer.comparison();
        foreign.workload.model = folder.path() / "model.py:Net";
        Workspace(folder.path() / "foreign.gnnscope", Workspace::IfMissing::Create).store(foreign);
        user.explorer.open(folder.path() / "foreign.gnnscope");
        QVERIFY(!user.explorer.running());

        user.explorer.changeVariant("cpu,fuse=off");
        QVERIFY(!user.explorer.running());
        find<QDialog>(user.window, "pythonConsent").reject();
        QCOMPARE(user.explorer.request().variants.back().text, "cpu");
        QVERIFY(!user.explorer.mayRun(foreign.workload.model));

        user.explorer.run();
        find<QDialog>(user.window, "pythonConsent").accept();
        user.waitForEnd();
        // Only now has the worker looked for the file.
        VERIFY_CONTAINS(user.explorer.error(), "model.py");
        QVERIFY(user.explorer.request().allowsPython);
    }
};

} // namespace gnnscope

QTEST_MAIN(gnnscope::WindowTest)
#include "window_test.moc"
