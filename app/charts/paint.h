#pragma once

#include "app/views/chart.h"

#include <QPainter>
#include <QRectF>

#include <optional>
#include <string>
#include <vector>

namespace gnnscope {

inline constexpr int diagramRowHeight = 27;

/// What shows of tile maps.
struct MapView {
    double zoom = 1;
    QPointF anchor; ///< from 0 at the first rows and columns to 1 at the last
};

/// When each run of a track's blocks begins and ends, so that a frame can pass over those that would not show.
struct TimelineIndex {
    explicit TimelineIndex(const Timeline& timeline);

    std::vector<std::vector<Interval>> runsByTrack;
    Interval wholeTime; ///< from 0 to the end of the last block
};

struct PaintOptions {
    std::string selectedOperator;
    std::optional<Interval> timeWindow;           ///< of a timeline; all of it if absent
    const TimelineIndex* timelineIndex = nullptr; ///< made anew if absent
    MapView map;
    bool onPaper = false;
    std::vector<Colour> marked; ///< on paper, those of the legend; see marking.h
};

/// A place that answers to the pointer.
struct Hotspot {
    QRectF area;
    std::string tip;
    std::string operatorName;
    std::optional<Interval> time;
};

struct Painted {
    QRectF plot;
    std::vector<Hotspot> hotspots;
};

/// The legend and the drawing, without title or note. The window, the clipboard and the report all paint through this.
Painted paintChart(QPainter& painter, const QRectF& area, const Chart& chart, const PaintOptions& options = {});

/// The height below which rows would crowd.
int leastHeight(const Chart& chart);

/// A good height at that width, where there is room.
int printedHeight(const Chart& chart, double width);

/// At which one tile fills the largest of them.
double closestZoom(const TileMaps& maps);

// One for each kind of drawing. The first two are the only code that knows Qt Charts.
Painted paintDrawing(QPainter& painter, const QRectF& area, const Bars& bars, const PaintOptions& options);
Painted paintDrawing(QPainter& painter, const QRectF& area, const Lines& lines, const PaintOptions& options);
Painted paintDrawing(QPainter& painter, const QRectF& area, const Timeline& timeline, const PaintOptions& options);
Painted paintDrawing(QPainter& painter, const QRectF& area, const Pictures& pictures, const PaintOptions& options);
Painted paintDrawing(QPainter& painter, const QRectF& area, const TileMaps& maps, const PaintOptions& options);
Painted paintDrawing(QPainter& painter, const QRectF& area, const Diagram& diagram, const PaintOptions& options);
Painted paintDrawing(QPainter& painter, const QRectF& area, const Sketch& sketch, const PaintOptions& options);

} // namespace gnnscope
