#pragma once

#include "app/ui/explorer.h"

class QStatusBar;
class QWidget;

namespace gnnscope {

// What the window says of its own state. Each follows the explorer.

/// The workspace, and for work that is running its stage, the time left, the loss so far, and Cancel.
void fillStatusBar(QStatusBar* bar, Explorer& explorer);
/// Each banner is hidden while it has nothing to say.
QWidget* makeErrorBanner(QWidget* window, Explorer& explorer);
QWidget* makeNoticeBanner(QWidget* window, Explorer& explorer);

} // namespace gnnscope
