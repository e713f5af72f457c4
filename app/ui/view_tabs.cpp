#include "app/ui/view_tabs.h"

#include "app/ui/chart_card.h"
#include "app/ui/finding_list.h"
#include "app/ui/model_editor.h"
#include "app/ui/sweep_page.h"
#include "app/ui/what_if_bars.h"
#include "app/ui/widgets.h"

#include <QTabBar>

namespace gnnscope {

ViewTabs::ViewTabs(Explorer& explorer) : m_explorer(explorer)
{
    tabBar()->setAccessibleName(toQt("Views"));
    for (const std::string& tab : tabNames()) {
        addTab(scrolling(makePage(tab)), toQt(tab));
    }
    auto* sweeps = new SweepPage(explorer);
    addTab(scrolling(sweeps), toQt("Sweep"));
    connect(&explorer, &Explorer::changed, this, &ViewTabs::showFitting);
    connect(&explorer, &Explorer::tabWanted, this, &ViewTabs::open);
    connect(&explorer, &Explorer::experimentOpened, this, [this, sweeps](const std::string& file) {
        sweeps->open(file);
        open("Sweep");
    });
    showFitting();
}

void ViewTabs::open(const std::string& tab)
{
    for (int index = 0; index < count(); ++index) {
        if (isTabVisible(index) && tabText(index) == toQt(tab)) {
            setCurrentIndex(index);
        }
    }
}

QWidget* ViewTabs::makePage(const std::string& tab)
{
    auto* page = new QWidget;
    auto* rows = new QVBoxLayout(page);
    rows->setContentsMargins(0, 8, 0, 0);
    rows->setSpacing(8);
    if (QWidget* bar = tab == "Compare" ? makeTopFinding(m_explorer) : makeWhatIfBar(tab, m_explorer)) {
        rows->addWidget(bar);
    }
    std::map<int, QHBoxLayout*> byRow;
    for (const Placement& placement : allPlacements()) {
        if (placement.tab != tab) {
            continue;
        }
        if (placement.describe == view::findings) {
            rows->addWidget(makeFindingList(m_explorer));
            continue;
        }
        QHBoxLayout*& row = byRow[placement.row];
        if (row == nullptr) {
            rows->addLayout(row = new QHBoxLayout, 1);
        }
        auto* card = new ChartCard(m_explorer, placement.describe);
        if (placement.describe == view::operatorGraph) {
            // A long model scrolls by itself, beside an editor that stays in view.
            row->addWidget(new ModelEditor(m_explorer), placement.widthShare + 1);
            row->addWidget(scrolling(card), placement.widthShare);
        } else {
            row->addWidget(card, placement.widthShare);
        }
    }
    return page;
}

void ViewTabs::showFitting()
{
    // While a new workload starts, its comparison is still empty.
    Comparison outline{.workload = m_explorer.request().workload, .temporal = m_explorer.kind() == "stream"};
    for (const Run& run : m_explorer.comparison().runs) {
        outline.runs.push_back({.metrics = run.metrics, .imported = run.imported});
    }
    for (int index = 0; index < count(); ++index) {
        setTabVisible(index, tabApplies(tabText(index).toStdString(), outline));
    }
}

} // namespace gnnscope
