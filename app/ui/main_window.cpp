#include "app/ui/main_window.h"

#include "app/ui/detail_panel.h"
#include "app/ui/dialogs.h"
#include "app/ui/file_dialogs.h"
#include "app/ui/lesson_panel.h"
#include "app/ui/menus.h"
#include "app/ui/preferences.h"
#include "app/ui/variant_panel.h"
#include "app/ui/variant_strip.h"
#include "app/ui/view_tabs.h"
#include "app/ui/widgets.h"
#include "app/ui/workload_bar.h"
#include "app/views/labels.h"

#include <QAction>
#include <QDialog>
#include <QDropEvent>
#include <QMimeData>
#include <QProgressBar>
#include <QScreen>
#include <QSplitter>
#include <QStackedWidget>
#include <QStatusBar>

#include <format>

namespace gnnscope {
namespace {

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
    return std::format("{} · {}{} · {}", workspace, comparison.cutShort ? "cut short, and " : "",
                       comparison.id > 0 ? std::format("stored as comparison {}", comparison.id) : "not stored",
                       roundsText(comparison));
}

} // namespace

MainWindow::MainWindow(Explorer& explorer)
    : m_explorer(explorer), m_lessons(new QAction(toQt("&Lessons"), this)), m_columns(new QSplitter)
{
    setWindowTitle(toQt("gnnscope"));
    setAcceptDrops(true);
    m_lessons->setCheckable(true);
    m_lessons->setShortcut(Qt::CTRL | Qt::Key_L);
    addMenus(*this, explorer, m_lessons);
    addStatusBar();

    auto* middle = new QWidget;
    auto* column = new QVBoxLayout(middle);
    column->setContentsMargins(8, 10, 8, 10);
    column->setSpacing(8);
    column->addWidget(makeErrorBanner());
    column->addWidget(new VariantStrip(explorer));
    column->addWidget(new ViewTabs(explorer), 1);

    QScrollArea* variant = scrolling(new VariantPanel(explorer));
    variant->setFixedWidth(270);
    variant->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_columns->addWidget(variant);
    m_columns->addWidget(middle);
    m_columns->addWidget(makeSidePanel());
    m_columns->setStretchFactor(1, 1);
    m_columns->setCollapsible(1, false);
    m_columns->setSizes({270, 900, 262});

    setCentralWidget(new QWidget);
    auto* page = new QVBoxLayout(centralWidget());
    page->setContentsMargins({});
    page->setSpacing(0);
    page->addWidget(new WorkloadBar(explorer, m_lessons));
    page->addWidget(m_columns, 1);
    resize(QSize(1440, 900).boundedTo(screen()->availableSize()));
}

QWidget* MainWindow::makeSidePanel()
{
    auto* side = new QStackedWidget;
    auto* lessons = new LessonPanel(m_explorer);
    side->addWidget(new DetailPanel(m_explorer));
    side->addWidget(lessons);
    side->setMinimumWidth(240);
    connect(m_lessons, &QAction::toggled, side, [this, side](bool shown) {
        side->setCurrentIndex(shown ? 1 : 0);
        const QList<int> widths = m_columns->sizes();
        const int more = shown ? std::max(0, 320 - widths[2]) : 0;
        m_columns->setSizes({widths[0], widths[1] - more, widths[2] + more});
    });
    connect(&m_explorer, &Explorer::pythonNeedsConsent, this, [this](const std::string& model) {
        connect(askToRunPython(this, m_explorer, {model}, [this] { m_explorer.run(); }), &QDialog::rejected,
                &m_explorer, &Explorer::declinePython);
    });
    connect(&m_explorer, &Explorer::lessonOpened, this, [this, lessons](const std::string& file) {
        lessons->open(file);
        m_lessons->setChecked(true);
    });
    return side;
}

void MainWindow::restoreLayout()
{
    restoreGeometry(preferences().value("geometry").toByteArray());
    m_lessons->setChecked(preferences().value("lessons").toBool());
    m_columns->restoreState(preferences().value("columns").toByteArray());
}

void MainWindow::closeEvent(QCloseEvent* /*event*/)
{
    preferences().setValue("geometry", saveGeometry());
    preferences().setValue("lessons", m_lessons->isChecked());
    preferences().setValue("columns", m_columns->saveState());
}

void MainWindow::addStatusBar()
{
    QLabel* status = makeLabel("status");
    QLabel* stage = makeLabel("stage");
    auto* bar = new QProgressBar;
    bar->setAccessibleName(toQt("Progress"));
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
    QPushButton* rescue = makeButton("saveElsewhere", "Save elsewhere…");
    row->addWidget(rescue);
    row->addWidget(dismiss);
    connect(rescue, &QPushButton::clicked, this, [this] { askToSaveElsewhere(this, m_explorer); });
    connect(dismiss, &QPushButton::clicked, this, [this] { m_explorer.setError(""); });
    const auto refresh = [this, banner, message, rescue] {
        rescue->setVisible(m_explorer.complete() && m_explorer.comparison().id == 0);
        message->setText(toQt(m_explorer.error()));
        banner->setHidden(m_explorer.error().empty());
    };
    connect(&m_explorer, &Explorer::statusChanged, this, refresh);
    banner->setParent(this);
    refresh();
    return banner;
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

} // namespace gnnscope
