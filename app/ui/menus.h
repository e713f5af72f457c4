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

/// On a small screen, the views need the room more than the details panel does.
bool hasRoomForDetails(const QWidget& window);

} // namespace gnnscope
