// The window as someone meets it who looks for a hot spot, and takes a figure away.

#include "app/views/cells.h"
#include "app/views/descriptions.h"
#include "app/views/labels.h"
#include "support/files.h"
#include "tests/support/user.h"

#include <QDoubleSpinBox>
#include <QHeaderView>
#include <QTextBlock>

namespace gnnscope {
namespace {

std::string headingsOf(const User& user)
{
    const QTreeWidgetItem* header = find<QTreeWidget>(user.window, "hotSpotTree").headerItem();
    QStringList titles;
    for (int column = 0; column < header->columnCount(); ++column) {
        titles << header->text(column);
    }
    return titles.join(u'|').toStdString();
}

void search(User& user, const std::string& words)
{
    QTest::keyClick(&user.window, Qt::Key_K, Qt::ControlModifier);
    user.type("searchWords", words);
    QCoreApplication::processEvents();
}

} // namespace

class ExploringTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void init()
    {
        preferences().clear();
        applyLook(toQt("light"));
    }

    void hotSpotsSortGroupFilterAndShowTheirSource()
    {
        User user;
        auto& tree = find<QTreeWidget>(user.window, "hotSpotTree");
        user.clickHotSpot("layer 2 · aggregate");
        VERIFY_CONTAINS(user.label("sourceLine"), "gcn.gnn:");
        VERIFY_CONTAINS(user.label("sourceLine"), "sum(");

        // By FLOPs the first layer leads, and in the order of a pass too.
        const auto sortBy = [&](int column) {
            QTest::mouseClick(tree.header()->viewport(), Qt::LeftButton, {},
                              {tree.header()->sectionViewportPosition(column) + 15, 5});
            return tree.topLevelItem(0)->text(0).toStdString();
        };
        QCOMPARE(sortBy(0), "layer 1");
        QCOMPARE(sortBy(0), "layer 2");
        QCOMPARE(sortBy(4), "layer 1");

        QTest::keyClick(&find<QComboBox>(user.window, "grouping"), Qt::Key_Down);
        QCOMPARE(user.hotSpot("Aggregation").childCount(), 2);
        QVERIFY(user.hotSpot("layer 2 · aggregate").isSelected());
        user.type("hotSpotFilter", "matrix 2");
        QCOMPARE(tree.topLevelItemCount(), 1);
        QCOMPARE(user.card(view::timeByOperator).chart().legend.at(0).label, "Matrix multiplication");

        user.click("openModel");
        auto& editor = find<QPlainTextEdit>(user.window, "modelText");
        await(
            [&] {
                return editor.extraSelections().size() == 1 &&
                       editor.extraSelections().front().cursor.block().text().contains(u"sum(");
            },
            "its line to be marked");
    }

    void aCloneIsSetAgainstItsOriginalOrAnyOther()
    {
        User user;
        user.click("addVariant");
        user.click("variantCard", 1);
        user.click("clone");
        user.waitForEnd();
        QCOMPARE(headingsOf(user), "Operator|Time ▾|Share|Against A|Against B|FLOPs|Bytes");
        QTest::keyClick(&find<QComboBox>(user.window, "against"), Qt::Key_End);
        QCOMPARE(headingsOf(user), "Operator|Time ▾|Share|Against C|FLOPs|Bytes");
        QCOMPARE(user.explorer.workspace()->load().runs.back().clonedFrom, 1);
    }

    void eachGroupOpensOnItsAnswer()
    {
        User user;
        QCOMPARE(joined(user.tabs(), ","),
                 "Compare,Findings,Timeline,Cache,Roofline,Memory,Graph,Model,Metrics,Trade-offs,Sweep,Distributed");
        user.choose("task", "Mini-batches");
        user.waitForEnd();
        find<QTabBar>(user.window, "groups").setCurrentIndex(1);
        QCOMPARE(user.currentTab(), "Batches");
        VERIFY_CONTAINS(user.label("answer"), "An epoch of B · cpu takes");
        for (const std::string& tab : user.tabs()) {
            user.openTab(tab);
            for (const ChartCard* card : user.window.findChildren<ChartCard*>()) {
                QVERIFY2(!card->isVisible() || card->chart().whyEmpty.empty(), card->chart().title.c_str());
            }
        }
    }

    void theSearchLeadsToSwitchesMetricsViewsAndCommands()
    {
        User user;
        QVERIFY(!user.shows("edge-tiling"));
        search(user, "edge tiles");
        QVERIFY(find<QCheckBox>(user.window, "edge-tiling").hasFocus());
        QVERIFY(!find<QCheckBox>(user.window, "cluster-rows").isEnabled());
        QCOMPARE(user.label("reason"), "Switch on Tiles first.");

        search(user, "compulsory traffic");
        QCOMPARE(find<TableView>(user.card(view::metrics), "").selectedItems().at(0)->text(),
                 toQt("Compulsory traffic"));
        search(user, "roofline");
        QCOMPARE(user.currentTab(), "Roofline");
        search(user, "task training");
        QCOMPARE(user.explorer.request().workload.task, "train");
    }

    void eightVariantsStayInSightOnASmallScreen()
    {
        User user;
        user.window.resize(1280, 720);
        while (user.explorer.canAddVariant()) {
            user.click("clone");
        }
        for (const bool large : {false, true}) {
            if (large) {
                QTest::keyClick(&user.window, Qt::Key_T, Qt::ControlModifier);
            }
            user.waitForEnd();
            QCOMPARE(QApplication::font().pixelSize(), large ? 18 : 13);
            QCOMPARE(user.window.size(), QSize(1280, 720));
            for (int index = 0; index < distinctColours; ++index) {
                const auto& card = find<QAbstractButton>(user.window, "variantCard", index);
                QCOMPARE(card.visibleRegion().boundingRect(), card.rect());
                QCOMPARE_GE(card.width(), look::scaled(130));
            }
        }
    }

    void theSidePanelsFold()
    {
        User user;
        user.click("fold", 0);
        user.click("fold", 1);
        QVERIFY(!user.shows("clone") && !user.shows("details"));
        QTest::keyClick(&user.window, Qt::Key_2, Qt::ControlModifier);
        QVERIFY(user.shows("details"));
        search(user, "prefetch");
        QVERIFY(user.shows("clone"));
    }

    void longTrainingShowsItsStageItsTimeAndItsLoss()
    {
        User user;
        user.explorer.setRequest(
            {.workload = {.graph = {.name = "uniform:nodes=3000"}, .task = "train", .epochs = mostEpochs},
             .variants = {{"cpu", 0}},
             .rounds = 1});
        await([&] { return user.shows("lossCurve") && user.explorer.progress().secondsLeft >= 1; }, "the curve");
        VERIFY_CONTAINS(user.label("stage"), " of 100000, about ");
        VERIFY_CONTAINS(user.label("stage"), " left, loss ");
        QCOMPARE(find<QPushButton>(user.window, "chip").text(), toQt("100,000 epochs"));
        user.click("chip");
        user.waitForEnd();
        QCOMPARE(user.explorer.comparison().workload.epochs, 0);
    }

    void aDroppedVariantIsAnnouncedAndComesBack()
    {
        User user;
        user.explorer.addVariant("cpu,reorder=degree");
        user.choose("task", "Mini-batches");
        QCOMPARE(user.label("notice"), "C · cpu,reorder=degree was removed. A batch numbers its own nodes.");
        user.click("undoNotice");
        QCOMPARE(user.variants(), "A · torch-sparse | B · cpu | C · cpu,reorder=degree");
        QVERIFY(!user.shows("notice"));
    }

    void theEditorIndents()
    {
        User user;
        user.openTab("Model");
        auto& editor = find<QPlainTextEdit>(user.window, "modelText");
        QVERIFY(user.shows("lineNumbers"));
        editor.clear();
        for (const char* line : {"model m():", "repeat 2:  # twice", "a"}) {
            QTest::keyClicks(&editor, toQt(line));
            QTest::keyClick(&editor, Qt::Key_Return);
        }
        QTest::keyClick(&editor, Qt::Key_Backspace);
        QTest::keyClicks(&editor, toQt("b"));
        QCOMPARE(editor.toPlainText().toStdString(), "model m():\n    repeat 2:  # twice\n        a\n    b");
        editor.selectAll();
        QTest::keyClick(&editor, Qt::Key_Backtab);
        QTest::keyClick(&editor, Qt::Key_Tab);
        QCOMPARE(editor.toPlainText().toStdString(), "    model m():\n    repeat 2:  # twice\n        a\n    b");
    }

    void aVariantGetsALabelAndAModelOfItsOwn()
    {
        User user;
        user.type("variantLabel", "Wide, with attention");
        user.click("variantModel");
        find<QComboBox>(user.window, "otherModel").setCurrentText(toQt("gat"));
        user.type("Settings", "hidden=128");
        user.waitForEnd();
        QCOMPARE(user.explorer.selectedRun().variant, R"(cpu,model=gat,set.hidden=128,label="Wide, with attention")");
        VERIFY_CONTAINS(find<QAbstractButton>(user.window, "variantCard", 1).accessibleName().toStdString(),
                        "another model · ✓ correct");
        QCOMPARE(std::get<Bars>(user.card(view::speedups).chart().drawing).bars.at(1).label,
                 "Wide, with attention (another model)");
    }

    void aStoredRunStaysPinnedAndIsNotStoredAgain()
    {
        User user;
        user.explorer.open("uniform:nodes=50");
        user.waitForEnd();
        user.click("history");
        find<TableView>(find<QDialog>(user.window, ""), "").selectRow(1);
        user.choose("pin", "B · cpu");
        user.activate();
        user.click("fuse");
        user.waitForEnd();
        QCOMPARE(user.variants(), "A · torch-sparse | B · cpu,fuse=off | H · cpu (karate)");
        QCOMPARE(speedupCell(user.explorer.comparison(), user.explorer.comparison().runs.back()).text, "unpaired");
        QCOMPARE(user.explorer.workspace()->load().runs.size(), 2);
        user.click("variantCard", 2);
        for (const std::string& tab : user.tabs()) {
            user.openTab(tab);
        }
        QVERIFY(!find<QCheckBox>(user.window, "fuse").isEnabled());
        user.click("remove");
        QCOMPARE(user.variants(), "A · torch-sparse | B · cpu,fuse=off");
    }

    void aFigureIsSavedAtItsSizeWithItsData()
    {
        User user;
        QTest::mouseClick(&find<QPushButton>(user.card(view::speedups), "saveChart"), Qt::LeftButton);
        find<QDoubleSpinBox>(user.window, "figureWidth").setValue(5);
        find<QDoubleSpinBox>(user.window, "figureHeight").setValue(2);
        find<QDoubleSpinBox>(user.window, "figurePoints").setValue(9);
        user.click("figureNote");
        user.click("figureData");
        user.click("saveFigure");
        user.type("fileNameEdit", user.sandbox.path("figure.png"));
        QCOMPARE(QImage(toQt(user.sandbox.path("figure.png"))).size(), QSize(5 * 384, 2 * 384));
        VERIFY_CONTAINS(contentOf(user.sandbox.path("figure.png.csv")), "A · torch-sparse,1,");
    }
};

} // namespace gnnscope

QTEST_MAIN(gnnscope::ExploringTest)
#include "exploring_test.moc"
