#pragma once

#include "app/ui/explorer.h"

class QWidget;

namespace gnnscope {

/// The selected variant's first finding. It is hidden while there is none.
QWidget* makeTopFinding(Explorer& explorer);

/// Every finding, below the buttons that take a variant apart and that tune it.
QWidget* makeFindingList(Explorer& explorer);

} // namespace gnnscope
