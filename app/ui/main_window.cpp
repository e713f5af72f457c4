#include "app/ui/main_window.h"

#include "app/ui/chart_card.h"
#include "app/ui/detail_panel.h"
#include "app/ui/dialogs.h"
#include "app/ui/model_editor.h"
#include "app/ui/variant_panel.h"
#include "app/ui/variant_strip.h"
#include "app/ui/what_if_bars.h"
#include "app/ui/widgets.h"
#include "app/ui/workload_bar.h"
#include "app/views/labels.h"
#include "resources/resources.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QDropEvent>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QProgressBar>
#include <QScreen>
#include <QScrollArea>
#include <QStatusBar>
#include <QTabWidget>

#include <format>

namespace gnnscope {
namespace {

QScrollArea* scrolling(QWidget* content)
{
    auto* area = new QScrollArea;
    area->setWidget(content);
    area->setWidgetResizable(true);
    return area;
}

QString droppedFile(const QMimeData* data)
{
    return data->urls().size() == 1 ? data->urls().front().toLocalFile() : QString();
}

std::string statusText(const Explorer& explorer)
{
    const Comparison& comparison = explorer.comparison();
    const std::string workspace =
        explorer.workspace() != nullptr ? explorer.workspace()->path().filename().string() : "No workspace";
    if (!explorer.complete()) {
        return workspace + (explorer.running() ? "" : " · stopped before the end, so not stored");
    }
    return std::format("{} · {} · {}", workspace,
                       comparison.id > 0 ? std::format("stored as comparison {}", comparison.id) : "not stored",
                       roundsText(comparison));
}

} // namespace

MainWindow::MainWindow(Explorer& explorer) : m_explorer(explorer)
{
    setWindowTitle(toQt("gnnscope"));
    setAcceptDrops(true);
    addMenus();
    addStatusBar();

    auto* middle = new QVBoxLayout;
    middle->setContentsMargins(12, 10, 12, 10);
    middle->addWidget(makeErrorBanner());
    middle->addWidget(new VariantStrip(explorer));
    middle->addWidget(makeTabs(), 1);

    QScrollArea* variant = scrolling(new VariantPanel(explorer));
    variant->setFixedWidth(270);
    variant->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    auto* details = new DetailPanel(explorer);
    details->setFixedWidth(262);
    auto* columns = new QHBoxLayout;
    columns->addWidget(variant);
    columns->addLayout(middle, 1);
    columns->addWidget(details);
    middle->setSpacing(8);

    setCentralWidget(new QWidget);
    auto* page = new QVBoxLayout(centralWidget());
    page->setContentsMargins({});
    page->setSpacing(0);
    page->addWidget(new WorkloadBar(explorer));
    page->addLayout(columns, 1);
    resize(QSize(1440, 900).boundedTo(screen()->availableSize()));
}

void MainWindow::addMenus()
{
    const auto add = [this](QMenu* menu, std::string_view text, const QKeySequence& keys, const auto& action) {
        menu->setToolTipsVisible(true);
        if constexpr (std::is_invocable_v<decltype(action)>) {
            return menu->addAction(toQt(text), keys, this, action);
        } else {
            return menu->addAction(toQt(text), keys, this, [this, open = &action] { open(this, m_explorer); });
        }
    };
    QMenu* file = menuBar()->addMenu(toQt("&File"));
    add(file, "Open &graph…", Qt::CTRL | Qt::Key_O, askForGraphFile);
    add(file, "Open &folder…", {}, askForGraphFolder);
    add(file, "Open &model…", {}, askForModelFile);
    file->addSeparator();
    add(file, "&New workspace…", Qt::CTRL | Qt::Key_N, askForNewWorkspace);
    add(file, "Open &workspace…", Qt::CTRL | Qt::SHIFT | Qt::Key_O, askForWorkspace);
    add(file, "&History…", Qt::CTRL | Qt::Key_H, showHistory);
    file->addSeparator();
    add(file, "&Import traces…", Qt::CTRL | Qt::Key_I, askForTraces);
    QAction* trace = add(file, "Export &trace…", {}, askForTraceFile);
    QAction* report = add(file, "&Export report…", Qt::CTRL | Qt::Key_E, askForReportFile);
    add(file, "&Quit", Qt::CTRL | Qt::Key_Q, [this] { close(); });

    QMenu* run = menuBar()->addMenu(toQt("&Run"));
    add(run, "&Run", Qt::Key_F5, [this] { m_explorer.run(); });
    QAction* cancel = add(run, "&Cancel", Qt::Key_Escape, [this] { m_explorer.cancel(); });
    QAction* command = add(run, "Copy as co&mmand", {}, [this] {
        QGuiApplication::clipboard()->setText(toQt(repeatCommand(m_explorer.comparison())));
    });

    add(menuBar()->addMenu(toQt("&Help")), "&About", {}, [this] {
        QMessageBox::about(
            this, toQt("About gnnscope"),
            toQt("gnnscope " GNNSCOPE_VERSION ", a performance explorer for graph neural networks.\n\n"
                 "This window is under GPL-3.0-only, because it uses Qt Charts. The rest is under Apache-2.0."));
    });
    const auto refresh = [this, report, trace, cancel, command] {
        enableUnless(trace, m_explorer.complete() ? "" : "The comparison has not finished.");
        enableUnless(report, whyNoReport(m_explorer));
        enableUnless(command, m_explorer.complete() && !m_explorer.comparison().imported()
                                  ? ""
                                  : "This needs a finished comparison.");
        enableUnless(cancel, m_explorer.running() ? "" : "Nothing is running.");
    };
    connect(&m_explorer, &Explorer::statusChanged, this, refresh);
    refresh();
}

void MainWindow::addStatusBar()
{
    QLabel* status = makeLabel("status");
    QLabel* stage = makeLabel("stage");
    auto* bar = new QProgressBar;
    bar->setTextVisible(false);
    bar->setFixedSize(130, 8);
    QPushButton* cancel = makeButton("cancel", "Cancel");
    cancel->setFlat(true);
    statusBar()->setSizeGripEnabled(false);
    statusBar()->setFixedHeight(28);
    statusBar()->addWidget(status, 1);
    for (QWidget* widget : std::initializer_list<QWidget*>{stage, bar, cancel}) {
        statusBar()->addPermanentWidget(widget);
    }
    connect(cancel, &QPushButton::clicked, &m_explorer, &Explorer::cancel);
    const auto refresh = [this, status, stage, bar, cancel] {
        status->setText(toQt(statusText(m_explorer)));
        stage->setText(toQt(m_explorer.running() || m_explorer.complete() ? m_explorer.progress().stage : ""));
        bar->setValue(static_cast<int>(m_explorer.progress().share * 100));
        bar->setVisible(m_explorer.running());
        cancel->setVisible(m_explorer.running());
    };
    connect(&m_explorer, &Explorer::statusChanged, this, refresh);
    refresh();
}

QWidget* MainWindow::makeErrorBanner()
{
    auto* banner = new QFrame;
    banner->setObjectName(toQt("banner"));
    QLabel* message = makeLabel("error");
    message->setWordWrap(true);
    message->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    message->setTextInteractionFlags(Qt::TextSelectableByMouse);
    QPushButton* dismiss = makeButton("dismiss", "Dismiss");
    dismiss->setFlat(true);
    auto* row = new QHBoxLayout(banner);
    row->addWidget(message, 1);
    row->addWidget(dismiss);
    connect(dismiss, &QPushButton::clicked, this, [this] { m_explorer.setError(""); });
    const auto refresh = [this, banner, message] {
        message->setText(toQt(m_explorer.error()));
        banner->setHidden(m_explorer.error().empty());
    };
    connect(&m_explorer, &Explorer::statusChanged, this, refresh);
    banner->setParent(this);
    refresh();
    return banner;
}

QWidget* MainWindow::makeTabs()
{
    auto* tabs = new QTabWidget;
    const Placement* previous = nullptr;
    QVBoxLayout* rows = nullptr;
    QHBoxLayout* row = nullptr;
    for (const Placement& placement : allPlacements()) {
        const bool newTab = previous == nullptr || previous->tab != placement.tab;
        if (newTab) {
            auto* page = new QWidget;
            rows = new QVBoxLayout(page);
            rows->setContentsMargins(0, 8, 0, 0);
            rows->setSpacing(8);
            tabs->addTab(scrolling(page), toQt(placement.tab));
            if (QWidget* bar = makeWhatIfBar(placement.tab, m_explorer)) {
                rows->addWidget(bar);
            }
        }
        if (newTab || previous->row != placement.row) {
            row = new QHBoxLayout;
            rows->addLayout(row, 1);
        }
        auto* card = new ChartCard(m_explorer, placement.describe);
        if (placement.describe == view::operatorGraph) {
            // A long model scrolls by itself, beside an editor that stays in view.
            row->addWidget(new ModelEditor(m_explorer), placement.widthShare + 1);
            row->addWidget(scrolling(card), placement.widthShare);
        } else {
            row->addWidget(card, placement.widthShare);
        }
        previous = &placement;
    }
    const auto showFitting = [this, tabs] {
        // While a new workload starts, its comparison is still empty.
        Comparison outline{.workload = m_explorer.request().workload};
        for (const Run& run : m_explorer.comparison().runs) {
            outline.runs.push_back({.metrics = run.metrics, .imported = run.imported});
        }
        for (int index = 0; index < tabs->count(); ++index) {
            tabs->setTabVisible(index, tabApplies(tabs->tabText(index).toStdString(), outline));
        }
    };
    connect(&m_explorer, &Explorer::changed, tabs, showFitting);
    showFitting();
    return tabs;
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event)
{
    if (!droppedFile(event->mimeData()).isEmpty()) {
        event->setDropAction(Qt::CopyAction);
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event)
{
    // Accepting a proposed move would let the file manager delete the file.
    event->setDropAction(Qt::CopyAction);
    event->accept();
    openAnything(this, m_explorer, droppedFile(event->mimeData()).toStdString());
}

void applyLook()
{
    QApplication::setStyle(toQt("Fusion"));
    QPalette palette(QColor(0xf7f8fa), QColor(0xf2f4f7));
    palette.setColor(QPalette::Base, Qt::white);
    palette.setColor(QPalette::Highlight, QColor(0x1f6feb));
    for (const QPalette::ColorRole role : {QPalette::Text, QPalette::WindowText, QPalette::ButtonText}) {
        palette.setColor(role, look::ink);
        palette.setColor(QPalette::Disabled, role, QColor(0x98a1b0));
    }
    QApplication::setPalette(palette);
    QApplication::setFont(look::font());
    qApp->setStyleSheet(toQt(embeddedResources().at("window.qss")));
}

} // namespace gnnscope
