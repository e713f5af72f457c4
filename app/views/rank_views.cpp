#include "app/views/cells.h"
#include "app/views/labels.h"
#include "app/views/views.h"
#include "support/quantities.h"

#include <cmath>
#include <format>

// What the ranks of a distributed run measured.

namespace gnnscope {
namespace {

constexpr const char* noRanks = "No variant runs on ranks. Switch Ranks on for one, or add ranks=2 to it.";

/// Okabe and Ito's blue, green, orange and purple.
Colour colourOfPhase(RankPhase phase)
{
    constexpr std::array<Colour, rankPhaseNames.size()> colours{0x0072b2, 0x009e73, 0xe69f00, 0xcc79a7};
    return colours.at(static_cast<std::size_t>(phase));
}

std::vector<LegendEntry> phaseLegend()
{
    std::vector<LegendEntry> legend;
    legend.reserve(rankPhaseNames.size());
    for (const std::string_view name : rankPhaseNames) {
        legend.push_back({std::string(name), colourOfPhase(static_cast<RankPhase>(legend.size()))});
    }
    return legend;
}

/// The selected run, if it has ranks, and otherwise the last that has. Null if none has.
const Run* runOnRanks(const Comparison& comparison, const Focus& focus)
{
    const Run* found = nullptr;
    for (const Run& run : comparison.runs) {
        if (!run.ranks.empty() && found != &comparison.runs[focus.run]) {
            found = &run;
        }
    }
    return found;
}

std::int64_t bytesBetween(const Run& run, std::size_t from, std::size_t to)
{
    const std::vector<std::int64_t>& sent = run.ranks[from].bytesTo;
    return to < sent.size() ? sent[to] : 0;
}

Pictures matrixOfBytes(const Run& run)
{
    const std::size_t ranks = run.ranks.size();
    const std::size_t side = std::min<std::size_t>(ranks, 256);
    std::vector<std::int64_t> cells(side * side);
    for (std::size_t from = 0; from < ranks; ++from) {
        for (std::size_t to = 0; to < ranks; ++to) {
            cells[(from * side / ranks * side) + (to * side / ranks)] += bytesBetween(run, from, to);
        }
    }
    const auto most = static_cast<double>(std::ranges::max(cells));
    AdjacencyPicture picture{.side = static_cast<int>(side)};
    for (const std::int64_t bytes : cells) {
        const double shade = bytes > 0 ? std::ceil(AdjacencyPicture::darkest * static_cast<double>(bytes) / most) : 0;
        picture.shades += std::format("{:x}", static_cast<int>(shade));
    }
    return {{{std::format("The darkest cell is {}", formatBytes(most)), colourOf(run.slot), picture}}};
}

} // namespace

Chart view::rankTimeline(const Comparison& comparison, const Focus& /*focus*/)
{
    constexpr std::size_t mostRanksShown = 32;
    Timeline timeline;
    for (const Run& run : comparison.runs) {
        if (!run.ranks.empty()) {
            timeline.tracks.push_back({.label = titleOf(run), .heading = colourOf(run.slot)});
        }
        for (std::size_t rank = 0; rank < std::min(run.ranks.size(), mostRanksShown); ++rank) {
            Timeline::Track& track = timeline.tracks.emplace_back(std::format("rank {}", rank));
            for (const PhaseSpan& span : run.ranks[rank].spans) {
                track.blocks.push_back({span.startMs, span.lengthMs, colourOfPhase(span.phase),
                                        std::string(rankPhaseNames.at(static_cast<std::size_t>(span.phase)))});
            }
        }
    }
    return {
        .title = "One pass, by rank",
        .sources = {Source::Measured},
        .note =
            "This is a pass of median length. A rank packs rows into messages, waits for the other ranks' rows, and "
            "in an all-reduce adds its gradients to theirs. Of a long epoch, it shows the start.",
        .legend = phaseLegend(),
        .drawing = timeline,
        .table = tableByRun(comparison, {&metric::rankCompute, &metric::rankPacking, &metric::networkWait,
                                         &metric::allReduceTime, &metric::rankImbalance}),
        .whyEmpty = timeline.tracks.empty() ? noRanks : ""};
}

Chart view::rankLoads(const Comparison& comparison, const Focus& focus)
{
    const Run* run = runOnRanks(comparison, focus);
    Chart chart{.title = "Load of each rank",
                .sources = {Source::Measured, Source::Counted},
                .whyEmpty = run == nullptr ? noRanks : ""};
    if (run == nullptr) {
        return chart;
    }
    chart.note = std::format(
        "These are the ranks of {}. The busiest computes {} as long as the mean, and the others wait for it.",
        titleOf(*run), run->metrics.text(metric::rankImbalance));
    chart.table.columns = {{"Rank", false}, {"Nodes"}, {"Edges"},      {"Halo"},       {"Compute"},
                           {"Pack"},        {"Wait"},  {"All-reduce"}, {"Peak memory"}};
    for (const RankFigures& rank : run->ranks) {
        Table::Row row{
            .cells = {{std::to_string(chart.table.rows.size()), Tone::Plain, formatCount(rank.threads, "thread")},
                      {formatCount(rank.nodes)},
                      {formatCount(rank.edges)},
                      {formatCount(rank.haloNodes)}}};
        std::ranges::transform(rank.phaseMs, std::back_inserter(row.cells),
                               [](double milliseconds) { return Cell{formatMilliseconds(milliseconds)}; });
        row.cells.push_back(
            {formatBytes(static_cast<double>(rank.peakBytes)), Tone::Plain,
             std::format("Its whole process held at most {}.", formatBytes(static_cast<double>(rank.residentBytes)))});
        chart.table.rows.push_back(row);
    }
    return chart;
}

Chart view::bytesBetweenRanks(const Comparison& comparison, const Focus& focus)
{
    constexpr std::size_t mostInTable = 32;
    const Run* run = runOnRanks(comparison, focus);
    Chart chart{
        .title = "Bytes between ranks", .sources = {Source::Measured}, .whyEmpty = run == nullptr ? noRanks : ""};
    if (run == nullptr) {
        return chart;
    }
    chart.note = std::format(
        "Each row is a sender and each column a receiver, in one pass of {}. All-reduces are left out.", titleOf(*run));
    chart.drawing = matrixOfBytes(*run);
    chart.table.columns = {{"From rank", false}};
    const std::size_t shown = std::min(run->ranks.size(), mostInTable);
    for (std::size_t from = 0; from < shown; ++from) {
        chart.table.columns.push_back({std::format("To rank {}", from)});
        Table::Row row{.cells = {{std::to_string(from)}}};
        for (std::size_t to = 0; to < shown; ++to) {
            row.cells.push_back({formatBytes(static_cast<double>(bytesBetween(*run, from, to))),
                                 from == to ? Tone::Quiet : Tone::Plain});
        }
        chart.table.rows.push_back(row);
    }
    return chart;
}

} // namespace gnnscope
