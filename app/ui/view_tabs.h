#pragma once

#include "app/ui/explorer.h"

#include <QWidget>

class QAction;
class QStackedWidget;
class QTabBar;

namespace gnnscope {

/// A row of groups, a row of the chosen group's tabs, and the chosen tab's page. Tabs with nothing to show are left
/// out.
class ViewTabs : public QWidget {
    Q_OBJECT

public:
    /// The two actions fold the side panels, and get a button at each end of the first row.
    ViewTabs(Explorer& explorer, QAction* leftPanel, QAction* rightPanel);

    void open(const std::string& tab);
    const std::string& current() const { return m_current; }
    /// Those that can be opened now, group by group.
    const std::vector<std::string>& offered() const { return m_offered; }

private:
    void offerFitting();
    void showCurrent();
    std::vector<std::string> offeredIn(const TabGroup& group) const;

    Explorer& m_explorer;
    QTabBar* m_groups;
    QTabBar* m_tabs;
    QStackedWidget* m_stack;
    std::map<std::string, QWidget*> m_pages;
    std::vector<std::string> m_offered;
    std::string m_current = "Compare";
    std::map<int, std::string> m_lastInGroup;
};

} // namespace gnnscope
