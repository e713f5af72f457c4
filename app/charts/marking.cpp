#include "app/charts/marking.h"

#include "app/charts/look.h"

#include <algorithm>

namespace gnnscope {
namespace {

std::size_t rankOf(Colour colour, const PaintOptions& options)
{
    const auto found = std::ranges::find(options.marked, colour);
    return found == options.marked.end() ? 0 : found - options.marked.begin();
}

} // namespace

void paintHatching(QPainter& painter, const QRectF& place, Colour colour, const PaintOptions& options)
{
    const std::size_t rank = rankOf(colour, options);
    const int gap = rank < 4 ? 4 : 7;
    painter.setPen(QPen(look::inkOn(colour), 0.6));
    for (int offset = gap / 2; rank % 2 == 1 && offset < place.width(); offset += gap) {
        painter.drawLine(QLineF(place.topLeft(), place.bottomLeft()).translated(offset, 0));
    }
    for (int offset = gap / 2; (rank % 4 >= 2 || rank == 4) && offset < place.height(); offset += gap) {
        painter.drawLine(QLineF(place.topLeft(), place.topRight()).translated(0, offset));
    }
}

Qt::PenStyle dashOf(Colour colour, const PaintOptions& options)
{
    constexpr std::array styles{Qt::SolidLine, Qt::DashLine, Qt::DotLine, Qt::DashDotLine, Qt::DashDotDotLine};
    return styles.at(rankOf(colour, options) % styles.size());
}

void paintMark(QPainter& painter, QPointF centre, double radius, Colour colour, const PaintOptions& options)
{
    // How many corners it has, and the angle of the first.
    constexpr std::array<std::pair<int, int>, 5> shapes{{{0, 0}, {4, 45}, {3, 90}, {4, 0}, {3, 270}}};
    const auto [corners, angle] = shapes.at(rankOf(colour, options) % shapes.size());
    QPolygonF outline;
    for (int corner = 0; corner < corners; ++corner) {
        outline << centre + QLineF::fromPolar(radius * 1.3, angle + (360.0 * corner / corners)).p2();
    }
    corners == 0 ? painter.drawEllipse(centre, radius, radius) : painter.drawPolygon(outline);
}

} // namespace gnnscope
