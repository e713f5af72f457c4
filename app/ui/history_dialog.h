#pragma once

#include "app/ui/explorer.h"

class QWidget;

namespace gnnscope {

/// Searches, opens, renames and deletes the workspace's comparisons.
void showHistory(QWidget* parent, Explorer& explorer);

} // namespace gnnscope
