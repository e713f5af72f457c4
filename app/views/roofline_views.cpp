#include "app/views/descriptions.h"
#include "app/views/labels.h"
#include "app/views/views.h"
#include "profiling/roofline.h"
#include "support/quantities.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <set>
#include <utility>

namespace gnnscope {
namespace {

struct Placed {
    double intensity;
    double gigaflops;
    double milliseconds;
    const Metric* bytes;

    std::pair<double, double> at() const { return {std::log10(intensity), std::log10(gigaflops)}; }
};

std::optional<Placed> placeOf(const OperatorRecord* op, bool least)
{
    if (op == nullptr) {
        return std::nullopt;
    }
    const Metric* traffic =
        op->metrics.value(metric::gpuMemoryTraffic) ? &metric::gpuMemoryTraffic : &metric::memoryTraffic;
    const Metric* bytes = least ? &metric::leastBytes : traffic;
    const double flops = op->metrics.value(metric::flops).value_or(0);
    const double moved = op->metrics.value(*bytes).value_or(0);
    const double time =
        op->metrics.value(metric::kernelTime).value_or(op->metrics.value(metric::operatorTime).value_or(0));
    return flops > 0 && moved > 0 && time > 0 ? std::optional(Placed{flops / moved, flops / time / 1e6, time, bytes})
                                              : std::nullopt;
}

RoofBound boundOf(const OperatorRecord& op, const Placed& placed, const Roofs& roofs, bool onGpu)
{
    if (placed.bytes == &metric::memoryTraffic && !onGpu) {
        return tightestBound(roofs, op.metrics);
    }
    const double flops = op.metrics.value(metric::flops).value_or(0);
    return plainBound(flops, onGpu ? roofs.gpuGigaflops : roofs.gigaflops, flops / placed.intensity,
                      onGpu ? roofs.gpuGigabytes : roofs.memoryGigabytes);
}

void addRoof(Lines& lines, const std::string& name, double gigabytes, double gigaflops, bool dashed)
{
    const double slope = std::log10(gigabytes);
    const double top = std::log10(gigaflops);
    const double start = std::max(lines.across.low, lines.up.low - slope);
    if (gigabytes > 0 && start < top - slope) {
        lines.lines.push_back({.colour = partColour(5),
                               .points = {{start, start + slope}, {top - slope, top}, {lines.across.high, top}},
                               .dashed = dashed,
                               .dotted = false,
                               .label = name});
    }
}

const char* whyNothingIsPlaced(const Comparison& comparison, bool least)
{
    if (!comparison.roofs) {
        return "No roofs were measured for this comparison.";
    }
    if (!least && std::ranges::any_of(comparison.runs,
                                      [](const Run& run) { return run.metrics.value(metric::memoryTraffic) == 0.0; })) {
        return "All of a pass stays in the simulated caches. Try a larger graph, or smaller caches in the Cache tab.";
    }
    return least ? "No operator has counted FLOPs." : "No operator has simulated or measured bytes from memory.";
}

/// The selected run's slowest operators get their names, and so does the selected operator. They move to the front,
/// where they have the first choice of a place.
void nameMarks(std::vector<Lines::Mark>& marks, const Run& run, const std::string& selected)
{
    constexpr std::size_t mostNamed = 8;
    const OperatorsByName operators(run);
    const auto rankOf = [&](const Lines::Mark& mark) {
        const OperatorRecord* op = mark.colour == colourOf(run.slot) ? operators.find(mark.pick) : nullptr;
        return std::pair(op != nullptr && mark.pick == selected,
                         op != nullptr ? op->metrics.value(metric::operatorTime).value_or(0) : 0);
    };
    std::ranges::stable_sort(marks, std::greater(), rankOf);
    // Layers repeat each other, and their dots lie together. So in a large model one name stands for them all.
    const bool byLayer =
        std::cmp_less_equal(std::ranges::count(marks, colourOf(run.slot), &Lines::Mark::colour), mostNamed);
    std::set<std::string> named;
    for (Lines::Mark& mark : marks) {
        constexpr std::string_view separator = " · ";
        const std::size_t cut = byLayer || mark.pick == selected ? std::string::npos : mark.pick.rfind(separator);
        const std::string name = cut == std::string::npos ? mark.pick : mark.pick.substr(cut + separator.size());
        if (named.size() < mostNamed && named.insert(name).second) {
            mark.label = name;
        }
    }
}

Chart rooflineOf(const Comparison& comparison, const Focus& focus, bool least)
{
    const Roofs roofs = comparison.roofs.value_or(Roofs());
    Chart chart{.title = least ? "Roofline by compulsory traffic" : "Roofline by DRAM traffic",
                .alias = least ? "Roofline by least bytes" : "Roofline by bytes from memory",
                .sources = {Source::Measured, least ? Source::Counted : Source::Simulated},
                .table = {.columns = {{"Variant", false},
                                      {"Operator", false},
                                      {"Arithmetic intensity"},
                                      {"Traffic", false},
                                      {"GFLOP/s"},
                                      {"Share of the roof"},
                                      {"Tightest roof", false}}}};
    Lines lines;
    Interval intensities{
        0.1, std::max(roofs.gigaflops / roofs.memoryGigabytes, roofs.gpuGigaflops / std::max(1.0, roofs.gpuGigabytes))};
    Interval rates{roofs.memoryGigabytes / 10, std::max(roofs.gigaflops, roofs.gpuGigaflops)};
    for (const Run& run : comparison.runs) {
        const bool onGpu = run.onGpu && roofs.gpuGigaflops > 0;
        for (const OperatorRecord& op : run.operators) {
            const std::optional<Placed> placed = placeOf(&op, least);
            if (!placed) {
                continue;
            }
            const std::optional<Placed> before = &run != comparison.runs.data() && &run == &comparison.runs[focus.run]
                                                     ? placeOf(findOperator(comparison.runs.front(), op.name), least)
                                                     : std::nullopt;
            const RoofBound bound = boundOf(op, *placed, roofs, onGpu);
            const std::string share = formatShare(bound.milliseconds / placed->milliseconds);
            lines.marks.push_back({.at = placed->at(),
                                   .colour = colourOf(run.slot),
                                   .hollow = op.group != OperatorGroup::Aggregate,
                                   .tip = std::format("{} in {}: {} GFLOP/s, {} of the {} roof", op.name, titleOf(run),
                                                      formatSignificant(placed->gigaflops), share, bound.roof),
                                   .pick = op.name,
                                   .arrowFrom = before ? std::optional(before->at()) : std::nullopt});
            chart.table.rows.push_back({{{titleOf(run)},
                                         {op.name},
                                         {formatSignificant(placed->intensity)},
                                         {least ? "compulsory" : std::string(nameOf(placed->bytes->source))},
                                         {formatSignificant(placed->gigaflops)},
                                         {share},
                                         {bound.roof}},
                                        op.name});
            intensities = {std::min(intensities.low, placed->intensity), std::max(intensities.high, placed->intensity)};
            rates = {std::min(rates.low, placed->gigaflops), std::max(rates.high, placed->gigaflops)};
        }
        chart.legend.push_back({titleOf(run), colourOf(run.slot)});
    }
    if (!comparison.roofs || lines.marks.empty()) {
        chart.whyEmpty = whyNothingIsPlaced(comparison, least);
        return chart;
    }
    lines.across = logAxis("Arithmetic intensity (FLOPs per byte)", intensities.low / 1.5, intensities.high * 2);
    lines.up = logAxis("Throughput (GFLOP/s)", rates.low / 2, rates.high * 1.6);
    nameMarks(lines.marks, comparison.runs[focus.run], focus.operatorName);
    addRoof(lines, "DRAM", roofs.memoryGigabytes, roofs.gigaflops, false);
    for (std::size_t level = 0; level < roofs.cacheGigabytes.size(); ++level) {
        addRoof(lines, std::format("L{}", level + 1), roofs.cacheGigabytes[level], roofs.gigaflops, true);
    }
    addRoof(lines, "GPU", roofs.gpuGigabytes, roofs.gpuGigaflops, false);
    chart.drawing = lines;
    chart.note = std::format("Each dot is an operator, and the filled ones are aggregations. Under a sloping roof it "
                             "is memory-bound ({} GB/s from DRAM), and under the flat one compute-bound ({} GFLOP/s). "
                             "{} An arrow starts at the same operator in {}.",
                             formatSignificant(roofs.memoryGigabytes), formatSignificant(roofs.gigaflops),
                             least ? "Compulsory traffic reads each input once, and writes the output once."
                                   : "DRAM traffic is simulated for our CPU kernels, and measured on a GPU.",
                             titleOf(comparison.runs.front()));
    return chart;
}

} // namespace

Chart view::rooflineOfLeastBytes(const Comparison& comparison, const Focus& focus)
{
    return rooflineOf(comparison, focus, true);
}

Chart view::rooflineOfTraffic(const Comparison& comparison, const Focus& focus)
{
    return rooflineOf(comparison, focus, false);
}

} // namespace gnnscope
