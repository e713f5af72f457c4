#pragma once

#include "app/ui/explorer.h"

#include <QTabWidget>

namespace gnnscope {

/// A tab for each of allPlacements()' that fits the task, and one for sweeps.
class ViewTabs : public QTabWidget {
public:
    explicit ViewTabs(Explorer& explorer);

    void open(const std::string& tab);

private:
    QWidget* makePage(const std::string& tab);
    void showFitting();

    Explorer& m_explorer;
};

} // namespace gnnscope
