#pragma once

#include "app/ui/explorer.h"

class QAction;
class QMainWindow;

namespace gnnscope {

/// Each shows and hides a panel.
struct PanelActions {
    QAction* switches;
    QAction* details;
    QAction* lessons;
};

void addMenus(QMainWindow& window, Explorer& explorer, const PanelActions& panels);

} // namespace gnnscope
