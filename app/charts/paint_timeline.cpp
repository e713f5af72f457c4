#include "app/charts/look.h"
#include "app/charts/paint.h"
#include "support/quantities.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace gnnscope {
namespace {

constexpr double labelWidth = 190;
constexpr double axisHeight = 40;
constexpr double tallestTrack = 44;
constexpr double groupGap = 14;
constexpr double stackedShare = 0.6;
constexpr std::size_t blocksPerRun = 32;

std::span<const Timeline::Block> blocksOfRun(const Timeline::Track& track, std::size_t run)
{
    const std::span rest = std::span(track.blocks).subspan(run * blocksPerRun);
    return rest.first(std::min(blocksPerRun, rest.size()));
}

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

    void paintTrack(const Timeline::Track& track, std::span<const Interval> runs, double top, double height,
                    bool stacked)
    {
        const double left = m_painted.plot.left() - labelWidth;
        const double baseline = top + (height / 2) + 4;
        if (track.heading) {
            m_painter.fillRect(QRectF(left + 4, baseline - 9, 10, 10), QColor(*track.heading));
        }
        m_painter.setPen(QColor(track.heading ? look::theme().ink : look::theme().quiet));
        m_painter.drawText(QPointF(left + 20, baseline), elided(track.label, labelWidth - 26));
        if (track.blocks.empty() && !track.nested) {
            m_painter.setPen(QColor(look::theme().quiet));
            m_painter.drawText(QPointF(m_painted.plot.left() + 6, baseline),
                               elided(track.whyEmpty, m_painted.plot.width() - 6));
        }
        // Of the blocks within one pixel only the first is drawn, so that a million cost little more than a thousand.
        const double pixelMs = (m_window.high - m_window.low) / m_painted.plot.width();
        Interval covered{-1, -1};
        const auto shows = [&](const Interval& time) {
            return time.low < time.high && (time.low < covered.low || time.high > covered.high);
        };
        for (std::size_t run = 0; run < runs.size(); ++run) {
            if (!shows(clipped(runs[run]))) {
                continue;
            }
            for (const Timeline::Block& block : blocksOfRun(track, run)) {
                const Interval time = clipped({block.startMs, block.startMs + block.lengthMs});
                if (shows(time)) {
                    const double width = std::max(1.0, at(time.high) - at(time.low) - 0.7);
                    const double gap = stacked ? 0.5 : 2;
                    paintBlock(block, QRectF(at(time.low), top + gap, width, height - (2 * gap)),
                               track.heading || stacked);
                    covered = {time.low, time.low + pixelMs};
                }
            }
        }
    }

    Painted painted() const { return m_painted; }

private:
    Interval clipped(const Interval& time) const
    {
        return {std::max(time.low, m_window.low), std::min(time.high, m_window.high)};
    }

    double at(double ms) const
    {
        return m_painted.plot.left() + (m_painted.plot.width() * (ms - m_window.low) / (m_window.high - m_window.low));
    }

    QString elided(const std::string& text, double width) const
    {
        return look::elided(text, m_painter.fontMetrics(), width);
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
        // A frame can have thousands of hairlines, and smoothing their edges adds nothing.
        m_painter.setRenderHint(QPainter::Antialiasing, place.width() > 2);
        m_painter.fillRect(place, colour);
        m_painter.setRenderHint(QPainter::Antialiasing);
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

TimelineIndex::TimelineIndex(const Timeline& timeline)
{
    double end = 0;
    for (const Timeline::Track& track : timeline.tracks) {
        std::vector<Interval>& runs = runsByTrack.emplace_back();
        while (runs.size() * blocksPerRun < track.blocks.size()) {
            Interval run{HUGE_VAL, 0};
            for (const Timeline::Block& block : blocksOfRun(track, runs.size())) {
                run = {std::min(run.low, block.startMs), std::max(run.high, block.startMs + block.lengthMs)};
            }
            runs.push_back(run);
            end = std::max(end, run.high);
        }
    }
    wholeTime = {.low = 0, .high = end > 0 ? end : 1};
}

Painted paintDrawing(QPainter& painter, const QRectF& area, const Timeline& timeline, const PaintOptions& options)
{
    const QRectF plot = area.adjusted(labelWidth, 0, -16, -axisHeight);
    const auto gaps = groupGap * static_cast<double>(std::ranges::count_if(
                                     timeline.tracks, [](const auto& track) { return track.heading.has_value(); }));
    // The calls of one thread form a stack of flat rows without gaps, as in a flame chart.
    const auto isStacked = [&](std::size_t row) {
        return timeline.tracks[row].nested || (row + 1 < timeline.tracks.size() && timeline.tracks[row + 1].nested);
    };
    const auto weightOf = [&](std::size_t row) { return isStacked(row) ? stackedShare : 1; };
    double tracks = 0;
    for (std::size_t row = 0; row < timeline.tracks.size(); ++row) {
        tracks += weightOf(row);
    }
    const double height = std::min(tallestTrack, (plot.height() - gaps) / tracks);

    const TimelineIndex index = options.timelineIndex != nullptr ? *options.timelineIndex : TimelineIndex(timeline);
    TimelinePainter drawing(painter, plot, options.timeWindow.value_or(index.wholeTime), options.selectedOperator);
    drawing.paintAxis(plot.top() + gaps + (tracks * height));
    double top = plot.top() - (groupGap / 2);
    for (std::size_t row = 0; row < timeline.tracks.size(); ++row) {
        const Timeline::Track& track = timeline.tracks[row];
        top += track.heading ? groupGap : 0;
        drawing.paintTrack(track, index.runsByTrack[row], top, height * weightOf(row), isStacked(row));
        top += height * weightOf(row);
    }
    return drawing.painted();
}

} // namespace gnnscope
