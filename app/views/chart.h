#pragma once

#include "profiling/records.h"

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace gnnscope {

// Plain descriptions of what to show. The window, the report and the terminal draw them, and know nothing of runs.

using Colour = std::uint32_t; ///< 0xRRGGBB

enum class Tone : std::uint8_t { Plain, Quiet, Good, Bad };

struct Cell {
    std::string text;
    Tone tone = Tone::Plain;
    std::string tip;
};

struct Table {
    struct Column {
        std::string title;
        bool numeric = true;
        std::string tip;
    };
    struct Row {
        std::vector<Cell> cells;
        std::string operatorName; ///< what a click on the row selects
    };

    std::vector<Column> columns;
    std::vector<Row> rows;
};

struct Tick {
    double value = 0;
    std::string label;
};

/// Always linear. A logarithmic scale is an axis over logarithms, with ticks that say what they stand for.
struct Axis {
    std::string title; ///< with the unit
    double low = 0;
    double high = 1;
    std::vector<Tick> ticks;
};

/// Round ticks that cover the range. A label is the value times `scale`, and then the suffix.
Axis linearAxis(std::string title, double low, double high, std::string_view suffix = "", double scale = 1);
/// For values in milliseconds, labelled in the unit that suits their size.
Axis timeAxis(double lowMs, double highMs);
/// Over logarithms to the base 10, for values from `low` to `high`.
Axis logAxis(std::string title, double low, double high);
/// From 0 to 100%.
Axis shareAxis(std::string title);

/// Horizontal bars, each a row of segments.
struct Bars {
    struct Segment {
        double length = 0;
        Colour colour = 0;
        std::string tip;
        std::string operatorName;
    };
    struct Bar {
        std::string label;
        std::vector<Segment> segments;
        std::string endLabel;
        std::optional<Interval> interval;
    };

    Axis axis;
    std::vector<Bar> bars; ///< from the top
    std::optional<double> reference;
};

struct Lines {
    struct Line {
        Colour colour = 0;
        std::vector<std::pair<double, double>> points;
        std::vector<Interval> intervals; ///< for each point, or none
        bool dashed = false;
        bool dotted = true; ///< at its points, if they are few
        bool joined = true; ///< false over categories, between which nothing lies
        std::string label;  ///< at its start
    };
    struct Mark {
        std::pair<double, double> at;
        Colour colour = 0;
        bool hollow = false;
        std::string tip;
        std::string pick; ///< the operator that a click selects
        std::optional<std::pair<double, double>> arrowFrom;
        std::string label; ///< beside it, where there is room; earlier marks have the first choice
    };
    /// A stretch of the horizontal axis that answers to the pointer.
    struct Stretch {
        Interval across;
        std::string tip;
        std::string pick;
    };

    Axis across;
    Axis up;
    std::vector<Line> lines;
    std::vector<Tick> markers; ///< labelled vertical lines
    std::vector<Mark> marks;
    std::vector<Stretch> stretches;
};

struct Timeline {
    struct Block {
        double startMs = 0;
        double lengthMs = 0;
        Colour colour = 0;
        std::string operatorName;
    };
    struct Track {
        std::string label;
        std::optional<Colour> heading; ///< set on the first track of a group
        bool nested = false;           ///< its blocks lie within those of the track above, on the same thread
        std::vector<Block> blocks;
        std::string whyEmpty;
    };

    std::vector<Track> tracks;
};

struct Pictures {
    struct Picture {
        std::string caption;
        Colour colour = 0;
        AdjacencyPicture cells;
    };

    std::vector<Picture> pictures;
};

/// Sparse matrices side by side, cut into tiles of 16 by 8.
struct TileMaps {
    struct Map {
        std::string caption;
        Colour colour = 0;
        std::vector<std::pair<std::int32_t, std::int32_t>> cells; ///< rows and columns
    };

    std::vector<Map> maps;
};

/// Boxes in a column, each below those that it reads.
struct Diagram {
    struct Box {
        std::string label;
        std::string detail;
        Colour colour = 0;
        std::string operatorName;
        std::string fusedInto;
        std::vector<int> inputs;
    };

    std::vector<Box> boxes;
};

/// Dots, boxes and lines in the unit square, whose origin is at the top left.
struct Sketch {
    struct Point {
        double x = 0;
        double y = 0;
    };
    struct Shape {
        Point centre;
        Point size;        ///< of a box
        double radius = 0; ///< of a dot, in pixels
        Colour colour = 0;
        bool hollow = false;
        std::string text;
        std::string tip;
        std::string pick;
    };
    struct Link {
        Point from;
        Point to;
        std::optional<Colour> colour; ///< makes it stand out
    };
    struct Caption {
        Point at;
        std::string text;
        bool inMargin = false;
    };

    std::vector<Shape> shapes;
    std::vector<Link> links;
    std::vector<Caption> captions;
    int leftMargin = 0; ///< in pixels, like the height
    int leastHeight = 170;
};

struct LegendEntry {
    std::string label;
    Colour colour = 0;
};

struct Chart {
    std::string title;
    std::string
        alias; ///< another title that `report --chart` takes: a released one, or one with a variant's bare letter
    std::vector<Source> sources;
    std::string note;
    std::vector<LegendEntry> legend;
    std::variant<std::monostate, Bars, Lines, Timeline, Pictures, TileMaps, Diagram, Sketch>
        drawing; ///< a table alone has none
    Table table;
    std::string whyEmpty; ///< shown in place of both
};

/// Such as "measured, counted".
std::string sourcesText(const Chart& chart);
/// The title, with the sources in brackets.
std::string captionOf(const Chart& chart);

} // namespace gnnscope
