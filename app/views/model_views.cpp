#include "app/views/cells.h"
#include "app/views/descriptions.h"
#include "app/views/labels.h"
#include "app/views/views.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <ranges>

namespace gnnscope {
namespace {

bool measuresErrors(const Comparison& comparison)
{
    return std::ranges::any_of(comparison.runs,
                               [](const Run& run) { return run.metrics.find(metric::testError) != nullptr; });
}

std::string lineText(const SourceLine& source)
{
    if (source.line == 0) {
        return "";
    }
    return source.modulePlace.empty() ? std::to_string(source.line)
                                      : std::format("{}, from {}", source.line, source.modulePlace);
}

enum class Across : std::uint8_t { Epochs, Time };

/// One line for each run that has this figure.
Chart curves(const Comparison& comparison, std::optional<double> Epoch::* figure, Across across,
             const std::string& title, bool isShare)
{
    Lines lines;
    Chart chart{.title = title + (across == Across::Time ? " by time" : " by epoch"),
                .sources = {Source::Measured},
                .table = {.columns = {{"Variant", false}, {"Epoch"}, {"Training time"}, {title}}}};
    double longest = 0;
    double highest = 0;
    for (const Run& run : comparison.runs) {
        Lines::Line& line = lines.lines.emplace_back(Lines::Line{.colour = colourOf(run.slot)});
        const std::size_t every = std::max<std::size_t>(1, run.epochs.size() / 200);
        for (std::size_t index = every - 1; index < run.epochs.size(); index += every) {
            const Epoch& epoch = run.epochs[index];
            if (const std::optional<double> value = epoch.*figure) {
                line.points.emplace_back(across == Across::Time ? epoch.elapsedMs : static_cast<double>(index + 1),
                                         *value);
                longest = std::max(longest, line.points.back().first);
                highest = std::max(highest, *value);
                chart.table.rows.push_back({{{titleOf(run)},
                                             {std::to_string(index + 1)},
                                             {formatMilliseconds(epoch.elapsedMs)},
                                             {isShare ? formatShare(*value) : formatSignificant(*value)}}});
            }
        }
        chart.legend.push_back({titleOf(run), line.colour});
    }
    lines.across = across == Across::Time ? timeAxis(0, longest) : linearAxis("Epoch", 0, longest);
    lines.up = isShare ? shareAxis(title) : linearAxis(title, 0, highest * 1.05);
    chart.drawing = lines;
    if (chart.table.rows.empty()) {
        const bool trained = std::ranges::any_of(comparison.runs, [](const Run& run) { return !run.epochs.empty(); });
        const std::string_view untrained = comparison.workload.epochs > 0
                                               ? "Training follows the rounds."
                                               : "Only the step was timed. Set the epochs to train to the end.";
        chart.whyEmpty = trained ? "The labels are invented, or there is nothing to validate on." : untrained;
    }
    return chart;
}

Chart scoreCurves(const Comparison& comparison, Across across)
{
    const bool errors = measuresErrors(comparison);
    const std::string_view merit = comparison.temporal ? "average precision" : "accuracy";
    return curves(comparison, &Epoch::validationScore, across, std::format("Validation {}", errors ? "error" : merit),
                  !errors);
}

} // namespace

Chart view::operatorGraph(const Comparison& comparison, const Focus& focus)
{
    const Run& run = comparison.runs[focus.run];
    Diagram diagram{.boxes = {{.label = "features",
                               .detail = shapeText(RowSet::Nodes, comparison.graph.inputWidth),
                               .colour = colourOf(OperatorGroup::Other)}}};
    Table table{
        .columns = {
            {"Operator", false}, {"Shape", false}, metricColumn(metric::flops), {"Fused into", false}, {"Line"}}};
    const auto loading =
        static_cast<int>(std::ranges::count(run.operators, OperatorGroup::Loading, &OperatorRecord::group));
    for (const OperatorRecord& op : run.operators | std::views::drop(loading)) {
        if (op.phase != PassPhase::Forward) {
            break;
        }
        const std::string flops = op.metrics.value(metric::flops) ? " · " + op.metrics.text(metric::flops) : "";
        Diagram::Box& box = diagram.boxes.emplace_back(
            Diagram::Box{op.name, op.shape() + flops, colourOf(op.group), op.name, op.fusedInto});
        std::ranges::transform(op.inputs, std::back_inserter(box.inputs),
                               [&](int input) { return std::max(0, input + 1 - loading); });
        table.rows.push_back({{{op.name},
                               {op.shape()},
                               metricCell(op.metrics, metric::flops),
                               {op.fusedInto},
                               {lineText(sourceLineOf(comparison, run, op))}},
                              op.name});
    }
    return {.title = "Operators in " + titleOf(run),
            .alias = "Operators in " + letterOf(run.slot),
            .sources = {Source::Counted},
            .note = "Data flows downward as the model is written, though the plan below may reorder it. A hollow box "
                    "is fused: it runs inside the solid box that it is joined to, "
                    "whose FLOPs include it.",
            .drawing = diagram,
            .table = table,
            .whyEmpty = table.rows.empty() ? notRun : ""};
}

Chart view::lossByEpoch(const Comparison& comparison, const Focus& /*focus*/)
{
    return curves(comparison, &Epoch::loss, Across::Epochs, "Loss", false);
}

Chart view::lossByTime(const Comparison& comparison, const Focus& /*focus*/)
{
    return curves(comparison, &Epoch::loss, Across::Time, "Loss", false);
}

Chart view::scoreByEpoch(const Comparison& comparison, const Focus& /*focus*/)
{
    Chart chart = scoreCurves(comparison, Across::Epochs);
    chart.note = "Variants round differently, and training amplifies that, so correct variants can drift apart.";
    return chart;
}

Chart view::scoreByTime(const Comparison& comparison, const Focus& /*focus*/)
{
    Chart chart = scoreCurves(comparison, Across::Time);
    chart.note = "The time is that of the training steps alone, with the first seed.";
    return chart;
}

} // namespace gnnscope
