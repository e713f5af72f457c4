#include "app/charts/look.h"
#include "app/charts/paint.h"
#include "support/quantities.h"

#include <algorithm>

namespace gnnscope {
namespace {

constexpr double labelWidth = 170;
constexpr double axisHeight = 40;
constexpr double tallestTrack = 44;
constexpr double groupGap = 14;

class TimelinePainter {
public:
    TimelinePainter(QPainter& painter, const QRectF& plot, const Interval& window, const std::string& selected)
        : m_painter(painter), m_window(window), m_selected(selected), m_painted{.plot = plot}
    {
    }

    void paintAxis(double bottom)
    {
        const Axis axis = timeAxis(m_window.low, m_window.high);
        for (const Tick& tick : axis.ticks) {
            m_painter.setPen(QColor(look::theme().grid));
            m_painter.drawLine(QLineF(at(tick.value), m_painted.plot.top(), at(tick.value), bottom));
            centredText(at(tick.value), bottom + 15, tick.label);
        }
        centredText(m_painted.plot.center().x(), bottom + 33, axis.title);
    }

    void paintTrack(const Timeline::Track& track, double top, double height)
    {
        const double left = m_painted.plot.left() - labelWidth;
        const double baseline = top + (height / 2) + 4;
        if (track.heading) {
            m_painter.fillRect(QRectF(left + 4, baseline - 9, 10, 10), QColor(*track.heading));
        }
        m_painter.setPen(QColor(track.heading ? look::theme().ink : look::theme().quiet));
        m_painter.drawText(QPointF(left + 20, baseline), elided(track.label, labelWidth - 26));
        if (track.blocks.empty()) {
            m_painter.setPen(QColor(look::theme().quiet));
            m_painter.drawText(QPointF(m_painted.plot.left() + 6, baseline),
                               elided(track.whyEmpty, m_painted.plot.width() - 6));
        }
        // Of the blocks within one pixel only the first is drawn, so that a million cost little more than a thousand.
        const double pixelMs = (m_window.high - m_window.low) / m_painted.plot.width();
        Interval covered{-1, -1};
        for (const Timeline::Block& block : track.blocks) {
            const double from = std::max(block.startMs, m_window.low);
            const double to = std::min(block.startMs + block.lengthMs, m_window.high);
            if (from < to && (from < covered.low || to > covered.high || to - from > pixelMs)) {
                paintBlock(block, QRectF(at(from), top + 2, std::max(1.0, at(to) - at(from) - 0.7), height - 4),
                           track.heading.has_value());
                covered = {from, from + pixelMs};
            }
        }
    }

    Painted painted() const { return m_painted; }

private:
    double at(double ms) const
    {
        return m_painted.plot.left() + (m_painted.plot.width() * (ms - m_window.low) / (m_window.high - m_window.low));
    }

    QString elided(const std::string& text, double width) const
    {
        return m_painter.fontMetrics().elidedText(toQt(text), Qt::ElideRight, static_cast<int>(width));
    }

    void centredText(double x, double baseline, const std::string& text)
    {
        m_painter.setPen(QColor(look::theme().quiet));
        m_painter.drawText(QPointF(x - (m_painter.fontMetrics().horizontalAdvance(toQt(text)) / 2.0), baseline),
                           toQt(text));
    }

    void paintBlock(const Timeline::Block& block, const QRectF& place, bool named)
    {
        const bool faded = !m_selected.empty() && block.operatorName != m_selected;
        QColor colour(block.colour);
        colour.setAlpha(faded ? 80 : 255);
        m_painter.fillRect(place, colour);
        if (named && place.width() > 60) {
            m_painter.setPen(faded ? look::of(Tone::Plain) : look::inkOn(block.colour));
            m_painter.drawText(QPointF(place.left() + 4, place.center().y() + 4),
                               elided(block.operatorName, place.width() - 8));
        }
        m_painted.hotspots.push_back({.area = place,
                                      .tip = block.operatorName + ": " + formatMilliseconds(block.lengthMs),
                                      .operatorName = block.operatorName,
                                      .time = Interval{block.startMs, block.startMs + block.lengthMs}});
    }

    QPainter& m_painter;
    Interval m_window;
    const std::string& m_selected;
    Painted m_painted;
};

} // namespace

Interval wholeTime(const Timeline& timeline)
{
    double end = 0;
    for (const Timeline::Track& track : timeline.tracks) {
        for (const Timeline::Block& block : track.blocks) {
            end = std::max(end, block.startMs + block.lengthMs);
        }
    }
    return {.low = 0, .high = end > 0 ? end : 1};
}

Painted paintDrawing(QPainter& painter, const QRectF& area, const Timeline& timeline, const PaintOptions& options)
{
    const QRectF plot = area.adjusted(labelWidth, 0, -16, -axisHeight);
    const auto gaps = groupGap * static_cast<double>(std::ranges::count_if(
                                     timeline.tracks, [](const auto& track) { return track.heading.has_value(); }));
    const auto tracks = static_cast<double>(timeline.tracks.size());
    const double height = std::min(tallestTrack, (plot.height() - gaps) / tracks);

    TimelinePainter drawing(painter, plot, options.timeWindow ? *options.timeWindow : wholeTime(timeline),
                            options.selectedOperator);
    drawing.paintAxis(plot.top() + gaps + (tracks * height));
    double top = plot.top() - (groupGap / 2);
    for (const Timeline::Track& track : timeline.tracks) {
        top += track.heading ? groupGap : 0;
        drawing.paintTrack(track, top, height);
        top += height;
    }
    return drawing.painted();
}

} // namespace gnnscope
