#pragma once

#include "app/charts/paint.h"

// On paper, a colour of the legend also has a pattern, a dash and a shape, so that it can be told apart in grey.
namespace gnnscope {

void paintHatching(QPainter& painter, const QRectF& place, Colour colour, const PaintOptions& options);
Qt::PenStyle dashOf(Colour colour, const PaintOptions& options);
/// With the painter's pen and brush.
void paintMark(QPainter& painter, QPointF centre, double radius, Colour colour, const PaintOptions& options);

} // namespace gnnscope
