#include "app/views/cells.h"
#include "app/views/labels.h"
#include "app/views/views.h"
#include "support/quantities.h"

#include <algorithm>
#include <format>
#include <functional>
#include <numeric>

namespace gnnscope {

Chart view::relations(const Comparison& comparison, const Focus& focus)
{
    const Run& selected = comparison.runs[focus.run];
    Chart chart{
        .title = "Rows by relation",
        .sources = {Source::Counted},
        .note = std::format(
            "These are the rows of one pass of {}. A pair is a node together with one of its relations. "
            "A relation's weights are applied once for each pair, at the sources or at the targets of its edges.",
            titleOf(selected)),
        .table = {.columns = {{"Relation", false}, {"Edges"}, {"Source pairs"}, {"Target pairs"}}}};
    std::vector<RelationFigures> largestFirst = selected.relations;
    std::ranges::stable_sort(largestFirst, std::greater(), &RelationFigures::edges);
    for (const RelationFigures& relation : largestFirst) {
        chart.table.rows.push_back({{{relation.name},
                                     {formatCount(relation.edges)},
                                     {formatCount(relation.sourcePairs)},
                                     {formatCount(relation.targetPairs)}}});
    }
    chart.whyEmpty = largestFirst.empty() ? "This variant has not run a typed model." : "";
    return chart;
}

Chart view::readsByType(const Comparison& comparison, const Focus& focus)
{
    const Run& selected = comparison.runs[focus.run];
    Chart chart{.title = "Feature reads by node type",
                .sources = {Source::Counted},
                .note = std::format("These are the feature vectors that one epoch of {} reads.", titleOf(selected)),
                .table = {.columns = {{"Node type", false}, {"Reads"}, {"Share of the reads"}, {"Hit rate"}}}};
    const double all = std::transform_reduce(selected.nodeTypes.begin(), selected.nodeTypes.end(), 0.0, std::plus(),
                                             std::mem_fn(&NodeTypeFigures::reads));
    for (const NodeTypeFigures& type : selected.nodeTypes) {
        const auto reads = static_cast<double>(type.reads);
        const Cell hitRate = type.hits && type.reads > 0
                                 ? Cell{formatShare(static_cast<double>(*type.hits) / reads)}
                                 : Cell{"–", Tone::Quiet, "Nothing of this type went through a feature cache."};
        chart.table.rows.push_back(
            {{{type.name}, {formatCount(type.reads)}, {formatShare(reads / std::max(all, 1.0))}, hitRate}});
    }
    chart.whyEmpty =
        selected.nodeTypes.empty() ? "Reads are counted where our own sampler draws from a typed graph." : "";
    return chart;
}

Chart view::linkScores(const Comparison& comparison, const Focus& /*focus*/)
{
    const bool ranked = std::ranges::any_of(
        comparison.runs, [](const Run& run) { return run.metrics.value(metric::testMrr).has_value(); });
    return {.title = "Ranking of links",
            .sources = {Source::Measured},
            .note = "AUC sets each link against one negative, and MRR and Hits@K against many. Evaluation runs after "
                    "each epoch, and the ranking once at the end.",
            .table =
                tableByRun(comparison, {&metric::testAuc, &metric::testMrr, &metric::testHitsAt1, &metric::testHitsAt10,
                                        &metric::epochTime, &metric::evaluationTime, &metric::rankingTime}),
            .whyEmpty = ranked ? "" : "Links are ranked after training to the end."};
}

} // namespace gnnscope
