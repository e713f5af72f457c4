#pragma once

#include "engine/kernels/cuda/device_memory.h"

namespace gnnscope::cuda {

/// The factors that undo the bias of Adam's moments toward zero.
struct AdamCorrections {
    float ofMean;
    float ofDeviation;
};

AdamCorrections correctionsAt(std::int64_t step);

/// A graph's kernels keep their parameters. So what differs from pass to pass lies on the device, and they point to it.
class Recording final : public GpuRecording {
public:
    Recording(Gpu& gpu, const GpuAllocator& allocate);
    ~Recording() override;
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;

    void capture(const std::function<void()>& pass);

    // For the pass that it captures.
    std::uint32_t addSeed();
    const std::uint32_t* seedAt(std::uint32_t number) const;
    const AdamCorrections* corrections() const { return static_cast<const AdamCorrections*>(m_values.get()); }
    /// For a copy that each replay makes again.
    void* keepPinned(std::size_t bytes);

    int seedCount() const override { return m_seedCount; }
    void replay(std::span<const std::uint32_t> seeds, std::int64_t step) override;

private:
    Gpu& m_gpu;
    GpuMemory m_values; ///< the corrections, and then the seeds
    int m_seedCount = 0;
    std::vector<std::shared_ptr<char>> m_pinned;
    cudaGraphExec_t m_graph = nullptr;
};

} // namespace gnnscope::cuda
