// An imported trace by step, phase and module.
#include "app/views/labels.h"
#include "app/views/views.h"
#include "support/quantities.h"

#include <algorithm>
#include <format>
#include <ranges>

namespace gnnscope {
namespace {

constexpr std::array phaseTitles{"Loader", "Forward", "Backward", "Optimizer", "Other"};

using Side = double TracedTime::*;

Colour colourOfPhase(std::size_t phase)
{
    constexpr std::array<std::size_t, phaseTitles.size()> parts{0, 1, 3, 6, 2};
    return partColour(parts.at(phase));
}

/// Null if it has no steps.
const TraceFigures* stepsOf(const Run& run)
{
    return run.trace && !run.trace->steps.empty() ? &*run.trace : nullptr;
}

std::string whyNoSteps(const Run& run)
{
    if (!run.imported) {
        return "Only an imported trace has steps.";
    }
    return run.trace ? "The trace has no operators of PyTorch, so its phases cannot be told apart. Record it with "
                       "ProfilerActivity.CPU too."
                     : "An earlier release imported this trace. Import it again to see its steps.";
}

bool ranKernels(const Run& run)
{
    return run.metrics.value(metric::kernelCount).value_or(0) > 0;
}

/// Its modules come in their own order.
TracedStep meanStepOf(const TraceFigures& figures)
{
    const auto count = static_cast<double>(figures.steps.size());
    const auto part = [count](const TracedTime& time) { return TracedTime{time.hostMs / count, time.gpuMs / count}; };
    TracedStep mean{.name = std::format("mean of {}", formatCount(std::ssize(figures.steps), "step")),
                    .modules = std::vector<ModuleTime>(figures.modules.size())};
    for (const TracedStep& step : figures.steps) {
        mean.milliseconds += step.milliseconds / count;
        for (std::size_t phase = 0; phase < step.phases.size(); ++phase) {
            mean.phases.at(phase) += part(step.phases.at(phase));
        }
        for (const ModuleTime& time : step.modules) {
            ModuleTime& sum = mean.modules[time.module];
            sum.module = time.module;
            sum.calls += time.calls;
            sum.forward += part(time.forward);
            sum.backward += part(time.backward);
        }
    }
    std::erase_if(mean.modules, [](const ModuleTime& time) { return time.calls == 0; });
    return mean;
}

Cell tracedCell(double milliseconds)
{
    return milliseconds > 0 ? Cell{formatMilliseconds(milliseconds)} : Cell{"none", Tone::Quiet};
}

/// Returns its bar, and adds its row.
Bars::Bar addStep(const std::string& label, const TracedStep& step, Side side, Table& table)
{
    Bars::Bar bar{.label = label};
    Table::Row& row = table.rows.emplace_back(Table::Row{.cells = {{label}}, .operatorName = step.name});
    double total = 0;
    for (std::size_t phase = 0; phase < step.phases.size(); ++phase) {
        const double time = step.phases.at(phase).*side;
        bar.segments.push_back({time, colourOfPhase(phase),
                                std::format("{}: {}", phaseTitles.at(phase), formatMilliseconds(time)), step.name});
        row.cells.push_back(tracedCell(time));
        total += time;
    }
    row.cells.push_back(tracedCell(total));
    bar.endLabel = formatMilliseconds(total);
    return bar;
}

/// Each module with its depth, below the one that calls it.
std::vector<std::pair<int, int>> moduleTree(const TraceFigures& figures)
{
    std::map<int, std::vector<int>> children;
    for (int module = 0; module < std::ssize(figures.modules); ++module) {
        children[figures.modules[module].parent].push_back(module);
    }
    std::vector<std::pair<int, int>> tree;
    std::vector<std::pair<int, int>> waiting{{-1, -1}};
    while (!waiting.empty()) {
        const auto [module, depth] = tree.emplace_back(waiting.back());
        waiting.pop_back();
        for (const int child : children[module] | std::views::reverse) {
            waiting.emplace_back(child, depth + 1);
        }
    }
    tree.erase(tree.begin());
    return tree;
}

} // namespace

Chart view::stepPhases(const Comparison& comparison, const Focus& focus)
{
    Chart chart{.title = "Steps, by phase",
                .sources = {Source::Measured},
                .note = "Other is the time between the phases, and such work as clipping, logging and validation.",
                .table = {.columns = {{"Step", false}}}};
    for (std::size_t phase = 0; phase < phaseTitles.size(); ++phase) {
        chart.legend.push_back({phaseTitles.at(phase), colourOfPhase(phase)});
        chart.table.columns.push_back({phaseTitles.at(phase)});
    }
    chart.table.columns.push_back({"Total"});
    // The means come first, so that they stand together and survive where a long table is cut.
    std::vector<std::pair<const Run*, const TracedStep*>> shown;
    std::vector<TracedStep> means;
    means.reserve(comparison.runs.size());
    for (const Run& run : comparison.runs) {
        if (const TraceFigures* figures = stepsOf(run)) {
            shown.emplace_back(&run, figures->steps.size() > 1 ? &means.emplace_back(meanStepOf(*figures))
                                                               : figures->steps.data());
        }
    }
    for (const Run& run : comparison.runs) {
        if (const TraceFigures* figures = stepsOf(run); figures != nullptr && figures->steps.size() > 1) {
            std::ranges::for_each(figures->steps, [&](const TracedStep& step) { shown.emplace_back(&run, &step); });
        }
    }
    Bars bars;
    for (const auto& [run, step] : shown) {
        const std::string label = (comparison.runs.size() > 1 ? variantNameOf(*run) + ": " : "") + step->name;
        bars.bars.push_back(addStep(label, *step, &TracedTime::hostMs, chart.table));
        if (ranKernels(*run)) {
            bars.bars.push_back(addStep(label + ", GPU", *step, &TracedTime::gpuMs, chart.table));
        }
    }
    if (std::ranges::any_of(comparison.runs, ranKernels)) {
        chart.note += " The GPU's kernels and copies count toward the phase that launched them.";
    }
    // A selected operator lies in every step, so it fades none of them.
    if (!focus.operatorName.empty() &&
        std::ranges::count(chart.table.rows, focus.operatorName, &Table::Row::operatorName) == 0) {
        for (Bars::Bar& bar : bars.bars) {
            std::ranges::for_each(bar.segments, [](Bars::Segment& segment) { segment.operatorName.clear(); });
        }
    }
    constexpr std::size_t mostBars = 12;
    bars.bars.resize(std::min(bars.bars.size(), mostBars));
    double longest = 0;
    for (const Bars::Bar& bar : bars.bars) {
        double total = 0;
        std::ranges::for_each(bar.segments, [&](const Bars::Segment& segment) { total += segment.length; });
        longest = std::max(longest, total);
    }
    chart.note += chart.table.rows.size() > mostBars ? " Only the table has every step." : "";
    bars.axis = timeAxis(0, longest * labelRoom);
    chart.drawing = bars;
    chart.whyEmpty = shown.empty() ? whyNoSteps(comparison.runs[focus.run]) : "";
    return chart;
}

Chart view::stepModules(const Comparison& comparison, const Focus& focus)
{
    const Run& run = comparison.runs[focus.run];
    Chart chart{.title = "Modules", .sources = {Source::Measured}};
    const TraceFigures* figures = stepsOf(run);
    if (figures == nullptr || figures->modules.empty()) {
        chart.whyEmpty = figures == nullptr ? whyNoSteps(run)
                                            : "The trace names no modules. Record it with with_stack=True to see them.";
        return chart;
    }
    const auto selected = std::ranges::find(figures->steps, focus.operatorName, &TracedStep::name);
    const TracedStep step = selected != figures->steps.end() ? *selected : meanStepOf(*figures);
    const double steps = selected != figures->steps.end() ? 1 : static_cast<double>(figures->steps.size());
    std::map<int, ModuleTime> times;
    std::ranges::for_each(step.modules, [&](const ModuleTime& time) { times[time.module] = time; });

    const Side side = ranKernels(run) ? &TracedTime::gpuMs : &TracedTime::hostMs;
    chart.note = std::format("These are the {} times in {}, {}. A module includes those that it calls.",
                             ranKernels(run) ? "GPU's" : "host's", titleOf(run), step.name);
    chart.table.columns = {{"Module", false}, {"Calls"}, {"Forward"}, {"Backward"}, {"Share of the step"}};
    for (const auto& [module, depth] : moduleTree(*figures)) {
        if (const auto found = times.find(module); found != times.end()) {
            const ModuleTime& time = found->second;
            std::string indent;
            for (int level = 0; level < std::min(depth, 12); ++level) {
                indent += "· ";
            }
            const double both = time.forward.*side + time.backward.*side;
            chart.table.rows.push_back({{{indent + figures->modules[module].name},
                                         {std::format("{:.4g}", time.calls / steps)},
                                         tracedCell(time.forward.*side),
                                         tracedCell(time.backward.*side),
                                         {step.milliseconds > 0 ? formatShare(both / step.milliseconds) : ""}}});
        }
    }
    return chart;
}

Chart view::stepCalls(const Comparison& comparison, const Focus& focus)
{
    const Run& run = comparison.runs[focus.run];
    Chart chart{.title = "Calls, by phase", .sources = {Source::Measured}};
    const TraceFigures* figures = stepsOf(run);
    if (figures == nullptr) {
        chart.whyEmpty = whyNoSteps(run);
        return chart;
    }
    const Side side = ranKernels(run) ? &TracedTime::gpuMs : &TracedTime::hostMs;
    const auto steps = static_cast<double>(figures->steps.size());
    std::map<std::string_view, std::array<double, phaseTitles.size() + 1>> byName;
    for (const TracedCall& call : figures->calls) {
        if (call.time.*side > 0) {
            byName[call.name].at(static_cast<std::size_t>(call.phase)) += call.time.*side / steps;
            byName[call.name].back() += call.time.*side / steps;
        }
    }
    std::vector<std::pair<std::string_view, std::array<double, phaseTitles.size() + 1>>> ranked(byName.begin(),
                                                                                                byName.end());
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second.back(); });
    chart.note = std::format("These are the {} times in a mean step of {}, of the operators that the program itself "
                             "calls. Each includes all that it calls, and its backward pass.",
                             ranKernels(run) ? "GPU's" : "host's", titleOf(run));
    chart.table.columns = {{"Operator", false}};
    std::ranges::for_each(phaseTitles, [&](const char* title) { chart.table.columns.push_back({title}); });
    chart.table.columns.push_back({"Total"});
    for (const auto& [name, times] : ranked) {
        Table::Row& row = chart.table.rows.emplace_back(
            Table::Row{.cells = {{std::string(name)}}, .operatorName = std::string(name)});
        for (const double time : times) {
            row.cells.push_back({time > 0 ? formatMilliseconds(time) : ""});
        }
    }
    return chart;
}

} // namespace gnnscope
