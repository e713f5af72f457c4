// What the compiler's passes did to a model.

#include "app/views/cells.h"
#include "app/views/labels.h"
#include "app/views/views.h"
#include "support/quantities.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

constexpr const char* noPlan =
    "Only gnnscope's own back ends and libtorch's show their plan, and only for a static model.";

std::string titleOfStage(const PlanStage& stage)
{
    return stage.pass.empty() ? "Before the passes" : "After " + stage.pass;
}

} // namespace

Chart view::passSavings(const Comparison& comparison, const Focus& focus)
{
    const Run& run = comparison.runs[focus.run];
    Table table{.columns = {{"Plan", false},
                            {"Kernel calls", true, "Steps that run together count as one."},
                            metricColumn(metric::flops),
                            metricColumn(metric::leastBytes),
                            {"Edge tensors stored", true,
                             "The bytes of the per-edge tensors that a forward pass writes to memory."}}};
    for (const PlanStage& stage : run.plans) {
        if (!stage.taken) {
            continue;
        }
        Readings counts;
        if (stage.leastBytes > 0) {
            counts.set(metric::flops, stage.flops);
            counts.set(metric::leastBytes, stage.leastBytes);
        }
        table.rows.push_back({{{titleOfStage(stage)},
                               {formatCount(std::ranges::count(stage.steps, false, &PlannedStep::continues))},
                               metricCell(counts, metric::flops),
                               metricCell(counts, metric::leastBytes),
                               {stage.leastBytes > 0 ? formatBytes(stage.edgeBytes) : ""}}});
    }
    return {.title = "What each compiler pass saves in " + titleOf(run),
            .alias = "What each pass saves in " + letterOf(run.slot),
            .sources = {Source::Counted},
            .note = "Each row applies one more compiler pass: hoist moves work from the edges to the nodes, and the "
                    "others fuse operators. The FLOPs leave out what the backward pass recomputes.",
            .table = table,
            .whyEmpty = table.rows.empty() ? noPlan : ""};
}

Chart view::planSteps(const Comparison& comparison, const Focus& focus)
{
    const Run& run = comparison.runs[focus.run];
    Table table;
    const PlanStage* before = nullptr;
    for (const PlanStage& stage : run.plans) {
        if (!stage.taken || (before != nullptr && before->steps == stage.steps)) {
            continue;
        }
        before = &stage;
        table.columns.push_back({titleOfStage(stage), false});
        table.rows.resize(std::max(table.rows.size(), stage.steps.size()));
        for (std::size_t row = 0; row < table.rows.size(); ++row) {
            std::vector<Cell>& cells = table.rows[row].cells;
            cells.resize(table.columns.size());
            if (row < stage.steps.size()) {
                const PlannedStep& step = stage.steps[row];
                cells.back() = {std::format("{}{} ({})", step.continues ? "+ " : "", step.name, step.shape),
                                step.inCache ? Tone::Quiet : Tone::Plain,
                                step.inCache ? "Its result stays in cache." : "Its result is stored."};
            }
        }
    }
    return {.title = "The plan of " + titleOf(run),
            .alias = "The plan of " + letterOf(run.slot),
            .sources = {Source::Counted},
            .note = "The last column is what ran. A step with + runs together with the one above it, and a grey one's "
                    "result stays in cache. A pass that changed no step has no column.",
            .table = table,
            .whyEmpty = table.rows.empty() ? noPlan : ""};
}

} // namespace gnnscope
