#include "app/charts/look.h"
#include "app/charts/paint.h"

#include <QImage>

#include <algorithm>

namespace gnnscope {
namespace {

QImage imageOf(const Pictures::Picture& picture)
{
    const int side = picture.cells.side;
    QImage image(side, side, QImage::Format_ARGB32);
    for (int cell = 0; cell < side * side; ++cell) {
        const char digit = picture.cells.shades[cell];
        const int shade = std::clamp(digit <= '9' ? digit - '0' : digit - 'a' + 10, 0, AdjacencyPicture::darkest);
        QColor colour(picture.colour);
        colour.setAlpha(shade == 0 ? 0 : 40 + (215 * shade / AdjacencyPicture::darkest));
        image.setPixelColor(cell % side, cell / side, colour);
    }
    // Enlarged here with hard edges, since a browser would blur a small graph's few cells.
    const int factor = std::max(1, 400 / side);
    return image.scaled(side * factor, side * factor);
}

} // namespace

Painted paintDrawing(QPainter& painter, const QRectF& area, const Pictures& pictures, const PaintOptions& /*options*/)
{
    constexpr double captionHeight = 22;
    constexpr double gap = 14;
    const double slotWidth = area.width() / static_cast<double>(pictures.pictures.size());
    const double side = std::max(1.0, std::min(slotWidth - gap, area.height() - captionHeight - 2));
    Painted painted{.plot = area};
    painter.setRenderHint(QPainter::SmoothPixmapTransform);
    double centre = area.left() + (slotWidth / 2);
    for (const Pictures::Picture& picture : pictures.pictures) {
        const QRectF frame(centre - (side / 2), area.top() + 1, side, side);
        painter.drawImage(frame, imageOf(picture));
        painter.setPen(QColor(look::theme().grid));
        painter.drawRect(frame);
        const QString caption = look::elided(picture.caption, painter.fontMetrics(), slotWidth);
        painter.setPen(QColor(look::theme().ink));
        painter.drawText(
            QPointF(centre - (painter.fontMetrics().horizontalAdvance(caption) / 2.0), frame.bottom() + 16), caption);
        painted.hotspots.push_back({.area = frame, .tip = picture.caption});
        centre += slotWidth;
    }
    return painted;
}

} // namespace gnnscope
