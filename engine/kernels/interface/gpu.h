#pragma once

#include "engine/kernels/interface/kernel_set.h"
#include "engine/kernels/interface/search.h"
#include "profiling/gpu_records.h"

#include <memory>
#include <optional>

namespace gnnscope {

struct GpuFacts {
    std::string name;
    std::string busId;
    int multiprocessors = 0;
};

/// The arrays of a graph from withRepeatsMerged(), on the device.
struct LibraryMatrix {
    const std::int32_t* offsets = nullptr;
    const NodeId* sources = nullptr;
    const float* weights = nullptr;
    EdgeIndex entries = 0;
};

/// A weighted sum over one graph, by cuSPARSE.
class LibrarySum {
public:
    virtual ~LibrarySum() = default;

    /// The first call for a width times each of the library's algorithms, and keeps the fastest.
    virtual void run(ConstMatrix input, Matrix output) = 0;
};

/// Memory on the device, which is freed with the last copy of this.
using GpuMemory = std::shared_ptr<void>;
using GpuAllocator = std::function<GpuMemory(std::size_t bytes)>;

/// The launches of one pass as a CUDA graph. They use the very memory that they did while they were recorded.
class GpuRecording {
public:
    virtual ~GpuRecording() = default;

    virtual int seedCount() const = 0;
    /// Starts them all, with those seeds of dropout and as that step of Adam.
    virtual void replay(std::span<const std::uint32_t> seeds, std::int64_t step) = 0;
};

/// Constants that `tests/gpu/run` sweeps.
struct GpuTuning {
    std::int64_t rowsInChunk = 1 << 17; ///< that fused operators take at a time, which bounds their memory
    int widestTeam = 32;                ///< the lanes that share a row of a sum: 4, 8, 16 or 32
    bool eightLoads = false;            ///< in flight in a sum's widest teams, in place of four
};

/// The first CUDA device. Whatever fails throws std::runtime_error.
class Gpu : public KernelSet {
public:
    virtual const GpuFacts& facts() const = 0;

    virtual void* allocate(std::size_t bytes) = 0;
    virtual void release(void* start) noexcept = 0;

    /// From now on, the kernels' scratch and cuSPARSE's buffers come from there. Returns the one before.
    virtual GpuAllocator useAllocator(GpuAllocator allocator) = 0;

    // These wait for the kernels before them.
    virtual void upload(void* to, const void* from, std::size_t bytes) = 0;
    virtual void download(void* to, const void* from, std::size_t bytes) = 0;
    virtual void wait() = 0;

    /// As upload(), through pinned memory and without waiting. `from` is free again when it returns.
    virtual void preload(void* to, const void* from, std::size_t bytes) = 0;
    /// As copyRows(), from the host's memory in the same way.
    virtual void fetchRows(const float* onHost, std::span<const NodeId> from, Matrix output,
                           std::span<const NodeId> to) = 0;

    /// Records what the pass launches, and runs none of it. The pass must not wait for the device.
    virtual std::unique_ptr<GpuRecording> record(const std::function<void()>& pass) = 0;
    /// While it records, this gives what stands for the next of a replay's seeds. Otherwise nothing.
    virtual std::optional<std::uint32_t> nextSeedOfReplay() = 0;

    /// The arrays must outlive it.
    virtual std::unique_ptr<LibrarySum> prepareLibrarySum(const LibraryMatrix& matrix) = 0;
    /// Uploads both, or one if they are the same object.
    virtual std::unique_ptr<GpuSearch> prepareSearch(const Graph& outgoing, const Graph& incoming) = 0;

    GpuTuning tuning;
};

struct GpuModule {
    std::unique_ptr<Gpu> gpu;
    std::unique_ptr<GpuProfiler> profiler;
};

/// All that needs CUDA is in a library beside the program, which this loads when it is first called. So the program
/// starts without a driver. Throws InputError if there is no GPU to use.
const GpuModule& gpuModule();

/// Null where gpuModule() would throw.
Gpu* gpuIfAny();

/// For tests: from now on, gpuModule() gives this one.
void standInForGpu(GpuModule module);

} // namespace gnnscope
