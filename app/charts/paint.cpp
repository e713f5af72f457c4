#include "app/charts/paint.h"

#include "app/charts/look.h"
#include "app/charts/marking.h"

#include <algorithm>

namespace gnnscope {
namespace {

constexpr int legendHeight = 20;

constexpr double swatch = 16;

/// Where each entry begins, in as many rows as they need.
std::vector<QPointF> legendPlaces(const Chart& chart, double width)
{
    const QFontMetricsF metrics(look::font(12));
    std::vector<QPointF> places;
    QPointF next(4, 0);
    for (const LegendEntry& entry : chart.legend) {
        const double length = swatch + 5 + metrics.horizontalAdvance(toQt(entry.label));
        places.push_back(next.x() + length > width && !places.empty() ? QPointF(4, next.y() + legendHeight - 3) : next);
        next = places.back() + QPointF(length + 14, 0);
    }
    return places;
}

double legendDepth(const Chart& chart, double width)
{
    return chart.legend.empty() ? 0 : legendPlaces(chart, width).back().y() + legendHeight;
}

void paintLegend(QPainter& painter, const QRectF& area, const Chart& chart, const PaintOptions& options)
{
    const std::vector<QPointF> places = legendPlaces(chart, area.width());
    for (std::size_t index = 0; index < places.size(); ++index) {
        const auto& [label, colour] = chart.legend[index];
        const QRectF box(area.topLeft() + places[index] + QPointF(0, 4), QSizeF(swatch, 10));
        if (options.onPaper && std::holds_alternative<Lines>(chart.drawing)) {
            painter.setPen(QPen(QColor(colour), 1.5, dashOf(colour, options)));
            painter.drawLine(QLineF(box.left() - 2, box.center().y(), box.right() + 2, box.center().y()));
            painter.setPen(Qt::NoPen);
            painter.setBrush(QColor(colour));
            paintMark(painter, box.center(), 3, colour, options);
        } else {
            painter.fillRect(box, QColor(colour));
            paintHatching(painter, box, colour, options);
        }
        painter.setPen(QColor(look::theme().ink));
        painter.drawText(box.topRight() + QPointF(5, 9),
                         look::elided(label, painter.fontMetrics(), area.width() - swatch));
    }
    painter.setBrush(Qt::NoBrush);
}

} // namespace

Painted paintChart(QPainter& painter, const QRectF& area, const Chart& chart, const PaintOptions& options)
{
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setFont(look::font(12));
    if (!chart.whyEmpty.empty()) {
        painter.setPen(QColor(look::theme().quiet));
        painter.drawText(area, Qt::AlignCenter | Qt::TextWordWrap, toQt(chart.whyEmpty));
        return {};
    }
    PaintOptions own = options;
    if (options.onPaper &&
        (std::holds_alternative<Bars>(chart.drawing) || std::holds_alternative<Lines>(chart.drawing))) {
        std::ranges::transform(chart.legend, std::back_inserter(own.marked), &LegendEntry::colour);
    }
    paintLegend(painter, area, chart, own);
    const QRectF rest = area.adjusted(0, legendDepth(chart, area.width()), 0, 0);
    return std::visit(
        [&]<class Drawing>(const Drawing& drawing) {
            if constexpr (std::is_same_v<Drawing, std::monostate>) {
                return Painted();
            } else {
                return paintDrawing(painter, rest, drawing, own);
            }
        },
        chart.drawing);
}

int leastHeight(const Chart& chart)
{
    constexpr int axisHeight = 50;
    constexpr int usual = 170;
    if (const auto* bars = std::get_if<Bars>(&chart.drawing)) {
        // A long label may have to stand above its bar.
        const bool longLabels =
            std::ranges::any_of(bars->bars, [](const Bars::Bar& bar) { return bar.label.size() > 16; });
        const int legend = legendHeight * (1 + (static_cast<int>(chart.legend.size()) / 2));
        return std::max(usual, legend + axisHeight + ((longLabels ? 32 : 20) * static_cast<int>(bars->bars.size())));
    }
    if (const auto* timeline = std::get_if<Timeline>(&chart.drawing)) {
        const auto nested = static_cast<int>(std::ranges::count(timeline->tracks, true, &Timeline::Track::nested));
        return legendHeight + axisHeight + (32 * static_cast<int>(timeline->tracks.size())) - (12 * nested);
    }
    if (const auto* lines = std::get_if<Lines>(&chart.drawing);
        lines != nullptr &&
        std::ranges::any_of(lines->marks, [](const Lines::Mark& mark) { return !mark.label.empty(); })) {
        return 2 * usual;
    }
    if (const auto* diagram = std::get_if<Diagram>(&chart.drawing)) {
        return std::max(usual, 8 + (diagramRowHeight * static_cast<int>(diagram->boxes.size())));
    }
    if (const auto* sketch = std::get_if<Sketch>(&chart.drawing)) {
        return legendHeight + sketch->leastHeight;
    }
    return std::holds_alternative<TileMaps>(chart.drawing) ? 280 : usual;
}

int printedHeight(const Chart& chart, double width)
{
    const bool flat = std::holds_alternative<Lines>(chart.drawing) || std::holds_alternative<Pictures>(chart.drawing);
    return std::max(leastHeight(chart), flat ? 230 : 0) + static_cast<int>(legendDepth(chart, width));
}

} // namespace gnnscope
