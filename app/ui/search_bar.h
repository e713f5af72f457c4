#pragma once

#include "app/ui/explorer.h"

#include <QWidget>

namespace gnnscope {

/// Above the Traversal tab: the source, the selected level and its kernel, and calibration.
QWidget* makeSearchBar(Explorer& explorer);

} // namespace gnnscope
