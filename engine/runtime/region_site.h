#pragma once

#include "engine/operators/kernels.h"

namespace gnnscope {

/// Where the ranks each have some of the rows, it makes batch norm's statistics those of all. Every rank must make the
/// same calls.
class RankTotals {
public:
    virtual ~RankTotals() = default;

    virtual int size() const = 0;
    virtual double total(double own) = 0;
    /// In place.
    virtual void addUp(std::span<float> numbers) = 0;
};

/// The rows that a region runs on in one pass. It owns nothing.
struct RegionSite {
    std::int64_t rows = 0; ///< of a chain, or the targets

    std::span<const RowGroup> groups; ///< of those, for a step with weights for each type
    // Only for a region that follows the edges.
    std::int64_t sources = 0;
    std::int64_t edges = 0;
    EdgeOrder byTarget;
    EdgeOrder bySource; ///< empty where each thread has a copy of the sources' gradient instead
    Matrix inverseDegrees;

    // Only on a rank.
    RankTotals* totals = nullptr;
    const EdgeRow* dropoutKeys = nullptr;
};

/// A graph's edges, on the device of the regions that follow them.
class RegionEdges {
public:
    /// The graph is as large as the larger of `sources` and `targets`.
    RegionEdges(Kernels& kernels, const Graph& graph, bool trains, std::int64_t sources, std::int64_t targets);

    const RegionSite& site() const { return m_site; }

private:
    template <class Item>
    const Item* kept(Device& device, const std::vector<Item>& items)
    {
        return m_buffers.emplace_back(device.store<Item>(items)).template as<Item>();
    }

    Buffers m_buffers;
    RegionSite m_site;
};

} // namespace gnnscope
