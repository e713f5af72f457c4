#include "app/ui/menus.h"

#include "app/ui/command_search.h"
#include "app/ui/file_dialogs.h"
#include "app/ui/history_dialog.h"
#include "app/ui/preferences.h"
#include "app/ui/report_dialog.h"
#include "app/ui/widgets.h"
#include "app/views/labels.h"
#include "app/views/repeat_command.h"

#include <QActionGroup>
#include <QClipboard>
#include <QGuiApplication>
#include <QMainWindow>
#include <QMenuBar>
#include <QMessageBox>

namespace gnnscope {
namespace {

class Menus {
public:
    Menus(QMainWindow& window, Explorer& explorer) : m_window(&window), m_explorer(&explorer) {}

    void addFileMenu() const
    {
        QMenu* menu = begin("&File");
        add(menu, "Open &graph…", Qt::CTRL | Qt::Key_O, askForGraphFile);
        add(menu, "Open &folder…", {}, askForGraphFolder);
        add(menu, "Open &model…", {}, askForModelFile);
        QMenu* recent = menu->addMenu(toQt("Open &recent"));
        QObject::connect(menu, &QMenu::aboutToShow, recent, [*this, recent] {
            recent->clear();
            for (const QString& file : remembered("recent")) {
                recent->addAction(QString(file).replace(u'&', toQt("&&")), m_window,
                                  [*this, file] { openAnything(m_window, *m_explorer, file.toStdString()); });
            }
            recent->setEnabled(!recent->isEmpty());
        });
        menu->addSeparator();
        add(menu, "&New workspace…", Qt::CTRL | Qt::Key_N, askForNewWorkspace);
        add(menu, "Open &workspace…", Qt::CTRL | Qt::SHIFT | Qt::Key_O, askForWorkspace);
        add(menu, "&Save in another workspace…", Qt::CTRL | Qt::SHIFT | Qt::Key_S, askToSaveElsewhere, unfinished);
        add(menu, "&History and pinning…", Qt::CTRL | Qt::Key_H, showHistory);
        menu->addSeparator();
        add(menu, "&Import traces or workspaces…", Qt::CTRL | Qt::Key_I, askForImports);
        add(menu, "Export &trace…", {}, askForTraceFile, unfinished);
        add(
            menu, "&Export report…", Qt::CTRL | Qt::Key_E,
            [](QWidget* parent, Explorer& explorer) { showReportDialog(parent, explorer, {}); }, whyNoReport);
        add(menu, "&Quit", Qt::CTRL | Qt::Key_Q, [](QWidget* window, Explorer&) { window->close(); });
    }

    void addEditMenu() const
    {
        QMenu* menu = begin("&Edit");
        add(
            menu, "&Undo", QKeySequence::Undo, [](QWidget*, Explorer& explorer) { explorer.undo(); },
            [](const Explorer& explorer) -> std::string_view {
                return explorer.canUndo() ? "" : "Nothing has been changed.";
            });
        add(
            menu, "&Redo", QKeySequence::Redo, [](QWidget*, Explorer& explorer) { explorer.redo(); },
            [](const Explorer& explorer) -> std::string_view {
                return explorer.canRedo() ? "" : "Nothing has been undone.";
            });
    }

    void addViewMenu(const PanelActions& panels) const
    {
        QMenu* menu = begin("&View");
        menu->addActions({panels.switches, panels.details, panels.lessons});
        menu->addSeparator();
        QAction* large = add(menu, "Large &text, for a projector", Qt::CTRL | Qt::Key_T,
                             [details = panels.details](QWidget* window, Explorer& explorer) {
                                 preferences().setValue("largeText", look::textScale() == 1);
                                 applyLook(preferences().value("theme").toString());
                                 if (look::textScale() > 1 && !hasRoomForDetails(*window)) {
                                     details->setChecked(false);
                                 }
                                 explorer.selectRun(explorer.focus().run);
                             });
        large->setCheckable(true);
        large->setChecked(look::textScale() > 1);
        menu->addSeparator();
        auto* themes = new QActionGroup(menu);
        for (const auto& [name, text] :
             {std::pair("system", "The &system's theme"), {"light", "L&ight"}, {"dark", "&Dark"}}) {
            QAction* action = add(menu, text, {}, [theme = toQt(name)](QWidget*, Explorer& explorer) {
                preferences().setValue("theme", theme);
                applyLook(theme);
                explorer.selectRun(explorer.focus().run);
            });
            themes->addAction(action)->setCheckable(true);
            action->setChecked(preferences().value("theme", toQt("system")) == toQt(name));
        }
    }

    void addRunMenu() const
    {
        QMenu* menu = begin("&Run");
        add(menu, "&Run", Qt::Key_F5, [](QWidget*, Explorer& explorer) { explorer.run(); });
        add(
            menu, "&Cancel", Qt::Key_Escape, [](QWidget*, Explorer& explorer) { explorer.cancel(); },
            [](const Explorer& explorer) -> std::string_view {
                return explorer.running() ? "" : "Nothing is running.";
            });
        const auto whyNoStudy = [](const Explorer& explorer) -> std::string_view {
            if (explorer.selectedRun().imported || explorer.selectedRun().isPinned()) {
                return "A trace or a pinned run cannot be run.";
            }
            return explorer.canAddVariant() ? "" : "The window has no room for another variant.";
        };
        for (const auto& [text, kind] : {std::pair("Run an &ablation of this variant", Study::Ablate),
                                         {"&Find the fastest variant", Study::Tune}}) {
            add(
                menu, text, {},
                [kind](QWidget*, Explorer& explorer) {
                    explorer.study(kind);
                    explorer.pointAt("Findings", explorer.focus());
                },
                whyNoStudy);
        }
        add(
            menu, "Copy as co&mmand", {},
            [](QWidget*, Explorer& explorer) {
                QGuiApplication::clipboard()->setText(toQt(repeatCommand(explorer.comparison())));
            },
            [](const Explorer& explorer) {
                return explorer.comparison().imported() ? "Traces cannot be run." : unfinished(explorer);
            });
    }

    void addHelpMenu() const
    {
        QMenu* menu = begin("&Help");
        add(menu, "&Search switches, metrics and commands…", {}, showCommandSearch)
            ->setShortcuts({Qt::CTRL | Qt::Key_K, QKeySequence::HelpContents});
        add(menu, "&About", {}, [](QWidget* parent, Explorer&) {
            QMessageBox::about(
                parent, toQt("About gnnscope"),
                toQt("gnnscope " GNNSCOPE_VERSION ", a performance explorer for graph neural networks.\n\n"
                     "This window is under GPL-3.0-only, because it uses Qt Charts. The rest is under Apache-2.0."));
        });
    }

private:
    static std::string_view unfinished(const Explorer& explorer)
    {
        return explorer.complete() ? "" : "The comparison has not finished.";
    }

    QMenu* begin(std::string_view title) const
    {
        QMenu* menu = m_window->menuBar()->addMenu(toQt(title));
        menu->setToolTipsVisible(true);
        return menu;
    }

    QAction* add(QMenu* menu, std::string_view text, const QKeySequence& keys,
                 const std::function<void(QWidget*, Explorer&)>& act,
                 std::string_view (*whyNot)(const Explorer&) = nullptr) const
    {
        QAction* action = menu->addAction(toQt(text), keys, m_window, [*this, act] { act(m_window, *m_explorer); });
        if (whyNot != nullptr) {
            const auto refresh = [explorer = m_explorer, action, whyNot] { enableUnless(action, whyNot(*explorer)); };
            QObject::connect(m_explorer, &Explorer::statusChanged, action, refresh);
            QObject::connect(m_explorer, &Explorer::changed, action, refresh);
            refresh();
        }
        return action;
    }

    QMainWindow* m_window;
    Explorer* m_explorer;
};

} // namespace

bool hasRoomForDetails(const QWidget& window)
{
    return window.width() >= look::scaled(1400);
}

void addMenus(QMainWindow& window, Explorer& explorer, const PanelActions& panels)
{
    const Menus menus(window, explorer);
    menus.addFileMenu();
    menus.addEditMenu();
    menus.addViewMenu(panels);
    menus.addRunMenu();
    menus.addHelpMenu();
}

} // namespace gnnscope
