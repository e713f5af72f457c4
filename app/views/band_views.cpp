// The figures of each band of in-degrees.
#include "app/views/labels.h"
#include "app/views/views.h"
#include "support/quantities.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace gnnscope {
namespace {

using FigureOf = std::function<std::optional<double>(const Run& run, const BandFigures& band)>;

/// A line of shares for each run that has any.
Chart bandChart(const Comparison& comparison, Chart chart, std::string axisTitle, const FigureOf& figureOf)
{
    const std::vector<DegreeBand>& bands = comparison.graph.degrees;
    Lines lines{.across = degreeAxis(comparison.graph), .up = shareAxis(std::move(axisTitle))};
    chart.table.columns = {{"In-degree"}, {"Nodes"}};
    for (const DegreeBand& band : bands) {
        chart.table.rows.push_back({{{bandText(band)}, {formatCount(band.nodes)}}});
    }
    for (const Run& run : comparison.runs) {
        Lines::Line line{.colour = colourOf(run.slot)};
        std::vector<Cell> cells(bands.size());
        for (std::size_t band = 0; band < std::min(bands.size(), run.bands.size()); ++band) {
            if (const std::optional<double> figure = figureOf(run, run.bands[band]); figure && bands[band].nodes > 0) {
                line.points.emplace_back(band, *figure);
                cells[band] = {formatShare(*figure)};
            }
        }
        if (!line.points.empty()) {
            lines.lines.push_back(line);
            chart.legend.push_back({titleOf(run), line.colour});
            chart.table.columns.push_back({titleOf(run)});
            for (std::size_t band = 0; band < bands.size(); ++band) {
                chart.table.rows[band].cells.push_back(cells[band]);
            }
        }
    }
    chart.whyEmpty = lines.lines.empty() ? chart.whyEmpty : "";
    chart.drawing = lines;
    return chart;
}

} // namespace

Chart view::hitsByBand(const Comparison& comparison, const Focus& /*focus*/)
{
    if (comparison.workload.task == "minibatch") {
        return bandChart(comparison,
                         {.title = "Feature cache hits by degree",
                          .sources = {Source::Counted},
                          .note = "This is how often a node's feature vector was in the cache when a batch needed it.",
                          .whyEmpty = "Switch on a feature cache."},
                         "Hit rate", [](const Run&, const BandFigures& band) { return band.featureHitRate; });
    }
    return bandChart(comparison,
                     {.title = "Cache hits by degree",
                      .sources = {Source::Simulated},
                      .note = "For the nodes of each degree, this is the share of their neighbours' feature vectors "
                              "that were found before the last cache level.",
                      .whyEmpty = "This needs an aggregation on the engine, and follows the timed rounds."},
                     "Hit rate", [](const Run&, const BandFigures& band) { return band.hitRate; });
}

Chart view::workByBand(const Comparison& comparison, const Focus& /*focus*/)
{
    return bandChart(
        comparison,
        {.title = "Work by degree",
         .sources = {Source::Counted},
         .note = "This is the share of all messages that go to the nodes of each degree. Only a sampler changes it.",
         .whyEmpty = "No messages have been counted."},
        "Share of messages", [](const Run& run, const BandFigures& band) {
            const double all =
                std::transform_reduce(run.bands.begin(), run.bands.end(), 0.0, std::plus(),
                                      [](const BandFigures& each) { return static_cast<double>(each.messages); });
            return all > 0 ? std::optional(static_cast<double>(band.messages) / all) : std::nullopt;
        });
}

Chart view::accuracyByBand(const Comparison& comparison, const Focus& /*focus*/)
{
    return bandChart(
        comparison,
        {.title = "Accuracy by degree",
         .sources = {Source::Measured},
         .note = "This is the test accuracy with the first seed. A degree with few nodes says little, so see the "
                 "counts in the table.",
         .whyEmpty = "This needs nodes with classes of their own, and training to the end or loaded weights."},
        "Accuracy", [](const Run&, const BandFigures& band) { return band.accuracy; });
}

} // namespace gnnscope
