#include "engine/kernels/cuda/device_memory.h"

#include "support/quantities.h"

#include <stdexcept>

namespace gnnscope::cuda {

void check(cudaError_t status, const char* doing)
{
    if (status != cudaSuccess) {
        // Or the next call would report it again, in another variant's run.
        cudaGetLastError();
        throw std::runtime_error(std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(status));
    }
}

void* allocateBytes(std::size_t bytes)
{
    void* start = nullptr;
    const cudaError_t status = cudaMalloc(&start, bytes);
    if (status == cudaErrorMemoryAllocation) {
        cudaGetLastError();
        std::size_t free = 0;
        std::size_t all = 0;
        check(cudaMemGetInfo(&free, &all), "asking for the free memory");
        throw std::runtime_error("The GPU is out of memory: " + formatBytes(static_cast<double>(bytes)) +
                                 " more were needed, and " + formatBytes(static_cast<double>(free)) + " of its " +
                                 formatBytes(static_cast<double>(all)) + " are free.");
    }
    check(status, "allocating");
    return start;
}

GpuMemory allocateOnDevice(std::size_t bytes)
{
    return {allocateBytes(bytes), cudaFree};
}

std::shared_ptr<char> allocatePinned(std::size_t bytes)
{
    void* start = nullptr;
    check(cudaMallocHost(&start, bytes), "pinning memory");
    return {static_cast<char*>(start), cudaFreeHost};
}

cudaStream_t stream()
{
    static cudaStream_t only = [] {
        cudaStream_t made = nullptr;
        check(cudaStreamCreate(&made), "opening the device");
        return made;
    }();
    return only;
}

void startUpload(void* to, const void* pinned, std::size_t bytes)
{
    if (bytes > 0) {
        check(cudaMemcpyAsync(to, pinned, bytes, cudaMemcpyHostToDevice, stream()), "copying to the device");
    }
}

void* Scratch::reserveBytes(std::size_t bytes)
{
    if (bytes > m_bytes) {
        m_memory.reset();
        m_bytes = 0;
        // With some to spare, since batches differ a little and freeing waits for the device.
        m_memory = m_allocate(bytes + (bytes / 8));
        m_bytes = bytes + (bytes / 8);
    }
    return m_memory.get();
}

} // namespace gnnscope::cuda
