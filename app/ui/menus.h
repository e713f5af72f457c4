#pragma once

#include "app/ui/explorer.h"

class QAction;
class QMainWindow;

namespace gnnscope {

/// `lessons` shows and hides their panel.
void addMenus(QMainWindow& window, Explorer& explorer, QAction* lessons);

} // namespace gnnscope
