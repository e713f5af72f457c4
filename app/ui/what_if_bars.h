#pragma once

#include "app/ui/explorer.h"

class QWidget;

namespace gnnscope {

// Controls for hardware that is not here. A change runs the comparison again.

QWidget* makeCacheBar(Explorer& explorer);
QWidget* makeDistributionBar(Explorer& explorer);

} // namespace gnnscope
