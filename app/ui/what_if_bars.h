#pragma once

#include "app/ui/explorer.h"

class QWidget;

namespace gnnscope {

/// The controls for other hardware that stand on top of that tab; null if it has none.
QWidget* makeWhatIfBar(std::string_view tab, Explorer& explorer);

} // namespace gnnscope
