#include "app/charts/look.h"
#include "app/charts/paint.h"

#include <algorithm>

namespace gnnscope {

Painted paintDrawing(QPainter& painter, const QRectF& area, const Sketch& sketch, const PaintOptions& options)
{
    const QRectF plot = area.adjusted(8 + sketch.leftMargin, 10, -8, -10);
    const auto at = [&](Sketch::Point point) {
        return QPointF(plot.left() + (point.x * plot.width()), plot.top() + (point.y * plot.height()));
    };
    Painted painted{.plot = plot};
    for (const Sketch::Link& link : sketch.links) {
        painter.setPen(
            QPen(link.colour ? QColor(*link.colour) : QColor(look::theme().disabled), link.colour ? 2 : 0.8));
        painter.drawLine(at(link.from), at(link.to));
    }
    for (const Sketch::Shape& shape : sketch.shapes) {
        const QSizeF size = shape.radius > 0 ? QSizeF(2 * shape.radius, 2 * shape.radius)
                                             : QSizeF(shape.size.x * plot.width(), shape.size.y * plot.height());
        const QRectF place(at(shape.centre) - QPointF(size.width(), size.height()) / 2, size);
        const bool selected = !shape.pick.empty() && shape.pick == options.selectedOperator;
        const QColor ground = shape.hollow ? look::ground() : QColor(shape.colour);
        painter.setBrush(ground);
        painter.setPen(QPen(selected ? look::of(Tone::Plain) : QColor(shape.colour), selected ? 2 : 1.3));
        shape.radius > 0 ? painter.drawEllipse(place) : painter.drawRoundedRect(place, 3, 3);
        painter.setPen(look::inkOn(ground));
        painter.setFont(look::font(11));
        painter.drawText(place, Qt::AlignCenter, look::elided(shape.text, painter.fontMetrics(), place.width()));
        painted.hotspots.push_back({.area = place, .tip = shape.tip, .operatorName = shape.pick});
    }
    painter.setPen(look::of(Tone::Quiet));
    painter.setFont(look::font(12));
    for (const Sketch::Caption& caption : sketch.captions) {
        const QString text = toQt(caption.text);
        const double width = painter.fontMetrics().horizontalAdvance(text);
        const QPointF anchor = at(caption.at);
        painter.drawText(QPointF(caption.inMargin ? area.left() + 4 : anchor.x() - (width / 2), anchor.y() + 4), text);
    }
    return painted;
}

} // namespace gnnscope
