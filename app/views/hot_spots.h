#pragma once

#include "app/views/fused_sets.h"
#include "app/views/views.h"

namespace gnnscope {

/// A phase, a layer, a module, a kind of operator, or one operator, with what it cost in each run.
struct HotSpot {
    struct Cost {
        bool present = false; ///< the run has such an operator
        double milliseconds = 0;
        double noiseMs = 0;
        double flops = 0;
        double conventionalFlops = 0;
        double bytes = 0;
        std::string fusedInto; ///< of one operator
    };

    std::string name;
    std::string fullName;          ///< which tells it from all others
    std::string operatorName;      ///< empty for a group
    std::size_t order = 0;         ///< in a pass
    std::vector<Cost> costs;       ///< by run
    std::vector<HotSpot> children; ///< the selected run's slowest first
};

/// The operators of all runs as one tree, grouped and filtered as the focus says, and the columns that describe it.
/// Of a trace it holds one mean step.
class HotSpots {
public:
    enum class Shows : std::uint8_t { Name, Time, Share, Difference, Flops, Bytes };
    struct Column {
        Shows shows = Shows::Name;
        std::size_t run = 0;
    };

    HotSpots(const Comparison& comparison, const Focus& focus);

    const HotSpot& root() const { return m_root; }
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
    std::vector<double> m_wholeMs; ///< of each run, before the filter
    HotSpot m_root;
    std::map<std::size_t, FusedSets> m_fused; ///< by reference
    std::map<std::string, int> m_fusedCounts; ///< how many operators the selected run fuses into each
};

/// "Aggregation", "Matrix multiplication" and so on.
std::span<const std::string_view> operatorKinds();

} // namespace gnnscope
