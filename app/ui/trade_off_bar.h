#pragma once

#include "app/ui/explorer.h"

#include <QWidget>

namespace gnnscope {

/// Above the Trade-offs tab: the Pareto chart's axes, the grouping, and what energy and time cost.
QWidget* makeTradeOffBar(Explorer& explorer);

} // namespace gnnscope
