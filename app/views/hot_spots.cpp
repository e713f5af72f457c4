#include "app/views/hot_spots.h"

#include "app/views/cells.h"
#include "app/views/descriptions.h"
#include "app/views/labels.h"
#include "support/quantities.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

Cell timeCellOf(const HotSpot::Cost& cost)
{
    if (cost.milliseconds > 0) {
        return {formatMilliseconds(cost.milliseconds)};
    }
    if (!cost.fusedInto.empty()) {
        return {"fused", Tone::Quiet, "Its time is part of " + cost.fusedInto + "."};
    }
    return {cost.present ? "–" : "", Tone::Quiet, "It has no time of its own in this variant."};
}

} // namespace

HotSpots::HotSpots(const Comparison& comparison, const Focus& focus)
    : m_comparison(comparison), m_focus(focus), m_groups(groupOperators(comparison, focus))
{
    const Run& selected = comparison.runs[focus.run];
    for (const std::size_t reference : referencesOf(comparison, focus)) {
        m_fused.try_emplace(reference, selected, comparison.runs[reference]);
    }
    for (const OperatorRecord& op : selected.operators) {
        if (!op.fusedInto.empty()) {
            ++m_fusedCounts[op.fusedInto];
        }
    }
}

std::vector<HotSpots::Column> HotSpots::columns(bool allTimes) const
{
    std::vector<Column> all{{Shows::Name}};
    for (std::size_t run = 0; run < m_comparison.runs.size(); ++run) {
        if (allTimes || run == m_focus.run) {
            all.push_back({Shows::Time, run});
        }
    }
    all.push_back({Shows::Share, m_focus.run});
    for (const std::size_t run : referencesOf(m_comparison, m_focus)) {
        all.push_back({Shows::Difference, run});
    }
    if (m_groups.root.costs[m_focus.run].flops > 0) {
        all.push_back({Shows::Flops, m_focus.run});
    }
    if (m_groups.root.costs[m_focus.run].bytes > 0) {
        all.push_back({Shows::Bytes, m_focus.run});
    }
    return all;
}

Table::Column HotSpots::headingOf(Column column, std::string (*nameOfRun)(const Run&)) const
{
    const Run& run = m_comparison.runs[column.run];
    switch (column.shows) {
    case Shows::Time:
        return metricColumn(metric::operatorTime, "Time of " + nameOfRun(run));
    case Shows::Share:
        return {"Share", true, "Of the time of all operators in " + titleOf(run)};
    case Shows::Difference:
        return {"Against " + nameOfRun(run), true,
                std::format("How much longer or shorter it takes in {} than in {}",
                            titleOf(m_comparison.runs[m_focus.run]), titleOf(run))};
    case Shows::Flops:
        return metricColumn(metric::flops);
    case Shows::Bytes:
        return metricColumn(metric::leastBytes, "Bytes");
    case Shows::Name:
        break;
    }
    return {m_comparison.workload.task == "bfs" ? "Level" : "Operator", false,
            "Sort by this column for the order of a pass."};
}

Cell HotSpots::cellOf(const HotSpot& spot, Column column) const
{
    const HotSpot::Cost& cost = spot.costs[column.run];
    switch (column.shows) {
    case Shows::Time:
        return timeCellOf(cost);
    case Shows::Share:
        return {cost.milliseconds > 0 ? formatShare(cost.milliseconds / m_groups.wholeMs[column.run]) : ""};
    case Shows::Difference:
        return differenceOf(spot, column.run);
    case Shows::Flops:
        if (cost.conventionalFlops > cost.flops / 2) {
            return {"≈ " + formatLarge(cost.flops), Tone::Plain,
                    "This is estimated. " + std::string(metric::conventionalFlops.explanation)};
        }
        return {cost.flops > 0 ? formatLarge(cost.flops) : ""};
    case Shows::Bytes:
        return {cost.bytes > 0 ? formatBytes(cost.bytes) : ""};
    case Shows::Name:
        break;
    }
    const auto fused = m_fusedCounts.find(spot.operatorName);
    return {spot.name + (fused != m_fusedCounts.end() ? std::format(" (+{} fused)", fused->second) : ""), Tone::Plain,
            spot.fullName};
}

const FusedSets::Set* HotSpots::fusedSetOf(const HotSpot& spot, std::size_t reference) const
{
    // A set's times are those of whole operators.
    return m_focus.grouping == Grouping::Relation ? nullptr : m_fused.at(reference).setOf(spot.operatorName);
}

Cell HotSpots::differenceOf(const HotSpot& spot, std::size_t reference) const
{
    const HotSpot::Cost& own = spot.costs[m_focus.run];
    const HotSpot::Cost& other = spot.costs[reference];
    // A run whose operators cannot be told apart has no times to compare.
    if (!own.present || !other.present || m_groups.wholeMs[reference] <= 0 || m_groups.wholeMs[m_focus.run] <= 0) {
        return {};
    }
    const FusedSets::Set* set = fusedSetOf(spot, reference);
    if (set == nullptr) {
        return differenceCell(own.milliseconds, own.noiseMs, other.milliseconds, other.noiseMs);
    }
    if (set->slowest != spot.operatorName) {
        return {"", Tone::Quiet,
                std::format("It is compared together with {}, since one of the variants fuses them.", set->slowest)};
    }
    Cell cell = differenceCell(set->milliseconds[0], set->noiseMs[0], set->milliseconds[1], set->noiseMs[1]);
    cell.tip = std::format("Together with what either variant fuses it with: {}", cell.tip);
    return cell;
}

double HotSpots::valueOf(const HotSpot& spot, Column column) const
{
    const HotSpot::Cost& cost = spot.costs[column.run];
    switch (column.shows) {
    case Shows::Name:
        return static_cast<double>(spot.order);
    case Shows::Difference:
        if (const FusedSets::Set* set = fusedSetOf(spot, column.run)) {
            return set->slowest == spot.operatorName ? set->milliseconds[0] - set->milliseconds[1] : 0;
        }
        return spot.costs[m_focus.run].milliseconds - cost.milliseconds;
    case Shows::Flops:
        return cost.flops;
    case Shows::Bytes:
        return cost.bytes;
    case Shows::Share:
        return cost.milliseconds > 0 ? cost.milliseconds / m_groups.wholeMs[column.run] : 0;
    case Shows::Time:
        break;
    }
    return cost.milliseconds;
}

} // namespace gnnscope
