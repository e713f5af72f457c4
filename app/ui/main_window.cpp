#include "app/ui/main_window.h"

#include "app/ui/detail_panel.h"
#include "app/ui/dialogs.h"
#include "app/ui/file_dialogs.h"
#include "app/ui/lesson_panel.h"
#include "app/ui/preferences.h"
#include "app/ui/status_widgets.h"
#include "app/ui/variant_panel.h"
#include "app/ui/variant_strip.h"
#include "app/ui/view_tabs.h"
#include "app/ui/widgets.h"
#include "app/ui/workload_bar.h"

#include <QAction>
#include <QDialog>
#include <QDropEvent>
#include <QMimeData>
#include <QScreen>
#include <QSplitter>

namespace gnnscope {
namespace {

QString droppedFile(const QMimeData* data)
{
    return data->urls().size() == 1 ? data->urls().front().toLocalFile() : QString();
}

QAction* makePanelAction(QObject* parent, std::string_view text, const QKeySequence& keys, bool shown)
{
    auto* action = new QAction(toQt(text), parent);
    action->setCheckable(true);
    action->setChecked(shown);
    action->setShortcut(keys);
    return action;
}

} // namespace

MainWindow::MainWindow(Explorer& explorer)
    : m_explorer(explorer),
      m_panels{makePanelAction(this, "&Variant panel", Qt::CTRL | Qt::Key_1, true),
               makePanelAction(this, "&Details panel", Qt::CTRL | Qt::Key_2, true),
               makePanelAction(this, "&Lessons", Qt::CTRL | Qt::Key_L, false)},
      m_columns(new QSplitter)
{
    setWindowTitle(toQt("gnnscope"));
    setAcceptDrops(true);
    addMenus(*this, explorer, m_panels);
    fillStatusBar(statusBar(), explorer);

    auto* middle = new QWidget;
    auto* column = new QVBoxLayout(middle);
    column->setContentsMargins(8, 8, 8, 6);
    column->setSpacing(6);
    column->addWidget(makeErrorBanner(this, explorer));
    column->addWidget(makeNoticeBanner(this, explorer));
    column->addWidget(new VariantStrip(explorer));
    column->addWidget(new ViewTabs(explorer, m_panels.switches, m_panels.details), 1);

    m_columns->addWidget(makeLeftPanel());
    m_columns->addWidget(middle);
    m_columns->addWidget(makeRightPanel());
    m_columns->setStretchFactor(1, 1);
    m_columns->setChildrenCollapsible(false);
    m_columns->setSizes({270, 920, 240});

    setCentralWidget(new QWidget);
    auto* page = new QVBoxLayout(centralWidget());
    page->setContentsMargins({});
    page->setSpacing(0);
    page->addWidget(new WorkloadBar(explorer, m_panels.lessons));
    page->addWidget(m_columns, 1);
    resize(QSize(1440, 900).boundedTo(screen()->availableSize()));

    connect(&explorer, &Explorer::pythonNeedsConsent, this, [this](const std::vector<std::string>& models) {
        connect(askToRunPython(this, m_explorer, models, [this] { m_explorer.run(); }), &QDialog::rejected, &m_explorer,
                &Explorer::declinePython);
    });
}

QWidget* MainWindow::makeLeftPanel()
{
    // It must be in sight before the switch can take the focus.
    connect(&m_explorer, &Explorer::switchWanted, this, [this] { m_panels.switches->setChecked(true); });
    QScrollArea* panel = scrolling(new VariantPanel(m_explorer));
    panel->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    const auto fitText = [panel] { panel->setFixedWidth(look::scaled(270)); };
    fitText();
    connect(&m_explorer, &Explorer::changed, panel, fitText);
    connect(m_panels.switches, &QAction::toggled, panel, &QWidget::setVisible);
    connect(
        &m_explorer, &Explorer::switchWanted, panel,
        [panel](const std::string& name) { panel->ensureWidgetVisible(panel->findChild<QWidget*>(toQt(name))); },
        Qt::QueuedConnection);
    return panel;
}

/// A lesson stands above the details, since it may point at them.
QWidget* MainWindow::makeRightPanel()
{
    auto* side = new QSplitter(Qt::Vertical);
    auto* lessons = new LessonPanel(m_explorer);
    auto* details = new DetailPanel(m_explorer);
    side->addWidget(lessons);
    side->addWidget(details);
    side->setChildrenCollapsible(false);
    side->setSizes({700, 200});
    const auto arrange = [=, this] {
        lessons->setVisible(m_panels.lessons->isChecked());
        details->setVisible(m_panels.details->isChecked());
        side->setHidden(lessons->isHidden() && details->isHidden());
        side->setMinimumWidth(look::scaled(lessons->isHidden() ? 230 : 320));
    };
    connect(m_panels.lessons, &QAction::toggled, side, arrange);
    connect(m_panels.details, &QAction::toggled, side, arrange);
    connect(&m_explorer, &Explorer::changed, side, arrange);
    connect(&m_explorer, &Explorer::lessonOpened, this, [this, lessons](const std::string& file) {
        lessons->open(file);
        m_panels.lessons->setChecked(true);
    });
    side->setParent(this);
    arrange();
    return side;
}

void MainWindow::restoreLayout()
{
    restoreGeometry(preferences().value("geometry").toByteArray());
    m_columns->restoreState(preferences().value("columns").toByteArray());
    m_columns->setChildrenCollapsible(false);
    m_panels.switches->setChecked(preferences().value("switches", true).toBool());
    m_panels.details->setChecked(preferences().value("details", hasRoomForDetails(*this)).toBool());
    m_panels.lessons->setChecked(preferences().value("lessons").toBool());
}

void MainWindow::closeEvent(QCloseEvent* /*event*/)
{
    preferences().setValue("geometry", saveGeometry());
    preferences().setValue("columns", m_columns->saveState());
    preferences().setValue("switches", m_panels.switches->isChecked());
    preferences().setValue("details", m_panels.details->isChecked());
    preferences().setValue("lessons", m_panels.lessons->isChecked());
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
