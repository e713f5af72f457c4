#pragma once

#include "app/charts/paint.h"

#include <QPixmap>
#include <QWidget>

namespace gnnscope {

/// Shows a chart's drawing, with tips and selection. A timeline or a tile map also zooms (wheel, + and -, double click)
/// and pans (drag, arrow keys).
class ChartCanvas : public QWidget {
    Q_OBJECT

public:
    ChartCanvas();

    void setChart(const Chart& chart, const std::string& selectedOperator);
    const PaintOptions& options() const { return m_options; }
    const std::vector<Hotspot>& hotspots();

    /// Above 1 zooms in, keeping the time that lies this share of the way across.
    void zoom(double factor, double anchorShare = 0.5);
    void showAll();
    bool zooms() const { return timeWindow() || showsMaps(); }

Q_SIGNALS:
    void operatorPicked(const std::string& name);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void render();
    void invalidate();
    const Hotspot* hotspotAt(QPointF position);
    std::optional<Interval> timeWindow() const;
    void showTime(double low, double length);
    void pan(QPointF shares);
    bool showsMaps() const { return std::holds_alternative<TileMaps>(m_chart.drawing); }
    /// Keeps what lies under that point of the canvas where it is.
    void zoomMaps(double factor, std::optional<QPointF> position);

    Chart m_chart;
    std::optional<TimelineIndex> m_timeline;
    PaintOptions m_options;
    QPixmap m_rendered; ///< kept, since laying out a chart takes milliseconds that the worker's threads would feel
    Painted m_painted;
    QPointF m_pointer;
    bool m_dragged = false;
};

} // namespace gnnscope
