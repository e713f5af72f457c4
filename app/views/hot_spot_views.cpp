// The hot spots as a table, and as a bar for each run.

#include "app/views/cells.h"
#include "app/views/hot_spots.h"
#include "app/views/labels.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

/// A reader can tell about this many colours apart.
constexpr std::size_t mostParts = 7;
constexpr Colour restColour = 0xb8bfcc;

using Spots = std::vector<const HotSpot*>;

void addRows(const HotSpots& spots, std::span<const HotSpots::Column> columns, const HotSpot& parent,
             const std::string& indent, Table& table)
{
    for (const HotSpot& spot : parent.children) {
        Table::Row& row = table.rows.emplace_back(Table::Row{.operatorName = spot.operatorName});
        std::ranges::transform(columns, std::back_inserter(row.cells),
                               [&](HotSpots::Column column) { return spots.cellOf(spot, column); });
        // A GPU kernel's name can run to a thousand letters.
        constexpr std::size_t longestName = 64;
        row.cells.front().text = indent + shortened(row.cells.front().text, longestName);
        addRows(spots, columns, spot, indent + "· ", table);
    }
}

/// The largest share that it has of any run's time.
double weightOf(const HotSpot& spot, const HotSpot& root)
{
    double largest = 0;
    for (std::size_t run = 0; run < spot.costs.size(); ++run) {
        largest = std::max(largest, root.costs[run].milliseconds > 0
                                        ? spot.costs[run].milliseconds / root.costs[run].milliseconds
                                        : 0);
    }
    return largest;
}

Spots heaviestOf(Spots spots, const HotSpot& root)
{
    std::ranges::stable_sort(spots, std::greater(), [&](const HotSpot* spot) { return weightOf(*spot, root); });
    spots.resize(std::min(spots.size(), mostParts));
    std::ranges::sort(spots, {}, &HotSpot::order);
    return spots;
}

bool coverMost(const Spots& spots, const HotSpot& root)
{
    constexpr double most = 0.8;
    for (std::size_t run = 0; run < root.costs.size(); ++run) {
        double sum = 0;
        std::ranges::for_each(spots, [&](const HotSpot* spot) { sum += spot->costs[run].milliseconds; });
        if (sum < most * root.costs[run].milliseconds) {
            return false;
        }
    }
    return true;
}

Spots levelBelow(const Spots& level)
{
    Spots below;
    for (const HotSpot* spot : level) {
        std::ranges::transform(spot->children, std::back_inserter(below), [](const HotSpot& child) { return &child; });
        if (spot->children.empty()) {
            below.push_back(spot);
        }
    }
    return below;
}

/// By layer, these come from the deepest level of the tree at which so few still hold most of the time.
Spots partsOf(const HotSpot& root, Grouping grouping)
{
    Spots level = root.children.empty() ? Spots() : levelBelow({&root});
    for (Spots below = levelBelow(level);
         grouping == Grouping::Layer && below != level && coverMost(heaviestOf(below, root), root);
         below = levelBelow(level)) {
        level = below;
    }
    return heaviestOf(level, root);
}

/// A kind has the same colour in every comparison, and aggregation and matrix multiplication have it in every view.
Colour colourOfPart(const HotSpot& part, std::size_t place, Grouping grouping)
{
    constexpr std::array<Colour, mostParts> colours{0xe69f00, 0x6a57b3, 0x2a9db5, 0xa6123a,
                                                    0x8c6d31, 0x5d677c, 0xe08fb8};
    const auto kind = static_cast<std::size_t>(std::ranges::find(operatorKinds(), part.name) - operatorKinds().begin());
    return colours.at(grouping == Grouping::Kind && kind < colours.size() ? kind : place);
}

std::string noteOnTimes(const Comparison& comparison, const Focus& focus)
{
    const std::string filtered =
        trimmed(focus.filter).empty()
            ? ""
            : std::format(" Only operators that match {} are counted.", inQuotes(focus.filter));
    if (comparison.workload.task == "bfs") {
        return "This is the search from the first source, while a variant's time is the mean over all sources." +
               filtered;
    }
    if (!comparison.imported()) {
        return "Operators are timed in separate passes, so their sum can differ from a variant's time." + filtered;
    }
    const bool onGpu =
        std::ranges::any_of(comparison.runs, [](const Run& run) { return run.metrics.value(metric::kernelCount) > 0; });
    return std::format("These are the times of one mean step{}.{}",
                       onGpu ? ", and of the GPU's kernels where a trace has them" : "", filtered);
}

void sayWhatIsEstimated(const Focus& focus, Chart& chart)
{
    if (focus.grouping == Grouping::Relation) {
        chart.sources.push_back(Source::Estimated);
        chart.note += " A relation's time is estimated: it is its share of the rows of each measured operator.";
    }
}

} // namespace

Chart view::hotSpots(const Comparison& comparison, const Focus& focus)
{
    const HotSpots spots(comparison, focus);
    const Run& selected = comparison.runs[focus.run];
    const std::vector<HotSpots::Column> columns = spots.columns(true);
    Chart chart{.title = "Hot spots",
                .sources = {Source::Measured},
                .note =
                    std::format("The slowest operators of {} come first, and the shares and differences are its own.",
                                titleOf(selected))};
    if (spots.root().costs[focus.run].bytes > 0) {
        chart.sources.push_back(Source::Counted);
        chart.note += " Bytes are the compulsory traffic: each input read once, and the output written once.";
    }
    std::ranges::transform(columns, std::back_inserter(chart.table.columns),
                           [&](HotSpots::Column column) { return spots.headingOf(column, titleOf); });
    addRows(spots, columns, spots.root(), "", chart.table);
    sayWhatIsEstimated(focus, chart);
    chart.whyEmpty = chart.table.rows.empty() ? "No operator has been timed." : "";
    return chart;
}

Chart view::timeByOperator(const Comparison& comparison, const Focus& focus)
{
    const HotSpots spots(comparison, focus);
    const HotSpot& root = spots.root();
    const Spots parts = partsOf(root, focus.grouping);
    Chart chart{.title = "Where the time goes",
                .sources = {Source::Measured},
                .note = noteOnTimes(comparison, focus),
                .table = {.columns = {{"Part", false}}}};
    for (const HotSpot* part : parts) {
        constexpr std::size_t longestName = 40;
        chart.legend.push_back(
            {shortened(part->fullName, longestName), colourOfPart(*part, chart.legend.size(), focus.grouping)});
        chart.table.rows.push_back({{{part->fullName}}, part->operatorName});
    }
    Table::Row rest{{{"All the rest"}}};
    bool hasRest = false;
    Bars bars;
    double longest = 0;
    for (std::size_t index = 0; index < comparison.runs.size(); ++index) {
        const Run& run = comparison.runs[index];
        Bars::Bar& bar = bars.bars.emplace_back(Bars::Bar{.label = titleOf(run)});
        chart.table.columns.push_back(metricColumn(metric::operatorTime, titleOf(run)));
        const bool undivided = run.spans.empty() && focus.filter.empty();
        const double total =
            undivided ? run.metrics.value(metric::medianTime).value_or(0) : root.costs[index].milliseconds;
        double left = total;
        for (std::size_t part = 0; part < parts.size(); ++part) {
            const double time = parts[part]->costs[index].milliseconds;
            bar.segments.push_back({time, chart.legend[part].colour,
                                    parts[part]->fullName + ": " + formatMilliseconds(time),
                                    parts[part]->operatorName});
            chart.table.rows[part].cells.push_back(spots.cellOf(*parts[part], {HotSpots::Shows::Time, index}));
            left -= time;
        }
        rest.cells.emplace_back();
        if (left > 1e-6 * total) {
            hasRest = true;
            rest.cells.back().text = formatMilliseconds(left);
            bar.segments.push_back(
                {left, restColour, (undivided ? "The whole pass: " : "All the rest: ") + rest.cells.back().text});
        }
        bar.endLabel = total > 0 || run.succeeded() ? formatMilliseconds(total) : checkCell(run).text;
        longest = std::max(longest, total);
    }
    if (hasRest) {
        chart.legend.push_back({rest.cells.front().text, restColour});
        chart.table.rows.push_back(rest);
    }
    bars.axis = timeAxis(0, longest * labelRoom);
    chart.drawing = bars;
    sayWhatIsEstimated(focus, chart);
    return chart;
}

} // namespace gnnscope
