#include "app/charts/look.h"
#include "app/charts/paint.h"

#include <QImage>

#include <algorithm>
#include <cmath>
#include <format>
#include <map>

namespace gnnscope {
namespace {

constexpr int tileRows = TileFigures::rows;
constexpr int tileColumns = TileFigures::columns;
constexpr double captionHeight = 22;

/// Whole tiles.
QSizeF extentOf(const TileMaps::Map& map)
{
    QSizeF extent(tileColumns, tileRows);
    for (const auto& [row, column] : map.cells) {
        const int right = (column / tileColumns * tileColumns) + tileColumns;
        const int bottom = (row / tileRows * tileRows) + tileRows;
        extent = extent.expandedTo(QSizeF(right, bottom));
    }
    return extent;
}

/// The cells that show. Zooming first narrows the longer side, until a cell is square.
QRectF windowOf(QSizeF extent, const QRectF& frame, const MapView& view)
{
    const double scale = std::min(frame.width() / extent.width(), frame.height() / extent.height()) * view.zoom;
    const double closest = frame.height() / (tileRows + 2);
    const QSizeF size = (frame.size() / std::min(scale, closest)).boundedTo(extent.expandedTo(frame.size() / closest));
    // The point that lies that share of the way across the matrix lies as far across the frame.
    return {{view.anchor.x() * std::max(0.0, extent.width() - size.width()),
             view.anchor.y() * std::max(0.0, extent.height() - size.height())},
            size};
}

void paintCells(QPainter& painter, const QRectF& frame, const QRectF& window, const TileMaps::Map& map,
                Painted& painted)
{
    const double across = frame.width() / window.width();
    const double down = frame.height() / window.height();
    const auto rectOf = [&](int row, int column, int rows, int columns) {
        return QRectF(frame.left() + ((column - window.left()) * across), frame.top() + ((row - window.top()) * down),
                      columns * across, rows * down);
    };
    std::map<std::pair<int, int>, int> counts;
    QList<QRectF> cells;
    for (const auto& [row, column] : map.cells) {
        if (rectOf(row / tileRows * tileRows, column / tileColumns * tileColumns, tileRows, tileColumns)
                .intersects(frame)) {
            ++counts[{row / tileRows, column / tileColumns}];
            cells.push_back(rectOf(row, column, 1, 1));
        }
    }
    // From afar, a tile is drawn whole, and darker the fuller it is.
    const bool near = std::min(across, down) >= 1.5;
    QImage image(frame.size().toSize() * 2, QImage::Format_ARGB32_Premultiplied);
    image.fill(Qt::transparent);
    QPainter canvas(&image);
    canvas.scale(2, 2);
    canvas.translate(-frame.topLeft());
    for (const auto& [tile, count] : counts) {
        QRectF area = rectOf(tile.first * tileRows, tile.second * tileColumns, tileRows, tileColumns);
        area.setSize(area.size().expandedTo({1, 1}));
        QColor colour(map.colour);
        colour.setAlphaF(near ? 0.14F : std::min(1.0F, 0.4F + (static_cast<float>(count) / 40)));
        canvas.fillRect(near ? area.adjusted(0.5, 0.5, -0.5, -0.5) : area, colour);
        if (near) {
            painted.hotspots.push_back(
                {.area = area & frame,
                 .tip = std::format("Strip {}, tile {}: {} of 128 cells", tile.first + 1, tile.second + 1, count)});
        }
    }
    for (const QRectF& cell : near ? cells : QList<QRectF>()) {
        canvas.fillRect(cell, QColor(map.colour));
    }
    canvas.end();
    painter.drawImage(frame, image);
}

} // namespace

double closestZoom(const TileMaps& maps)
{
    double longestSide = tileRows;
    for (const TileMaps::Map& map : maps.maps) {
        longestSide = std::max({longestSide, extentOf(map).width(), extentOf(map).height()});
    }
    return longestSide / tileRows;
}

Painted paintDrawing(QPainter& painter, const QRectF& area, const TileMaps& maps, const PaintOptions& options)
{
    constexpr double gap = 14;
    const double slotWidth = area.width() / static_cast<double>(maps.maps.size());
    Painted painted{.plot = area.adjusted(0, 0, 0, -2 * captionHeight)};
    painter.setRenderHint(QPainter::SmoothPixmapTransform);
    for (std::size_t index = 0; index < maps.maps.size() && painted.plot.isValid(); ++index) {
        const TileMaps::Map& map = maps.maps[index];
        const QRectF frame(area.left() + (slotWidth * static_cast<double>(index)) + (gap / 2), area.top() + 1,
                           slotWidth - gap, painted.plot.height());
        const QRectF window = windowOf(extentOf(map), frame, options.map);
        paintCells(painter, frame, window, map, painted);
        painter.setPen(QColor(look::theme().grid));
        painter.drawRect(frame);
        painter.setPen(QColor(look::theme().ink));
        const QRectF caption(frame.left(), frame.bottom(), frame.width(), captionHeight);
        painter.drawText(caption, Qt::AlignCenter, toQt(map.caption));
        painter.setPen(QColor(look::theme().quiet));
        painter.drawText(caption.translated(0, captionHeight - 5), Qt::AlignCenter,
                         toQt(std::format("rows {:.0f} to {:.0f}, columns {:.0f} to {:.0f}", window.top(),
                                          window.bottom(), window.left(), window.right())));
    }
    return painted;
}

} // namespace gnnscope
