#include "app/ui/view_tabs.h"

#include "app/ui/sweep_page.h"
#include "app/ui/table_view.h"
#include "app/ui/view_page.h"
#include "app/ui/widgets.h"

#include <QAction>
#include <QStackedWidget>
#include <QTabBar>

#include <algorithm>

namespace gnnscope {
namespace {

/// Its arrow points the way that a click moves the panel's edge.
QPushButton* makeFoldButton(QAction* panel, bool onLeft)
{
    QPushButton* button = makeButton("fold", "");
    const auto refresh = [=] {
        button->setText(toQt(panel->isChecked() == onLeft ? "«" : "»"));
        button->setAccessibleName(toQt(panel->isChecked() ? "Hide the " : "Show the ") + panel->iconText().toLower());
        button->setToolTip(button->accessibleName());
    };
    QObject::connect(button, &QPushButton::clicked, panel, &QAction::toggle);
    QObject::connect(panel, &QAction::toggled, button, refresh);
    refresh();
    return button;
}

} // namespace

ViewTabs::ViewTabs(Explorer& explorer, QAction* leftPanel, QAction* rightPanel)
    : m_explorer(explorer),
      m_groups(named<QTabBar>("groups", "Groups of views")),
      m_tabs(named<QTabBar>("views", "Views")),
      m_stack(new QStackedWidget)
{
    for (const TabGroup& group : allTabGroups()) {
        m_groups->addTab(toQt(group.name));
    }
    for (const std::string& tab : tabNames()) {
        m_stack->addWidget(m_pages[tab] = new ViewPage(explorer, tab));
    }
    auto* sweeps = new SweepPage(explorer);
    m_stack->addWidget(m_pages["Sweep"] = scrolling(sweeps));
    m_stack->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    for (QTabBar* bar : {m_groups, m_tabs}) {
        bar->setExpanding(false);
        bar->setDrawBase(false);
    }
    auto* top = new QHBoxLayout;
    top->addWidget(makeFoldButton(leftPanel, true));
    top->addWidget(m_groups, 1);
    top->addWidget(makeFoldButton(rightPanel, false));
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(5);
    column->addLayout(top);
    column->addWidget(m_tabs);
    column->addWidget(m_stack, 1);

    connect(m_groups, &QTabBar::currentChanged, this, [this](int group) {
        const std::vector<std::string> tabs = offeredIn(allTabGroups()[group]);
        open(std::ranges::count(tabs, m_lastInGroup[group]) > 0 ? m_lastInGroup[group] : tabs.front());
    });
    connect(m_tabs, &QTabBar::currentChanged, this, [this](int index) { open(m_tabs->tabText(index).toStdString()); });
    connect(&explorer, &Explorer::changed, this, &ViewTabs::offerFitting);
    connect(&explorer, &Explorer::tabWanted, this, &ViewTabs::open);
    connect(&explorer, &Explorer::metricWanted, this, [this](const std::string& label) {
        open("Metrics");
        m_pages.at("Metrics")->findChild<TableView*>()->showRow(label);
    });
    connect(&explorer, &Explorer::experimentOpened, this, [this, sweeps](const std::string& file) {
        sweeps->open(file);
        m_offered.emplace_back("Sweep");
        open("Sweep");
    });
    offerFitting();
}

void ViewTabs::open(const std::string& tab)
{
    if (std::ranges::count(m_offered, tab) > 0) {
        m_current = tab;
        showCurrent();
    }
}

std::vector<std::string> ViewTabs::offeredIn(const TabGroup& group) const
{
    std::vector<std::string> tabs(group.tabs.begin(), group.tabs.end());
    std::erase_if(tabs, [this](const std::string& tab) { return std::ranges::count(m_offered, tab) == 0; });
    return tabs;
}

void ViewTabs::offerFitting()
{
    // While a new workload starts, its comparison is still empty.
    Comparison outline{.workload = m_explorer.request().workload, .temporal = m_explorer.kind() == "stream"};
    for (const Run& run : m_explorer.comparison().runs) {
        outline.runs.push_back(
            {.variant = run.variant, .metrics = run.metrics, .onGpu = run.onGpu, .imported = run.imported});
    }
    std::vector<std::string> fitting;
    for (const TabGroup& group : allTabGroups()) {
        std::ranges::copy_if(std::vector<std::string>(group.tabs.begin(), group.tabs.end()),
                             std::back_inserter(fitting),
                             [&](const std::string& tab) { return tabHasContent(tab, outline); });
    }
    if (std::exchange(m_offered, fitting) != fitting) {
        // A group then opens on the tab that is particular to the new task.
        m_lastInGroup.clear();
        m_current = std::ranges::count(m_offered, m_current) > 0 ? m_current : m_offered.front();
        showCurrent();
    }
}

void ViewTabs::showCurrent()
{
    const QSignalBlocker quietGroups(m_groups);
    const QSignalBlocker quietTabs(m_tabs);
    for (int group = 0; group < m_groups->count(); ++group) {
        m_groups->setTabVisible(group, !offeredIn(allTabGroups()[group]).empty());
    }
    const auto group = std::ranges::find_if(
        allTabGroups(), [this](const TabGroup& each) { return std::ranges::count(each.tabs, m_current) > 0; });
    m_groups->setCurrentIndex(static_cast<int>(group - allTabGroups().begin()));
    m_lastInGroup[m_groups->currentIndex()] = m_current;
    const std::vector<std::string> tabs = offeredIn(*group);
    while (m_tabs->count() > std::ssize(tabs)) {
        m_tabs->removeTab(m_tabs->count() - 1);
    }
    for (int index = 0; index < std::ssize(tabs); ++index) {
        index < m_tabs->count() ? m_tabs->setTabText(index, toQt(tabs[index]))
                                : static_cast<void>(m_tabs->addTab(toQt(tabs[index])));
    }
    m_tabs->setCurrentIndex(static_cast<int>(std::ranges::find(tabs, m_current) - tabs.begin()));
    m_stack->setCurrentWidget(m_pages.at(m_current));
}

} // namespace gnnscope
