#include "app/charts/paint.h"

#include "app/charts/look.h"

#include <algorithm>

namespace gnnscope {
namespace {

constexpr int legendHeight = 20;

void paintLegend(QPainter& painter, const QRectF& area, const std::vector<LegendEntry>& legend)
{
    constexpr double swatch = 10;
    double left = area.left() + 4;
    painter.setPen(QColor(look::ink));
    for (const LegendEntry& entry : legend) {
        painter.fillRect(QRectF(left, area.top() + 4, swatch, swatch), QColor(entry.colour));
        painter.drawText(QPointF(left + swatch + 5, area.top() + 13), toQt(entry.label));
        left += swatch + 20 + painter.fontMetrics().horizontalAdvance(toQt(entry.label));
    }
}

} // namespace

Painted paintChart(QPainter& painter, const QRectF& area, const Chart& chart, const PaintOptions& options)
{
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setFont(look::font(12));
    if (!chart.whyEmpty.empty()) {
        painter.setPen(QColor(look::quiet));
        painter.drawText(area, Qt::AlignCenter | Qt::TextWordWrap, toQt(chart.whyEmpty));
        return {};
    }
    paintLegend(painter, area, chart.legend);
    const QRectF rest = area.adjusted(0, chart.legend.empty() ? 0 : legendHeight, 0, 0);
    return std::visit(
        [&]<class Drawing>(const Drawing& drawing) {
            if constexpr (std::is_same_v<Drawing, std::monostate>) {
                return Painted();
            } else {
                return paintDrawing(painter, rest, drawing, options);
            }
        },
        chart.drawing);
}

int leastHeight(const Chart& chart)
{
    constexpr int axisHeight = 50;
    constexpr int usual = 170;
    if (const auto* bars = std::get_if<Bars>(&chart.drawing)) {
        return std::max(usual, legendHeight + axisHeight + (20 * static_cast<int>(bars->bars.size())));
    }
    if (const auto* timeline = std::get_if<Timeline>(&chart.drawing)) {
        return legendHeight + axisHeight + (32 * static_cast<int>(timeline->tracks.size()));
    }
    if (const auto* diagram = std::get_if<Diagram>(&chart.drawing)) {
        return std::max(usual, 8 + (diagramRowHeight * static_cast<int>(diagram->boxes.size())));
    }
    return std::holds_alternative<TileMaps>(chart.drawing) ? 280 : usual;
}

} // namespace gnnscope
