#include "app/views/sweep_views.h"

#include "app/views/cells.h"
#include "app/views/labels.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace gnnscope {
namespace {

std::string valueAt(const Comparison& comparison, const std::string& axis)
{
    for (const auto& [name, value] : comparison.point.value_or(SweepPoint()).coordinates) {
        if (name == axis) {
            return value;
        }
    }
    return {};
}

std::vector<std::string> valuesOf(Sweep sweep, const std::string& axis)
{
    std::vector<std::string> values;
    for (const Comparison& comparison : sweep) {
        if (std::string value = valueAt(comparison, axis); std::ranges::count(values, value) == 0) {
            values.push_back(std::move(value));
        }
    }
    return values;
}

/// The last that is not taken, unless another was chosen.
std::string axisFor(Sweep sweep, const std::string& chosen, const std::string& taken = "")
{
    std::vector<std::string> axes = axesOf(sweep);
    std::erase(axes, taken);
    return std::ranges::count(axes, chosen) > 0 ? chosen : (axes.empty() ? "" : axes.back());
}

/// Over several points: the geometric mean of their medians, and of their bounds.
struct Mean {
    void add(double middle, const std::optional<Interval>& interval)
    {
        logs += std::log(middle);
        bounds.low += std::log(interval ? interval->low : middle);
        bounds.high += std::log(interval ? interval->high : middle);
        ++count;
    }

    double value() const { return std::exp(logs / count); }
    Interval interval() const { return {std::exp(bounds.low / count), std::exp(bounds.high / count)}; }

    double logs = 0;
    Interval bounds;
    int count = 0;
};

Mean meanOf(Sweep sweep, std::size_t variant, bool ofTimes, const std::map<std::string, std::string>& where)
{
    Mean mean;
    for (const Comparison& comparison : sweep) {
        if (variant >= comparison.runs.size() || !std::ranges::all_of(where, [&](const auto& place) {
                return valueAt(comparison, place.first) == place.second;
            })) {
            continue;
        }
        const Run& run = comparison.runs[variant];
        if (ofTimes && run.succeeded() && !run.samplesMs.empty()) {
            mean.add(median(run.samplesMs), medianInterval(run.samplesMs));
        } else if (!ofTimes && run.speedup) {
            mean.add(run.speedup->median, run.speedup->interval);
        }
    }
    return mean;
}

std::string labelOf(Sweep sweep, std::size_t variant)
{
    return titleOf(Run{.variant = variantsOf(sweep).at(variant), .slot = static_cast<int>(variant)});
}

std::string overOthers(Sweep sweep, std::size_t shownAxes)
{
    return axesOf(sweep).size() > shownAxes ? " Each is the geometric mean over the other axes." : "";
}

bool areNumbers(const std::vector<std::string>& values)
{
    return std::ranges::all_of(values, [](const std::string& value) { return parseNumber<double>(value) > 0; });
}

/// Where each value lies: at its logarithm if all are positive numbers, and otherwise at its place in the list.
Axis axisOver(const std::string& name, const std::vector<std::string>& values)
{
    const bool numeric = areNumbers(values);
    Axis axis{.title = name};
    for (const std::string& value : values) {
        axis.ticks.push_back(
            {numeric ? std::log10(parseNumber<double>(value).value_or(1)) : static_cast<double>(axis.ticks.size()),
             shortened(value, numeric || values.size() < 3 ? 24 : 12)});
    }
    const auto [least, most] = std::ranges::minmax(axis.ticks, {}, &Tick::value);
    const double margin = std::max(0.01, (most.value - least.value) * (numeric ? 0.05 : 0.2));
    axis.low = least.value - margin;
    axis.high = most.value + margin;
    return axis;
}

Chart linesOf(Sweep sweep, const SweepFocus& focus, bool ofTimes)
{
    const std::string across = axisFor(sweep, focus.across);
    const std::vector<std::string> values = valuesOf(sweep, across);
    const std::string against = " against " + (across.empty() ? "an axis" : across);
    Chart chart{.title = (ofTimes ? "Time" : "Speed-up") + against,
                .alias = ofTimes ? "" : "Speed-up over A" + against,
                .sources = {Source::Measured},
                .note = "Each point is a median with its 95% confidence interval." + overOthers(sweep, 1),
                .table = {.columns = {{"Variant", false}, {across}, {ofTimes ? "Time" : "Speed-up"}}}};
    Lines lines{.across = axisOver(across, values)};
    Interval range{HUGE_VAL, 0};
    for (std::size_t variant = 0; variant < sweep.front().runs.size(); ++variant) {
        std::map<double, Mean> byPlace;
        for (std::size_t index = 0; index < values.size(); ++index) {
            if (const Mean mean = meanOf(sweep, variant, ofTimes, {{across, values[index]}}); mean.count > 0) {
                byPlace[lines.across.ticks[index].value] = mean;
                chart.table.rows.push_back(
                    {{{labelOf(sweep, variant)},
                      {values[index]},
                      {ofTimes ? formatMilliseconds(mean.value()) : formatRatio(mean.value())}}});
            }
        }
        Lines::Line& line = lines.lines.emplace_back(
            Lines::Line{.colour = colourOf(static_cast<int>(variant)), .joined = areNumbers(values)});
        // Within a category the variants stand side by side, so that none hides another.
        const double shift =
            line.joined
                ? 0
                : 0.3 * (((static_cast<double>(variant) + 0.5) / static_cast<double>(sweep.front().runs.size())) - 0.5);
        for (const auto& [place, mean] : byPlace) {
            line.points.emplace_back(place + shift, std::log10(mean.value()));
            line.intervals.push_back({std::log10(mean.interval().low), std::log10(mean.interval().high)});
            range = {std::min(range.low, mean.interval().low), std::max(range.high, mean.interval().high)};
        }
        chart.legend.push_back({labelOf(sweep, variant), line.colour});
    }
    lines.up =
        logAxis(ofTimes ? "Time (ms)" : "Speed-up over " + labelOf(sweep, 0), range.low / 1.15, range.high * 1.15);
    chart.drawing = lines;
    chart.whyEmpty = across.empty() || chart.table.rows.empty() ? "This needs two finished points." : "";
    return chart;
}

/// White at 1, blue above and orange below.
Colour shadeOf(double speedup, double widest)
{
    const double depth = std::abs(std::log(speedup)) / widest;
    const Colour full = speedup >= 1 ? 0x0072b2 : 0xd55e00;
    Colour shade = 0;
    for (const int shift : {16, 8, 0}) {
        shade |= static_cast<Colour>(std::lerp(245, (full >> shift) & 0xff, depth)) << shift;
    }
    return shade;
}

} // namespace

std::vector<std::string> axesOf(Sweep sweep)
{
    std::vector<std::string> axes;
    for (const auto& [name, value] : sweep.front().point.value_or(SweepPoint()).coordinates) {
        if (valuesOf(sweep, name).size() > 1) {
            axes.push_back(name);
        }
    }
    return axes;
}

std::vector<std::string> variantsOf(Sweep sweep)
{
    std::vector<std::string> labels;
    for (const Run& first : sweep.front().runs) {
        std::vector<std::string> shared;
        for (const std::string_view part : split(first.variant, ',')) {
            if (std::ranges::all_of(sweep, [&](const Comparison& other) {
                    return labels.size() < other.runs.size() &&
                           std::ranges::count(split(other.runs[labels.size()].variant, ','), part) > 0;
                })) {
                shared.emplace_back(part);
            }
        }
        labels.push_back(joined(shared, ","));
    }
    return labels;
}

std::string placeText(const SweepPoint& place)
{
    std::vector<std::string> parts;
    parts.reserve(place.coordinates.size());
    for (const auto& [name, value] : place.coordinates) {
        parts.push_back(isOneOf(name, "graph model") ? value : std::format("{} {}", name, value));
    }
    return joined(parts, ", ");
}

Chart view::sweepTimes(Sweep sweep, const SweepFocus& focus)
{
    return linesOf(sweep, focus, true);
}

Chart view::sweepSpeedups(Sweep sweep, const SweepFocus& focus)
{
    return linesOf(sweep, focus, false);
}

Chart view::heatMap(Sweep sweep, const SweepFocus& focus)
{
    const std::string across = axisFor(sweep, focus.across);
    const std::string down = axisFor(sweep, focus.down, across);
    const std::vector<std::string> columns = valuesOf(sweep, across);
    const std::vector<std::string> rows = valuesOf(sweep, down);
    const std::size_t variant = std::min<std::size_t>(focus.variant.empty() ? SIZE_MAX : focus.variant.front() - 'A',
                                                      sweep.front().runs.size() - 1);
    const Sketch::Point cell{1.0 / static_cast<double>(columns.size()), 1 / (static_cast<double>(rows.size()) + 0.6)};
    Sketch sketch{.leftMargin = 130, .leastHeight = 60 + (26 * static_cast<int>(rows.size()))};
    Table table{.columns = {{down, false}}};
    std::vector<double> speedups;
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const double y = (static_cast<double>(row) + 0.5) * cell.y;
        sketch.captions.push_back({{0, y}, rows[row].substr(0, 20), true});
        table.rows.push_back({{{rows[row]}}});
        for (std::size_t column = 0; column < columns.size(); ++column) {
            const double x = (static_cast<double>(column) + 0.5) * cell.x;
            const Mean mean = meanOf(sweep, variant, false, {{across, columns[column]}, {down, rows[row]}});
            const std::string text = mean.count > 0 ? formatRatio(mean.value()) : "none";
            speedups.push_back(mean.count > 0 ? mean.value() : 1);
            sketch.shapes.push_back({.centre = {x, y},
                                     .size = {cell.x * 0.96, cell.y * 0.9},
                                     .text = text,
                                     .tip = std::format("{}, {}: {}", rows[row], columns[column], text)});
            table.rows.back().cells.push_back({text});
            if (row == 0) {
                sketch.captions.push_back({{x, 1 - (0.2 * cell.y)}, columns[column].substr(0, 20)});
                table.columns.push_back({columns[column]});
            }
        }
    }
    const double widest = std::log(std::max({1.5, std::ranges::max(speedups), 1 / std::ranges::min(speedups)}));
    for (std::size_t index = 0; index < speedups.size(); ++index) {
        sketch.shapes[index].colour = shadeOf(speedups[index], widest);
    }
    return {.title = std::format("Speed-up of {} over {}", labelOf(sweep, variant), labelOf(sweep, 0)),
            .alias = std::format("Speed-up of {} over A", letterOf(static_cast<int>(variant))),
            .sources = {Source::Measured},
            .note = std::format("The columns vary {}, and the rows {}. Blue is faster, and orange is slower.{}", across,
                                down, overOthers(sweep, 2)),
            .drawing = sketch,
            .table = table,
            .whyEmpty = down.empty() ? "A heat map needs two axes." : ""};
}

Chart view::sweepMeans(Sweep sweep, const SweepFocus& /*focus*/)
{
    Bars bars{.reference = 1};
    Table table{.columns = {{"Variant", false}, {"Speed-up"}, {"Points"}}};
    double longest = 1;
    for (std::size_t variant = 0; variant < sweep.front().runs.size(); ++variant) {
        const Mean mean = meanOf(sweep, variant, false, {});
        const std::string text = mean.count > 0 ? formatRatio(mean.value()) : "none";
        const double length = mean.count > 0 ? mean.value() : 0;
        bars.bars.push_back({letterOf(static_cast<int>(variant)),
                             {{length, colourOf(static_cast<int>(variant)), labelOf(sweep, variant)}},
                             text});
        table.rows.push_back({{{labelOf(sweep, variant)}, {text}, {std::to_string(mean.count)}}});
        longest = std::max(longest, length);
    }
    bars.axis = linearAxis("Speed-up over " + labelOf(sweep, 0), 0, longest * labelRoom, "×");
    return {.title = "Geometric means",
            .sources = {Source::Measured},
            .note = "Each mean is taken over the points at which both variants ran.",
            .drawing = bars,
            .table = table};
}

Chart view::crossovers(Sweep sweep, const SweepFocus& focus)
{
    const std::string across = axisFor(sweep, focus.across);
    std::vector<std::string> values = valuesOf(sweep, across);
    std::erase_if(values, [](const std::string& value) { return !(parseNumber<double>(value) > 0); });
    std::ranges::sort(values, {}, [](const std::string& value) { return parseNumber<double>(value); });
    Table table{
        .columns = {{"Ahead from then on", false}, {"Ahead before", false}, {"Between", false}, {"Near " + across}}};
    for (std::size_t one = 1; one < sweep.front().runs.size(); ++one) {
        for (std::size_t other = 0; other < one; ++other) {
            // The last value at which their intervals were apart, and how far the first was ahead there.
            std::optional<std::pair<std::string, double>> before;
            for (const std::string& value : values) {
                const Mean first = meanOf(sweep, one, false, {{across, value}});
                const Mean second = meanOf(sweep, other, false, {{across, value}});
                const bool apart =
                    first.interval().low > second.interval().high || first.interval().high < second.interval().low;
                if (!apart) {
                    continue;
                }
                const double lead = std::log(first.value() / second.value());
                if (before && before->second * lead < 0) {
                    const double near =
                        std::exp(std::lerp(std::log(std::stod(before->first)), std::log(std::stod(value)),
                                           before->second / (before->second - lead)));
                    table.rows.push_back({{{labelOf(sweep, lead > 0 ? one : other)},
                                           {labelOf(sweep, lead > 0 ? other : one)},
                                           {before->first + " and " + value},
                                           {formatSignificant(near)}}});
                }
                before = {value, lead};
            }
        }
    }
    return {.title = "Crossovers",
            .sources = {Source::Estimated},
            .note = "A crossover is where one variant overtakes another. It is interpolated between measured points at "
                    "which their intervals do not overlap." +
                    overOthers(sweep, 1),
            .table = table,
            .whyEmpty = table.rows.empty() ? "No variant overtakes another along a numeric axis." : ""};
}

Chart view::sweepTable(Sweep sweep, const SweepFocus& /*focus*/)
{
    Table table{.columns = {{"No."}, {"Point", false}}};
    for (std::size_t variant = 0; variant < sweep.front().runs.size(); ++variant) {
        table.columns.push_back({labelOf(sweep, variant)});
    }
    for (const Comparison& comparison : sweep) {
        Table::Row& row = table.rows.emplace_back(
            Table::Row{{{std::to_string(comparison.id)}, {placeText(comparison.point.value_or(SweepPoint()))}},
                       std::to_string(comparison.id)});
        for (const Run& run : comparison.runs) {
            const Cell speedup = speedupCell(comparison, run);
            const std::string time = run.metrics.text(metric::medianTime);
            row.cells.push_back(run.succeeded()
                                    ? Cell{&run == comparison.runs.data() ? time : time + ", " + speedup.text,
                                           Tone::Plain, intervalText(run)}
                                    : checkCell(run));
        }
        row.cells.resize(table.columns.size());
    }
    const SweepPoint place = sweep.front().point.value_or(SweepPoint());
    return {.title = std::format("{}: {} of {}", place.title, sweep.size(), formatCount(place.count, "point")),
            .sources = {Source::Measured},
            .table = table};
}

} // namespace gnnscope
