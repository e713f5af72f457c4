#pragma once

#include "app/ui/explorer.h"

class QWidget;

namespace gnnscope {

/// Sets a chart's size, font, title and note beside a preview, and saves it, with its data if wanted.
void showFigureDialog(QWidget* parent, Explorer& explorer, const Chart& chart);

} // namespace gnnscope
