#pragma once

#include "app/views/fused_sets.h"
#include "app/views/operator_groups.h"

namespace gnnscope {

/// The tree of operators as a table: its columns, their cells and their order.
class HotSpots {
public:
    enum class Shows : std::uint8_t { Name, Time, Share, Difference, Flops, Bytes };
    struct Column {
        Shows shows = Shows::Name;
        std::size_t run = 0;
    };

    HotSpots(const Comparison& comparison, const Focus& focus);

    const HotSpot& root() const { return m_groups.root; }
    /// With the selected run's time, or with every run's.
    std::vector<Column> columns(bool allTimes) const;
    /// `nameOfRun` is titleOf() or shortNameOf().
    Table::Column headingOf(Column column, std::string (*nameOfRun)(const Run&)) const;
    Cell cellOf(const HotSpot& spot, Column column) const;
    /// What its column is sorted by.
    double valueOf(const HotSpot& spot, Column column) const;

private:
    const FusedSets::Set* fusedSetOf(const HotSpot& spot, std::size_t reference) const;
    Cell differenceOf(const HotSpot& spot, std::size_t reference) const;

    const Comparison& m_comparison;
    Focus m_focus;
    OperatorGroups m_groups;
    std::map<std::size_t, FusedSets> m_fused; ///< by reference
    std::map<std::string, int> m_fusedCounts; ///< how many operators the selected run fuses into each
};

} // namespace gnnscope
