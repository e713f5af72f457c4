#include "app/ui/chart_canvas.h"

#include "app/charts/look.h"

#include <QApplication>
#include <QHelpEvent>
#include <QToolTip>

#include <algorithm>
#include <cmath>

namespace gnnscope {

namespace {

/// A chart is laid out at the usual text size, and then scaled as a whole.
QPointF inChart(QPointF position)
{
    return position / look::textScale();
}

} // namespace

ChartCanvas::ChartCanvas()
{
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void ChartCanvas::setChart(const Chart& chart, const std::string& selectedOperator)
{
    m_chart = chart;
    const auto* timeline = std::get_if<Timeline>(&m_chart.drawing);
    m_timeline = timeline != nullptr ? std::optional(TimelineIndex(*timeline)) : std::nullopt;
    m_options.selectedOperator = selectedOperator;
    setAccessibleName(toQt(chart.title));
    setMinimumHeight(look::scaled(leastHeight(chart)));
    const std::optional<Interval> window = timeWindow();
    setFocusPolicy(zooms() ? Qt::StrongFocus : Qt::NoFocus);
    if (window && m_options.timeWindow) {
        showTime(window->low, window->high - window->low);
    }
    invalidate();
}

const std::vector<Hotspot>& ChartCanvas::hotspots()
{
    render();
    return m_painted.hotspots;
}

void ChartCanvas::zoom(double factor, double anchorShare)
{
    if (const std::optional<Interval> window = timeWindow()) {
        constexpr double shortestMs = 1e-4;
        const double length = std::max((window->high - window->low) / factor, shortestMs);
        showTime(std::lerp(window->low, window->high, anchorShare) - (anchorShare * length), length);
    } else {
        zoomMaps(factor, std::nullopt);
    }
}

void ChartCanvas::zoomMaps(double factor, std::optional<QPointF> position)
{
    const auto* maps = std::get_if<TileMaps>(&m_chart.drawing);
    if (maps == nullptr) {
        return;
    }
    MapView& view = m_options.map;
    const double before = std::exchange(view.zoom, std::clamp(view.zoom * factor, 1.0, closestZoom(*maps)));
    if (position && view.zoom > 1) {
        const QRectF& plot = m_painted.plot;
        const QPointF shares(
            std::fmod((position->x() - plot.left()) / plot.width() * static_cast<double>(maps->maps.size()), 1),
            (position->y() - plot.top()) / plot.height());
        view.anchor =
            ((view.anchor * (1 - (1 / before))) + (shares * ((1 / before) - (1 / view.zoom)))) / (1 - (1 / view.zoom));
    }
    pan({});
}

void ChartCanvas::showAll()
{
    m_options.timeWindow.reset();
    m_options.map = {};
    invalidate();
}

void ChartCanvas::pan(QPointF shares)
{
    if (const std::optional<Interval> window = timeWindow()) {
        showTime(std::lerp(window->low, window->high, shares.x()), window->high - window->low);
    } else if (const auto* maps = std::get_if<TileMaps>(&m_chart.drawing)) {
        MapView& view = m_options.map;
        const QPointF step =
            QPointF(shares.x() * static_cast<double>(maps->maps.size()), shares.y()) / std::max(view.zoom - 1, 1.0);
        view.anchor = {std::clamp(view.anchor.x() + step.x(), 0.0, 1.0),
                       std::clamp(view.anchor.y() + step.y(), 0.0, 1.0)};
        invalidate();
    }
}

void ChartCanvas::showTime(double low, double length)
{
    const double end = m_timeline ? m_timeline->wholeTime.high : 0;
    const double start = std::clamp(low, 0.0, std::max(0.0, end - length));
    m_options.timeWindow = length < end ? std::optional(Interval{start, start + length}) : std::nullopt;
    invalidate();
}

std::optional<Interval> ChartCanvas::timeWindow() const
{
    return m_timeline ? std::optional(m_options.timeWindow.value_or(m_timeline->wholeTime)) : std::nullopt;
}

void ChartCanvas::invalidate()
{
    m_rendered = {};
    update();
}

void ChartCanvas::render()
{
    const QSize pixels = size() * devicePixelRatio();
    if (m_rendered.size() != pixels) {
        m_rendered = QPixmap(pixels);
        m_rendered.setDevicePixelRatio(devicePixelRatio());
        m_rendered.fill(look::ground());
        QPainter painter(&m_rendered);
        PaintOptions options = m_options;
        options.timelineIndex = m_timeline ? &*m_timeline : nullptr;
        painter.scale(look::textScale(), look::textScale());
        m_painted = paintChart(painter, QRectF({}, QSizeF(size()) / look::textScale()), m_chart, options);
    }
}

const Hotspot* ChartCanvas::hotspotAt(QPointF position)
{
    const auto found = std::ranges::find_if(
        hotspots(), [&](const Hotspot& spot) { return spot.area.adjusted(-0.5, 0, 0.5, 0).contains(position); });
    return found != hotspots().end() ? &*found : nullptr;
}

bool ChartCanvas::event(QEvent* event)
{
    if (const auto* help = event->type() == QEvent::ToolTip ? dynamic_cast<QHelpEvent*>(event) : nullptr) {
        const Hotspot* spot = hotspotAt(inChart(help->pos()));
        QToolTip::showText(help->globalPos(), spot != nullptr ? plainTip(spot->tip) : QString(), this);
        return true;
    }
    return QWidget::event(event);
}

void ChartCanvas::paintEvent(QPaintEvent* /*event*/)
{
    render();
    QPainter(this).drawPixmap(0, 0, m_rendered);
}

void ChartCanvas::mousePressEvent(QMouseEvent* event)
{
    m_pointer = inChart(event->position());
    m_dragged = false;
}

void ChartCanvas::mouseMoveEvent(QMouseEvent* event)
{
    const QPointF moved = m_pointer - inChart(event->position());
    if (m_dragged || moved.manhattanLength() >= QApplication::startDragDistance()) {
        m_dragged = true;
        m_pointer = inChart(event->position());
        pan({moved.x() / m_painted.plot.width(), moved.y() / m_painted.plot.height()});
    }
}

void ChartCanvas::mouseReleaseEvent(QMouseEvent* event)
{
    if (!m_dragged && event->button() == Qt::LeftButton) {
        const Hotspot* spot = hotspotAt(inChart(event->position()));
        const std::string name = spot != nullptr ? spot->operatorName : "";
        Q_EMIT operatorPicked(name == m_options.selectedOperator ? "" : name);
    }
}

void ChartCanvas::mouseDoubleClickEvent(QMouseEvent* event)
{
    m_dragged = true;
    const Hotspot* spot = hotspotAt(inChart(event->position()));
    if (const std::optional<Interval> time = spot != nullptr ? spot->time : std::nullopt) {
        const double length = time->high - time->low;
        showTime(time->low - (length / 4), length * 1.5);
    } else {
        zoomMaps(8, inChart(event->position()));
    }
}

void ChartCanvas::wheelEvent(QWheelEvent* event)
{
    event->setAccepted(zooms() && m_painted.plot.contains(inChart(event->position())));
    const double factor = std::pow(1.3, event->angleDelta().y() / 120.0);
    if (event->isAccepted()) {
        showsMaps() ? zoomMaps(factor, inChart(event->position()))
                    : zoom(factor, (inChart(event->position()).x() - m_painted.plot.left()) / m_painted.plot.width());
    }
}

void ChartCanvas::keyPressEvent(QKeyEvent* event)
{
    switch (event->key()) {
    case Qt::Key_Plus:
    case Qt::Key_Equal:
        zoom(2, 0);
        break;
    case Qt::Key_Minus:
        zoom(0.5, 0);
        break;
    case Qt::Key_0:
        showAll();
        break;
    case Qt::Key_Left:
        pan({-0.2, 0});
        break;
    case Qt::Key_Right:
        pan({0.2, 0});
        break;
    case Qt::Key_Up:
    case Qt::Key_Down:
        pan({0, event->key() == Qt::Key_Up ? -0.2 : 0.2});
        break;
    default:
        QWidget::keyPressEvent(event);
    }
}

} // namespace gnnscope
