// Bars and lines through Qt Charts. What it lacks (error bars, end labels, markers) is painted on top.
#include "app/charts/coinciding.h"
#include "app/charts/look.h"
#include "app/charts/marking.h"
#include "app/charts/paint.h"

#include <QBarCategoryAxis>
#include <QBarSet>
#include <QCategoryAxis>
#include <QChart>
#include <QGraphicsLayout>
#include <QGraphicsScene>
#include <QHorizontalStackedBarSeries>
#include <QLineSeries>

#include <algorithm>
#include <map>

namespace gnnscope {
namespace {

/// Qt Charts reads labels as HTML.
QString label(const std::string& text)
{
    return toQt(text).toHtmlEscaped();
}

/// A chart that exists only to be painted once.
class OffscreenChart {
public:
    OffscreenChart() : m_chart(new QChart)
    {
        m_scene.addItem(m_chart);
        m_chart->legend()->hide();
        m_chart->setBackgroundVisible(false);
        m_chart->setMargins({2, 4, 8, 0});
        m_chart->layout()->setContentsMargins(0, 0, 0, 0);
    }

    QChart& chart() { return *m_chart; }

    void add(QAbstractAxis* axis, Qt::Alignment side)
    {
        axis->setLabelsFont(look::font(12));
        axis->setLabelsColor(look::theme().quiet);
        axis->setTitleFont(look::font(12));
        axis->setTitleBrush(QColor(look::theme().quiet));
        axis->setGridLineColor(look::theme().grid);
        axis->setLineVisible(false);
        axis->setTruncateLabels(false);
        m_chart->addAxis(axis, side);
        for (QAbstractSeries* series : m_chart->series()) {
            series->attachAxis(axis);
        }
    }

    void add(const Axis& described, Qt::Alignment side)
    {
        auto* axis = new QCategoryAxis;
        axis->setLabelsPosition(QCategoryAxis::AxisLabelsPositionOnValue);
        axis->setStartValue(described.low - (described.high - described.low));
        for (const Tick& tick : described.ticks) {
            axis->append(label(tick.label), tick.value);
        }
        axis->setTitleText(label(described.title));
        add(axis, side);
        // Attaching a series resets the range. A tick right on its end would be lost to rounding.
        const double slack = (described.high - described.low) * 1e-6;
        axis->setRange(described.low - slack, described.high + slack);
    }

    /// Returns the plot's place.
    QRectF paint(QPainter& painter, const QRectF& area)
    {
        m_chart->resize(area.size());
        m_chart->layout()->invalidate();
        m_chart->layout()->activate();
        m_scene.render(&painter, area, QRectF({}, area.size()));
        return m_chart->plotArea().translated(area.topLeft());
    }

private:
    QGraphicsScene m_scene;
    QChart* m_chart;
};

double across(const QRectF& plot, const Axis& axis, double value)
{
    return plot.left() + (plot.width() * (value - axis.low) / (axis.high - axis.low));
}

QHorizontalStackedBarSeries* seriesOf(const Bars& bars, double thickness, const std::string& selected)
{
    // A set has one colour and one place in the stack, so segments that share both share a set.
    const auto count = std::ssize(bars.bars);
    std::map<std::pair<std::size_t, QRgb>, QList<qreal>> lengths;
    for (qsizetype row = 0; row < count; ++row) {
        const std::vector<Bars::Segment>& segments = bars.bars[row].segments;
        for (std::size_t place = 0; place < segments.size(); ++place) {
            const Bars::Segment& segment = segments[place];
            const bool faded = !selected.empty() && !segment.operatorName.empty() && segment.operatorName != selected;
            QColor colour(segment.colour);
            colour.setAlpha(faded ? 80 : 255);
            lengths.try_emplace({place, colour.rgba()}, count, 0.0).first->second[count - 1 - row] = segment.length;
        }
    }
    auto* series = new QHorizontalStackedBarSeries;
    series->setBarWidth(thickness);
    for (const auto& [placeAndColour, values] : lengths) {
        auto* set = new QBarSet(QString());
        set->append(values);
        set->setBrush(QColor::fromRgba(placeAndColour.second));
        set->setPen(QPen(look::ground(), 0.5));
        series->append(set);
    }
    return series;
}

struct BarLayout {
    bool labelsAbove = false; ///< where they would take too much of the width
    QMargins margins;
    double thickness = 0; ///< as a share of a row
};

BarLayout layoutOf(const Bars& bars, const QRectF& area, const QFontMetricsF& metrics)
{
    constexpr double belowPlot = 48;
    constexpr double thickest = 30;
    double widest = 0;
    for (const Bars::Bar& bar : bars.bars) {
        widest = std::max(widest, metrics.horizontalAdvance(toQt(bar.label)));
    }
    const double rowHeight =
        std::max(1.0, (area.height() - belowPlot) / std::max(1.0, static_cast<double>(bars.bars.size())));
    const bool above = widest > area.width() * 0.3 && rowHeight >= 26;
    const double left = above ? 0 : std::clamp(widest - 4, 0.0, area.width() * 0.45);
    // The plot shrinks until every bar has room for the text at its end.
    const double width = area.width() - left - 26;
    double right = 8;
    for (const Bars::Bar& bar : bars.bars) {
        double end = 0;
        std::ranges::for_each(bar.segments, [&](const Bars::Segment& segment) { end += segment.length; });
        const double share = (bar.interval ? bar.interval->high : end) / bars.axis.high;
        const double room = width - metrics.horizontalAdvance(toQt(bar.endLabel)) - 6;
        right = share > 0 ? std::max(right, width - (room / share)) : right;
    }
    return {above,
            {qRound(left), above ? 10 : 4, qRound(std::min(right, width / 2)), 0},
            std::min(thickest, above ? rowHeight - 17 : rowHeight * 0.62) / rowHeight};
}

void addSeries(QChart& chart, const Lines::Line& line, const QPen& pen)
{
    QList<QPointF> points;
    for (const auto& [x, y] : line.points) {
        points.emplace_back(x, y);
    }
    auto* series = new QLineSeries;
    series->replace(points);
    series->setPen(pen);
    chart.addSeries(series);
}

/// A line that others hide is drawn once more on top of them in dashes, so that all show there as stripes.
void addLines(QChart& chart, const Lines& lines, const PaintOptions& options)
{
    constexpr double width = 2.2;
    constexpr double stripe = 4;
    for (const Lines::Line& line : lines.lines) {
        const Qt::PenStyle style = line.dashed ? Qt::DashLine : dashOf(line.colour, options);
        addSeries(chart, line, QPen(QColor(line.colour), line.dashed ? 1.2 : width, line.joined ? style : Qt::NoPen));
    }
    const std::vector<int> onTop = linesOnTopOf(lines);
    for (std::size_t index = onTop.size(); index-- > 0;) {
        if (onTop[index] > 0) {
            QPen pen(QColor(lines.lines[index].colour), width, Qt::DashLine, Qt::FlatCap);
            pen.setDashPattern({stripe * (std::ranges::max(onTop) + 1 - onTop[index]), stripe * onTop[index]});
            addSeries(chart, lines.lines[index], pen);
        }
    }
}

/// Each takes the first free place around its mark, and is left out if there is none.
void paintMarkLabels(QPainter& painter, const Lines& lines, const QRectF& plot,
                     const std::function<QPointF(double, double)>& at)
{
    std::vector<QRectF> taken;
    std::ranges::transform(lines.marks, std::back_inserter(taken), [&](const Lines::Mark& mark) {
        return QRectF(std::apply(at, mark.at) - QPointF(5, 5), QSizeF(10, 10));
    });
    for (const Lines::Mark& mark : lines.marks) {
        const QPointF centre = std::apply(at, mark.at);
        const QSizeF size(painter.fontMetrics().horizontalAdvance(toQt(mark.label)) + 2, 14);
        constexpr int places = 24;
        for (int place = 0; place < places; ++place) {
            // To the right and to the left, and then farther and farther below and above.
            const int steps = (place + 2) / 4;
            const QPointF corner(place % 2 == 0 ? 9 : -9 - size.width(),
                                 -7 + (15 * steps * (place / 2 % 2 == 1 ? 1 : -1)));
            const QRectF box(centre + corner, size);
            if (mark.label.empty() || !plot.contains(box) ||
                std::ranges::any_of(taken, [&](const QRectF& other) { return other.intersects(box); })) {
                continue;
            }
            painter.setPen(QPen(QColor(look::theme().disabled), 0.6));
            painter.drawLine(centre, QPointF(corner.x() > 0 ? box.left() : box.right(), box.center().y()));
            painter.fillRect(box, look::ground());
            painter.setPen(QColor(look::theme().ink));
            painter.drawText(box, Qt::AlignCenter | Qt::TextDontClip, toQt(mark.label));
            taken.push_back(box);
            break;
        }
    }
}

void paintErrorBar(QPainter& painter, double low, double high, double middle)
{
    constexpr double cap = 5;
    painter.setPen(QPen(QColor(look::theme().ink), 1.4));
    painter.drawLines({QLineF(low, middle, high, middle), QLineF(low, middle - cap, low, middle + cap),
                       QLineF(high, middle - cap, high, middle + cap)});
}

void paintArrow(QPainter& painter, QLineF shaft, const QColor& colour)
{
    constexpr double clearance = 6;
    if (shaft.length() < 3 * clearance) {
        return;
    }
    shaft.setLength(shaft.length() - clearance);
    painter.setPen(QPen(colour, 1));
    painter.drawLine(shaft);
    for (const double turn : {155, -155}) {
        painter.drawLine(QLineF::fromPolar(clearance, shaft.angle() + turn).translated(shaft.p2()));
    }
}

/// Each interrupts its line, at a place of its own, since lines can run close together.
void paintLineLabels(QPainter& painter, const Lines& lines, const std::function<QPointF(double, double)>& at)
{
    int count = 0;
    for (const Lines::Line& line : lines.lines) {
        if (line.label.empty() || line.points.size() < 2) {
            continue;
        }
        const QLineF start(std::apply(at, line.points[0]), std::apply(at, line.points[1]));
        QRectF box = QRectF(painter.fontMetrics().tightBoundingRect(toQt(line.label))).adjusted(-3, -1, 3, 1);
        box.moveCenter(start.pointAt(0.2 + (0.2 * (count++ % 4))));
        painter.fillRect(box, QColor(look::theme().ground));
        painter.setPen(QColor(look::theme().quiet));
        painter.drawText(box, Qt::AlignCenter | Qt::TextDontClip, toQt(line.label));
    }
}

void paintOverLines(QPainter& painter, const Lines& lines, const PaintOptions& options, Painted& painted)
{
    const std::string& selected = options.selectedOperator;
    constexpr std::size_t mostDots = 24;
    const QRectF plot = painted.plot;
    const auto at = [&](double x, double y) {
        return QPointF(across(plot, lines.across, x),
                       plot.bottom() - (plot.height() * (y - lines.up.low) / (lines.up.high - lines.up.low)));
    };
    for (const Lines::Line& line : lines.lines) {
        painter.setPen(QPen(QColor(line.colour), 1));
        painter.setBrush(QColor(line.colour));
        for (std::size_t index = 0; index < line.points.size(); ++index) {
            const auto [x, y] = line.points[index];
            if (index < line.intervals.size()) {
                painter.drawLine(at(x, line.intervals[index].low), at(x, line.intervals[index].high));
            }
            if (!line.joined || (line.dotted && line.points.size() <= mostDots)) {
                paintMark(painter, at(x, y), line.joined ? 2.2 : 4, line.colour, options);
            }
        }
    }
    paintLineLabels(painter, lines, at);
    for (const Lines::Mark& mark : lines.marks) {
        const QPointF centre = at(mark.at.first, mark.at.second);
        const double radius = !mark.pick.empty() && mark.pick == selected ? 7 : 4.5;
        if (const auto from = mark.arrowFrom) {
            paintArrow(painter, {at(from->first, from->second), centre}, QColor(mark.colour));
        }
        painter.setPen(QPen(QColor(mark.colour), 1.5));
        painter.setBrush(mark.hollow ? QBrush() : QBrush(QColor(mark.colour)));
        paintMark(painter, centre, radius + (mark.hollow ? 2 : 0), mark.colour, options);
        painted.hotspots.push_back({QRectF(centre - QPointF(6, 6), QSizeF(12, 12)), mark.tip, mark.pick});
    }
    paintMarkLabels(painter, lines, plot, at);
    for (const Lines::Stretch& stretch : lines.stretches) {
        const QRectF place(at(stretch.across.low, lines.up.high), at(stretch.across.high, lines.up.low));
        if (stretch.pick == selected) {
            painter.fillRect(place.adjusted(-0.5, 0, 0.5, 0), QColor(31, 111, 235, 40));
        }
        painted.hotspots.push_back({place, stretch.tip, stretch.pick});
    }
}

} // namespace

Painted paintDrawing(QPainter& painter, const QRectF& area, const Bars& bars, const PaintOptions& options)
{
    OffscreenChart chart;
    const BarLayout layout = layoutOf(bars, area, painter.fontMetrics());
    chart.chart().setMargins(layout.margins);
    chart.chart().addSeries(seriesOf(bars, layout.thickness, options.selectedOperator));
    auto* rows = new QBarCategoryAxis;
    // We write the labels ourselves, since Qt Charts drops equal ones and cannot set them above the bars.
    for (std::size_t row = 0; row < bars.bars.size(); ++row) {
        rows->append(QString::number(row));
    }
    rows->setGridLineVisible(false);
    chart.add(rows, Qt::AlignLeft);
    // Without any, the first tick of the other axis would lose its label.
    rows->setLabelsColor(Qt::transparent);
    chart.add(bars.axis, Qt::AlignBottom);

    Painted painted{.plot = chart.paint(painter, area)};
    const QRectF& plot = painted.plot;
    const auto at = [&](double value) { return across(plot, bars.axis, value); };
    if (bars.reference) {
        painter.setPen(QPen(QColor(look::theme().quiet), 1, Qt::DashLine));
        painter.drawLine(QLineF(at(*bars.reference), plot.top(), at(*bars.reference), plot.bottom()));
    }
    const double rowHeight = plot.height() / static_cast<double>(bars.bars.size());
    double middle = plot.top() + (rowHeight / 2);
    for (const Bars::Bar& bar : bars.bars) {
        double end = 0;
        for (const Bars::Segment& segment : bar.segments) {
            const QRectF place(at(end), middle - (rowHeight * layout.thickness / 2), at(segment.length) - at(0),
                               rowHeight * layout.thickness);
            paintHatching(painter, place, segment.colour, options);
            painted.hotspots.push_back({.area = place, .tip = segment.tip, .operatorName = segment.operatorName});
            end += segment.length;
        }
        if (const std::optional<Interval> interval = bar.interval) {
            paintErrorBar(painter, at(interval->low), at(interval->high), middle);
            end = interval->high;
        }
        painter.setPen(QColor(look::theme().ink));
        painter.drawText(QPointF(at(end) + 6, middle + 4), toQt(bar.endLabel));
        const QString name =
            look::elided(bar.label, painter.fontMetrics(),
                         layout.labelsAbove ? area.right() - plot.left() : plot.left() - area.left() - 6);
        painter.drawText(layout.labelsAbove
                             ? QPointF(plot.left() + 1, middle - (rowHeight * layout.thickness / 2) - 4)
                             : QPointF(plot.left() - 6 - painter.fontMetrics().horizontalAdvance(name), middle + 4),
                         name);
        middle += rowHeight;
    }
    return painted;
}

Painted paintDrawing(QPainter& painter, const QRectF& area, const Lines& lines, const PaintOptions& options)
{
    OffscreenChart chart;
    chart.chart().setMargins({2, lines.markers.empty() ? 6 : 16, 14, 0});
    addLines(chart.chart(), lines, options);
    chart.add(lines.across, Qt::AlignBottom);
    chart.add(lines.up, Qt::AlignLeft);

    Painted painted{.plot = chart.paint(painter, area)};
    const QRectF& plot = painted.plot;
    for (const Tick& marker : lines.markers) {
        if (marker.value >= lines.across.low && marker.value <= lines.across.high) {
            const double x = across(plot, lines.across, marker.value);
            painter.setPen(QPen(QColor(look::theme().quiet), 1, Qt::DashLine));
            painter.drawLine(QLineF(x, plot.top(), x, plot.bottom()));
            painter.drawText(
                QPointF(x - (painter.fontMetrics().horizontalAdvance(toQt(marker.label)) / 2.0), plot.top() - 4),
                toQt(marker.label));
        }
    }
    paintOverLines(painter, lines, options, painted);
    return painted;
}

} // namespace gnnscope
