#pragma once

#include "profiling/cache_simulator.h"
#include "profiling/records.h"

#include <span>
#include <unordered_map>

namespace gnnscope {

/// Counts the distinct lines between two uses of a line, exactly, in logarithmic time.
class ReuseDistances {
public:
    static constexpr std::int64_t firstUse = -1;

    std::int64_t touch(std::uint64_t line);

private:
    void mark(std::int64_t time, int change);
    std::int64_t marksUpTo(std::int64_t time) const;
    /// Gives the lines the first times, in their order, so that memory follows the lines and not the accesses.
    void compact();

    std::unordered_map<std::uint64_t, std::int64_t> m_lastUse;
    std::vector<int> m_marks; ///< a Fenwick tree over the times from 1, with a mark at each line's last use
    std::int64_t m_now = 0;
};

/// What a simulation shows of the aggregations, beyond hit rates.
class AccessPatterns {
public:
    /// The simulator follows one line in `oneIn`.
    AccessPatterns(int lineBytes, std::size_t levels, int oneIn);

    /// `bandOfRow` is empty unless the operator gathers for nodes. It must outlive the operator.
    void beginOperator(std::span<const std::uint8_t> bandOfRow);
    /// The accesses from here on carry this source's row to this target.
    void follow(std::int64_t source, std::int64_t target);
    /// `level` served it, and is one past the last for memory. `newBytes` of the line had not been used since L1 got
    /// it.
    void touch(std::uint64_t line, Traffic traffic, std::size_t level, int newBytes);

    void writeTo(Run& run) const;

private:
    struct Tally {
        CacheCounts counts;
        std::int64_t usedBytes = 0;
    };
    struct Reads {
        std::int64_t all = 0;
        std::int64_t near = 0; ///< served before the last level
    };

    AdjacencyPicture picture() const;

    int m_lineBytes;
    std::size_t m_levels;
    int m_oneIn;
    MissCurve m_curve;
    std::array<Tally, 3> m_byTraffic{};
    ReuseDistances m_distances;
    std::vector<std::int64_t> m_reuses; ///< by the bit width of the bytes between
    std::int64_t m_firstUses = 0;
    std::span<const std::uint8_t> m_bandOfRow;
    int m_band = -1;
    std::vector<Reads> m_byBand;

    // Every m_stride-th source that the first aggregation reads.
    std::vector<std::int64_t> m_sources;
    std::int64_t m_followed = 0;
    std::int64_t m_stride = 1;
    bool m_pictured = false;
};

} // namespace gnnscope
