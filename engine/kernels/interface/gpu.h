#pragma once

#include "engine/kernels/interface/kernel_set.h"
#include "engine/kernels/interface/search.h"
#include "profiling/gpu_records.h"

#include <memory>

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

/// The first CUDA device. Whatever fails throws std::runtime_error.
class Gpu : public KernelSet {
public:
    virtual const GpuFacts& facts() const = 0;

    virtual void* allocate(std::size_t bytes) = 0;
    virtual void release(void* start) noexcept = 0;

    // These wait for the kernels before them.
    virtual void upload(void* to, const void* from, std::size_t bytes) = 0;
    virtual void download(void* to, const void* from, std::size_t bytes) = 0;
    /// As copyRows(), from the host's memory through a pinned buffer.
    virtual void fetchRows(const float* onHost, std::span<const NodeId> from, Matrix output,
                           std::span<const NodeId> to) = 0;
    virtual void wait() = 0;

    /// As upload(), through pinned memory and without waiting. `from` is free again when it returns.
    virtual void preload(void* to, const void* from, std::size_t bytes) = 0;

    /// The arrays must outlive it.
    virtual std::unique_ptr<LibrarySum> prepareLibrarySum(const LibraryMatrix& matrix) = 0;
    /// Uploads both, or one if they are the same object.
    virtual std::unique_ptr<GpuSearch> prepareSearch(const Graph& outgoing, const Graph& incoming) = 0;

    /// That fused operators take at a time. It bounds their memory.
    std::int64_t rowsInChunk = 1 << 17;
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
