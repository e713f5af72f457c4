#pragma once

#include "engine/kernels/interface/gpu.h"
#include "engine/traversal/candidates.h"
#include "engine/traversal/host_search.h"

namespace gnnscope {

/// Breadth-first searches of one graph, level by level, where each level may have another kernel and processor. It is a
/// reconstruction of CGA from that paper's abstract. A search starts and ends on the host:
///
///     for (search.start(source); !search.done(); search.advance(candidate)) { ... }
///     search.finish();
class Search {
public:
    /// `graph` has the edges into each node. Without a GPU, only the CPU's candidates may be chosen.
    Search(const Graph& graph, const KernelContext& settings, bool hubsFirst, Gpu* gpu, const Allocate& allocate);

    void start(NodeId source);
    bool done() const { return m_state.frontier == 0; }
    const SearchState& state() const { return m_state; }
    /// Brings the frontier to where that candidate needs it. advance() does so too; this is for timing it apart.
    void switchTo(int candidate);
    /// Returns the edges that it examined.
    std::int64_t advance(int candidate, bool counting = false);
    /// Merges the depths, once.
    void finish();

    const HostSearch& result() const { return *m_host; }
    /// Between the processors, since start().
    std::int64_t movedBytes() const { return m_movedBytes; }
    int switches() const { return m_switches; }
    std::int64_t bytesOnGpu() const { return m_device ? m_device->heldBytes() : 0; }

    KernelContext context;

private:
    void takeFrontier(const LevelCounts& counts);

    std::unique_ptr<HostSearch> m_host;
    std::unique_ptr<GpuSearch> m_device;
    SearchState m_state;
    bool m_onGpu = false;
    std::int64_t m_unshared = 0; ///< nodes visited since the last hand-over
    std::int64_t m_movedBytes = 0;
    int m_switches = 0;
};

} // namespace gnnscope
