#pragma once

#include "app/ui/chart_canvas.h"
#include "app/ui/chart_card.h"
#include "app/ui/main_window.h"
#include "app/ui/preferences.h"
#include "app/ui/table_view.h"
#include "app/ui/view_tabs.h"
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
#include <QTreeWidget>

#include <csignal>
#include <format>

namespace gnnscope {

#ifdef __SANITIZE_ADDRESS__
inline constexpr int patienceMs = 600'000;
#else
inline constexpr int patienceMs = 60'000;
#endif

inline void await(const std::function<bool()>& condition, const char* what)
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

    /// Those that are shown.
    std::vector<std::string> tabs() const { return find<ViewTabs>(window, "").offered(); }

    /// By its group, and then by itself.
    void openTab(std::string_view name) const
    {
        const auto clickOn = [this](std::string_view row, std::string_view text) {
            auto& bar = find<QTabBar>(window, row);
            for (int index = 0; index < bar.count(); ++index) {
                if (bar.isTabVisible(index) && bar.tabText(index) == toQt(text)) {
                    bar.setCurrentIndex(index);
                    return;
                }
            }
            throw std::runtime_error(std::format("there is no tab '{}'", text));
        };
        for (const TabGroup& group : allTabGroups()) {
            if (std::ranges::count(group.tabs, name) > 0) {
                clickOn("groups", group.name);
            }
        }
        clickOn("views", name);
        QCoreApplication::processEvents();
    }

    std::string currentTab() const { return find<ViewTabs>(window, "").current(); }

    bool shows(std::string_view name) const
    {
        return std::ranges::any_of(window.findChildren<QWidget*>(toQt(name)), &QWidget::isVisible);
    }

    bool shows(Describe view) const
    {
        return std::ranges::any_of(window.findChildren<ChartCard*>(),
                                   [&](const ChartCard* card) { return card->isVisible() && card->view() == view; });
    }

    /// The row of the hot spots with that full name.
    QTreeWidgetItem& hotSpot(std::string_view fullName) const
    {
        for (QTreeWidgetItemIterator item(&find<QTreeWidget>(window, "hotSpotTree")); *item != nullptr; ++item) {
            if ((*item)->toolTip(0) == plainTip(fullName)) {
                return **item;
            }
        }
        throw std::runtime_error(std::format("there is no hot spot '{}'", fullName));
    }

    void clickHotSpot(std::string_view fullName) const
    {
        auto& tree = find<QTreeWidget>(window, "hotSpotTree");
        tree.scrollToItem(&hotSpot(fullName));
        QTest::mouseClick(tree.viewport(), Qt::LeftButton, {}, tree.visualItemRect(&hotSpot(fullName)).center());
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

} // namespace gnnscope
