#pragma once

#include "app/ui/explorer.h"

class QWidget;

namespace gnnscope {

/// Finds commands, views, switches and metrics by any of their words, explains them, and goes to the chosen one.
void showCommandSearch(QWidget* window, Explorer& explorer);

} // namespace gnnscope
