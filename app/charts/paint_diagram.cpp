#include "app/charts/look.h"
#include "app/charts/paint.h"

#include <QPainterPath>

#include <algorithm>

namespace gnnscope {

Painted paintDrawing(QPainter& painter, const QRectF& area, const Diagram& diagram, const PaintOptions& options)
{
    constexpr double gutter = 34;
    constexpr double boxHeight = 20;
    const double boxWidth = std::clamp(area.width() * 0.42, 110.0, 220.0);
    const auto boxAt = [&](std::ptrdiff_t index) {
        return QRectF(area.left() + gutter, area.top() + 4 + (static_cast<double>(index) * diagramRowHeight), boxWidth,
                      boxHeight);
    };
    const auto write = [&](const QRectF& place, const std::string& text, const QColor& colour) {
        painter.setPen(colour);
        painter.drawText(place, Qt::AlignVCenter, look::elided(text, painter.fontMetrics(), place.width()));
    };
    Painted painted{.plot = area};
    for (std::ptrdiff_t index = 0; index < std::ssize(diagram.boxes); ++index) {
        const Diagram::Box& box = diagram.boxes[index];
        const QRectF place = boxAt(index);
        // An input from further up comes round the left, in a bow that grows with the distance.
        for (const int input : box.inputs) {
            const QRectF from = boxAt(input);
            QPainterPath path(input + 1 == index ? QPointF(place.left() + 16, from.bottom())
                                                 : QPointF(from.left(), from.center().y()));
            const double bow = place.left() - std::min(gutter + 8, 8.0 + (5.0 * static_cast<double>(index - input)));
            if (input + 1 == index) {
                path.lineTo(place.left() + 16, place.top());
            } else {
                path.cubicTo(bow, from.center().y(), bow, place.center().y(), place.left(), place.center().y());
            }
            painter.strokePath(path, QPen(QColor(look::theme().quiet), 1.1));
        }
        const auto host = std::ranges::find(diagram.boxes, box.fusedInto, &Diagram::Box::operatorName);
        const bool fused = !box.fusedInto.empty() && host != diagram.boxes.end();
        const QColor colour(fused ? host->colour : box.colour);
        if (fused) {
            const double x = place.right() + 6;
            const double hostMiddle = boxAt(host - diagram.boxes.begin()).center().y();
            painter.setPen(QPen(colour, 2));
            painter.drawPolyline(QPolygonF({{place.right(), place.center().y()},
                                            {x, place.center().y()},
                                            {x, hostMiddle},
                                            {place.right(), hostMiddle}}));
        }
        const bool selected = !box.operatorName.empty() && box.operatorName == options.selectedOperator;
        painter.setPen(QPen(selected ? QColor(look::theme().ink) : colour, selected ? 2.2 : 1.2));
        painter.setBrush(fused ? look::ground() : colour);
        painter.drawRoundedRect(place, 4, 4);
        write(place.adjusted(6, 0, -4, 0), box.label, look::inkOn(fused ? look::ground() : colour));
        write(QRectF(QPointF(place.right() + 14, place.top()), QPointF(area.right(), place.bottom())), box.detail,
              QColor(look::theme().quiet));
        painted.hotspots.push_back(
            {.area = place,
             .tip = box.label + ": " + box.detail + (fused ? ", fused into " + box.fusedInto : ""),
             .operatorName = box.operatorName});
    }
    return painted;
}

} // namespace gnnscope
