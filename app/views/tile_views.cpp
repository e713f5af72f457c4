// How the first sum looks to a GPU's tensor cores. All of it is counted, so none of it needs a GPU.
#include "app/views/cells.h"
#include "app/views/labels.h"
#include "app/views/views.h"
#include "profiling/gpu_models.h"
#include "support/quantities.h"

#include <algorithm>
#include <format>
#include <numeric>

namespace gnnscope {
namespace {

constexpr Colour plainColour = 0x8a94a6;
constexpr const char* withoutTiles = "Switch on Tiles for a variant whose model sums its neighbours. It needs no GPU.";

/// The selected run if it has tiles, and otherwise the first that has.
std::pair<const Run*, const TileFigures*> tiledRun(const Comparison& comparison, const Focus& focus)
{
    const Run& selected = comparison.runs[focus.run];
    if (selected.tiles) {
        return {&selected, &*selected.tiles};
    }
    for (const Run& run : comparison.runs) {
        if (run.tiles) {
            return {&run, &*run.tiles};
        }
    }
    return {};
}

double meanLoad(const std::vector<std::int64_t>& loads)
{
    return std::max(1e-9,
                    static_cast<double>(std::reduce(loads.begin(), loads.end())) / static_cast<double>(loads.size()));
}

} // namespace

Chart view::tileMaps(const Comparison& comparison, const Focus& focus)
{
    const auto [run, figures] = tiledRun(comparison, focus);
    if (run == nullptr) {
        return {.title = "The matrix in tiles", .whyEmpty = withoutTiles};
    }
    Table table{.columns = {{"Matrix", false}, {"Tiles"}, {"Fill"}}};
    TileMaps maps;
    for (const auto& [label, count, cells, colour] :
         {std::tuple("As in the file", figures->tilesBefore, &figures->before, plainColour),
          std::tuple("Reshaped", figures->tiles, &figures->after, colourOf(run->slot))}) {
        const double fill =
            figures->fill() * static_cast<double>(figures->tiles) / std::max(1.0, static_cast<double>(count));
        table.rows.push_back({{{label}, {formatCount(count)}, {formatShare(fill)}}});
        maps.maps.push_back({std::format("{}: {}, {} full", label, formatCount(count, "tile"), formatShare(fill)),
                             colour, cells->cells});
    }
    return {.title = "The adjacency matrix in tiles, in " + titleOf(*run),
            .alias = std::format("The matrix of {} in tiles", letterOf(run->slot)),
            .sources = {Source::Counted},
            .note = std::format("Tensor cores multiply whole tiles, zeros included, so fewer and fuller tiles are "
                                "faster. In the reshaped matrix, each strip of 16 rows keeps only the columns "
                                "that it reads. Double-click to see single tiles.{}",
                                figures->before.whole && figures->after.whole ? "" : " Only the first rows are drawn."),
            .drawing = maps,
            .table = table};
}

Chart view::tileFacts(const Comparison& comparison, const Focus& focus)
{
    return {.title = "Tiles of the first aggregation",
            .alias = "Tiles of the first sum",
            .sources = {Source::Counted},
            .note = "Zero warps are those whose tile is empty, which Skip zero warps leaves out.",
            .table = tableByRun(comparison,
                                {&metric::tileCount, &metric::tileCompression, &metric::tileFill, &metric::zeroWarps}),
            .whyEmpty = tiledRun(comparison, focus).first == nullptr ? withoutTiles : ""};
}

Chart view::multiprocessorLoads(const Comparison& comparison, const Focus& focus)
{
    const auto [run, figures] = tiledRun(comparison, focus);
    if (run == nullptr || figures->plainLoads.empty() || figures->plainLoads.size() != figures->balancedLoads.size()) {
        return {.title = "Load on each multiprocessor", .whyEmpty = withoutTiles};
    }
    const auto* model = std::ranges::find(gpuModels, comparison.whatIf.gpu, &GpuModel::name);
    Chart chart{
        .title = std::format("Load on each multiprocessor of {}", model != gpuModels.end() ? model->label : "a GPU"),
        .sources = {Source::Counted},
        .note = std::format("This counts the loop iterations that each multiprocessor would run for feature vectors of "
                            "length {}. The kernel ends when the busiest one does, so a flat line is best.",
                            figures->width),
        .table = {.columns = {{"Multiprocessor"}, {"Iterations, unbalanced"}, {"Iterations, balanced"}}}};
    Lines lines{.across = linearAxis("Multiprocessor", 0, static_cast<double>(figures->plainLoads.size()))};
    double highest = 1;
    for (const auto& [label, loads, colour] : {std::tuple("Unbalanced", &figures->plainLoads, plainColour),
                                               std::tuple("Balanced", &figures->balancedLoads, colourOf(run->slot))}) {
        Lines::Line& line = lines.lines.emplace_back(Lines::Line{.colour = colour});
        for (std::size_t index = 0; index < loads->size(); ++index) {
            const auto load = static_cast<double>((*loads)[index]);
            line.points.insert(line.points.end(), {{index, load}, {index + 1, load}});
        }
        const auto busiest = static_cast<double>(std::ranges::max(*loads));
        chart.legend.push_back(
            {std::format("{}: the busiest has {} the mean", label, formatRatio(busiest / meanLoad(*loads))), colour});
        highest = std::max(highest, busiest);
    }
    for (std::size_t index = 0; index < figures->plainLoads.size(); ++index) {
        chart.table.rows.push_back({{{std::to_string(index + 1)},
                                     {formatCount(figures->plainLoads[index])},
                                     {formatCount(figures->balancedLoads[index])}}});
    }
    lines.up = linearAxis("Loop iterations", 0, highest * 1.05);
    chart.drawing = lines;
    return chart;
}

} // namespace gnnscope
